import { describe, expect, it } from "vitest";
import { gate, pen } from "../support/held-replies.ts";
import { all, byTurn, call, hang, httpError, inOrder, say, until } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";

const REVIEWED = {
  plan: [
    { id: "draft", role: "writer", task: "Write it." },
    { id: "review", role: "editor", reviews: ["draft"] },
  ],
  result: "draft",
};
const rejectOnce = () =>
  inOrder(
    call("review", { verdict: "rework", feedback: "Make it shorter." }),
    call("review", { verdict: "accept", feedback: "Good." }),
  );

describe.runIf(hasChromium)("a run in the console", () => {
  it("is started, asks its question, streams its reply and ends", async () => {
    const typing = pen();
    const { page, open, button, card, side, status, world, expectFailedRequests } = await consoleScene(
      { roles: { lead: { tools: ["ask_user"] } } },
      { lead: byTurn(call("ask_user", { question: "Which colour?", options: ["red", "blue"] }), typing.reply) },
    );
    expectFailedRequests(/400/);
    await open();
    await page.getByRole("link", { name: "Start a run" }).click();
    await page.getByLabel("Request").fill("Paint the fence.");
    await page.getByLabel("Constraints").fill("One coat.\n\nNo drips.");
    await page.getByLabel("Run id").fill("not an id");
    await button("Start run").click();
    await shows(page.getByRole("alert"), "letters, digits");
    await page.getByLabel("Run id").fill("fence");
    await button("Start run").click();

    await shows(side, "Which colour?");
    await shows(status, "waiting");
    await page.getByLabel("Your answer").fill("Green, please.");
    await card("lead").click();
    expect(await page.getByLabel("Your answer").inputValue()).toBe("Green, please.");
    await button("Send answer").click();

    await typing.write("The fence ");
    await shows(page.locator(".draft"), "The fence ");
    await typing.write("is green.");
    await shows(page.locator(".draft"), /^The fence is green\.$/);
    typing.end();
    await shows(status, "completed");
    await shows(side, /Result\s*The fence is green\./);
    expect(await page.locator(".draft").count()).toBe(0);
    expect(world.requests("lead")[1]?.latest).toContain("Green, please.");
    expect(await world.show("fence")).toMatchObject({
      request: "Paint the fence.",
      constraints: ["One coat.", "No drips."],
    });
  });

  it("shows a rework as it happens, and the slider replays it", async () => {
    const second = gate();
    const { page, open, startRun, button, card, side, status, slider, world } = await consoleScene(REVIEWED, {
      writer: byTurn(say("A long draft."), second.before(say("A short draft."))),
      editor: rejectOnce(),
    });
    await startRun();
    await open("runs/r1");
    await shows(card("draft"), /Thinking.*sent back/);
    await shows(card("review"), "Invalidated by draft");
    await shows(page.locator(".line-label"), "rework");
    second.open();
    await shows(status, "completed");
    await card("draft").click();
    await shows(
      side,
      /Attempt 1.*superseded.*A long draft.*Sent back by review.*Make it shorter.*Attempt 2.*A short draft/s,
    );
    await side.getByText("What it was told").last().click();
    await shows(side.locator(".fold-body"), "Make it shorter");
    expect(await side.locator(".fold-body").textContent()).toBe(world.requests("writer")[1]?.latest);

    await button("Why?").click();
    await shows(side, /completed, in 2 attempts.*Make it shorter/s);
    await button("Why?").click();

    const events = await world.events();
    const firstResult = events.find(({ type }) => type === "task.completed")?.seq ?? 0;
    await slider.fill(String(firstResult));
    await shows(status, "running");
    await shows(card("draft"), /Completed$/);
    expect(await side.textContent()).toContain("A long draft.");
    expect(await side.textContent()).not.toMatch(/short|superseded/);
    expect(await page.locator(".line-label").count()).toBe(0);
    await slider.press("ArrowLeft");
    await shows(card("draft"), "Thinking");

    await until(() => page.url().includes(`at=${firstResult - 1}`));
    await page.reload();
    await shows(page.locator(".replay-caption"), `Event ${firstResult - 1} of ${events.length}`);
    await slider.press("Home");
    await shows(page.getByRole("main"), "No tasks yet");
    await button("Play").click();
    await shows(status, "completed");
    await shows(card("draft"), "reworked");
  });

  it("draws what ran side by side, the verdicts, the assumptions and the cost", async () => {
    const both = gate();
    const price = { input: 1000, output: 10_000 };
    const delegate = (task: string) => call("delegate", { role: "helper", task });
    const { page, open, startRun, button, status, world } = await consoleScene(
      {
        roles: { lead: { delegates: ["helper"] } },
        verify: "checker",
        limits: { reworks: 0 },
        prices: { "openai/lead": price, "openai/helper": price, "openai/checker": price },
      },
      {
        lead: byTurn(
          all(delegate("North."), delegate("South.")),
          call("finish", { result: "Mapped.", assumptions: ["It is summer."] }),
        ),
        helper: both.before(say("Surveyed.")),
        checker: call("verify", {
          checks: [
            { id: "R1", met: true, evidence: "There is a map." },
            { id: "R2", met: false, evidence: "It has no scale." },
          ],
        }),
      },
    );
    await startRun("r1", "Draw a map.", { constraints: ["Give a scale."] });
    await open("runs/r1?view=timeline");
    await until(() => world.requests("helper").length === 2);
    const working = page.locator('.lane[data-task^="helper"] [data-doing="model"]');
    await until(async () => (await working.count()) === 2);
    await page.locator('.lane[data-task="lead"] [title^="Waiting for its tasks"]').waitFor();
    both.open();
    await shows(status, "failed");
    const [north, south] = await Promise.all([working.first().boundingBox(), working.last().boundingBox()]);
    expect(south?.x).toBeLessThan((north?.x ?? 0) + (north?.width ?? 0));

    await button("brief").click();
    await shows(
      page.getByRole("list", { name: "Requirements" }),
      /R1.*There is a map\.met.*R2.*It has no scale\.constraintnot met/,
    );
    await shows(page.locator(".stage"), "It is summer.");
    await button("usage").click();
    const cells = page.getByRole("row").filter({ hasText: "openai/helper" }).locator(".number");
    await shows(cells, "2\n200\n20\n$0.40");
    await shows(page.locator(".tiles"), /Tokens550.*Cost\$1\.00/);
  });

  it("shows a question between agents to both, and the side turn that answers it", async () => {
    const { open, startRun, button, card, side, status } = await consoleScene(
      {
        plan: [
          { id: "study", role: "researcher" },
          { id: "code", role: "coder", needs: ["study"] },
        ],
        roles: { coder: { tools: ["ask_agent"] } },
      },
      {
        researcher: byTurn(say("Studied."), say("Port 5432.")),
        coder: byTurn(call("ask_agent", { to: "study", question: "Which port?", wait: true }), say("Coded.")),
      },
    );
    await startRun();
    await open("runs/r1");
    await shows(status, "completed");
    await card("study").click();
    await shows(side, /Studied\..*Question from codeWhich port\?.*Answer to codePort 5432\./s);
    await card("code").click();
    await shows(side, /Answer from studyPort 5432\..*Coded\./s);
    await button("study").click();
    await shows(side, /^Answer to code.*Which port\?.*Port 5432\./s);
  });

  it("is resumed, sent back, forked, cancelled and deleted", async () => {
    const { page, open, startRun, button, card, side, status, slider, world } = await consoleScene(
      {},
      { lead: inOrder(httpError(400), say("First."), say("Second."), hang) },
    );
    await startRun();
    await open("runs/r1");
    await shows(side, "Failed: model_error");
    await button("Resume").click();
    await button("Resume run").click();
    await shows(side, /Result\s*First\./);

    await card("lead").click();
    await button("Send back").click();
    await page.getByLabel("Feedback").fill("Once more.");
    await page.getByLabel("Feedback").press("Control+Enter");
    await shows(side, /Sent back by a person.*Once more\..*Second\./s);

    await slider.fill("3");
    await button("Fork at 3").click();
    await page.getByLabel("New run id").fill("r2");
    await button("Fork run").click();
    await shows(page.getByRole("main"), /forked from r1 at 3.*does no work until you resume it/s);
    await button("Resume").click();
    await button("Resume run").click();
    await until(() => world.requests().length === 4);
    await button("Cancel").click();
    await button("Cancel run").click();
    await shows(status, "cancelled");

    await button("Delete").click();
    await button("Delete run").click();
    await shows(page.getByRole("table"), "r1");
    expect(await page.getByRole("table").textContent()).not.toContain("r2");
  });

  it("is explored with the keyboard alone, however wide its graph", async () => {
    // One name is a property of every object, and must be a task like any other.
    const ids = ["constructor", ...Array.from({ length: 29 }, (_, index) => `part${index}`)];
    const { page, open, startRun, button, card, side, status } = await consoleScene(
      { plan: ids.map((id) => ({ id, role: "worker" })) },
      { worker: say("Done.") },
    );
    await startRun();
    await open("runs/r1");
    await shows(status, "completed");
    await button("files").focus();
    await page.keyboard.press("Tab");
    const focused = () => page.evaluate("document.activeElement.dataset.task");
    expect(await focused()).toBe("constructor");
    const frame = await page.locator(".graph").boundingBox();
    await until(async () => ((await card("constructor").boundingBox())?.y ?? 0) >= (frame?.y ?? 0));
    await page.keyboard.press("Enter");
    await shows(side, /^constructor.*Done\./s);
    await page.keyboard.press("Escape");
    await shows(side, "30 of 30 completed");
    expect(await focused()).toBe("constructor");
  });
});
