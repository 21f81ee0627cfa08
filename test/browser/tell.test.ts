import { describe, expect, it } from "vitest";
import { gate } from "../support/held-replies.ts";
import { byTurn, call, hang, type Script, say, shellTool, until } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";
import { lookAt } from "./look.ts";

const meetsAll: Script = ({ text }) =>
  call("verify", {
    checks: [...new Set(text.match(/\bR\d+\b/g))].map((id) => ({ id, met: true, evidence: `Saw ${id}.` })),
  });

describe.runIf(hasChromium)("telling a run something in the console", () => {
  it("amends the brief, tells one task, and replays both", async () => {
    const first = gate();
    const { page, open, startRun, button, card, side, status, slider, world } = await consoleScene(
      { plan: [{ id: "draft", role: "writer", task: "Write it." }], verify: "checker" },
      { writer: byTurn(first.before(say("A draft.")), say("A better draft.")), checker: meetsAll },
    );
    await startRun("r1", "Write a note.", { constraints: ["Be kind."] });
    await open("runs/r1");
    await shows(card("draft"), "Thinking");
    const toRun = page.getByLabel("Tell the run");
    await toRun.fill(" \n");
    expect(await button("Tell").isDisabled()).toBe(true);
    const amendments = ["Use <b>French</b>.", "No, **German**."];
    for (const text of amendments) {
      await toRun.fill(text);
      await toRun.press("Control+Enter");
      await shows(side.getByRole("list", { name: "Amendments" }), text);
      await expect.poll(() => toRun.inputValue()).toBe("");
    }

    await toRun.fill("Not sent yet.");
    await card("draft").click();
    expect(await page.getByLabel("Tell this task").inputValue()).toBe("");
    await page.getByLabel("Tell this task").fill("Sign it.");
    await button("Tell").click();
    await shows(side, /A person told it\s*Sign it\./);
    first.open();
    await shows(status, "completed");
    await shows(side, "It was shown what a person said");
    await lookAt(page, "told");
    expect(world.requests("writer").at(-1)?.text).toContain("Sign it.");
    expect((await world.show()).amendments).toEqual(amendments);
    await button("Close task").click();
    expect(await toRun.inputValue()).toBe("Not sent yet.");

    await button("brief").click();
    const listed = page.locator(".stage").getByRole("list", { name: "Amendments" }).locator("pre");
    const requirements = page.getByRole("list", { name: "Requirements" }).getByRole("listitem");
    await expect.poll(() => listed.allTextContents()).toEqual(amendments);
    expect(await requirements.allTextContents()).toEqual([
      "R1Write a note.Saw R1.met",
      "R2Be kind.Saw R2.constraintmet",
      "R3Use <b>French</b>.Saw R3.amendmentmet",
      "R4No, **German**.Saw R4.amendmentmet",
    ]);
    await lookAt(page, "amendments");

    const [one, two] = (await world.events()).filter(({ type }) => type === "run.told").map(({ seq }) => seq);
    await slider.fill(String(one));
    await expect.poll(() => listed.allTextContents()).toEqual(amendments.slice(0, 1));
    expect(await requirements.count()).toBe(3);
    expect(await toRun.count()).toBe(0);
    await slider.fill(String(two));
    await shows(requirements, /German.*not checked/);
    await button("events").click();
    await shows(page.getByRole("list", { name: "Events" }), "Amendment: Use <b>French</b>.");
  });

  it("follows up once although the answer was lost, and reopens a finished task", async () => {
    const { page, open, startRun, button, card, side, status, world, expectFailedRequests } = await consoleScene(
      {},
      { lead: byTurn(say("First."), say("Second."), say("Third.")) },
    );
    expectFailedRequests(/ERR_FAILED/);
    await startRun();
    await open("runs/r1");
    await shows(side, "this is a follow-up. It sets the run going again");
    await page.route("**/tell", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await page.getByLabel("Tell the run").fill("One more thing.");
    await button("Follow up").click();
    await shows(page.getByRole("alert"), "cannot be reached");
    await shows(side, /Result\s*Second\./);
    await button("Follow up").click();
    await shows(side, "What you said is recorded.");
    expect((await world.show()).amendments).toEqual(["One more thing."]);

    await card("lead").click();
    await shows(side, "Reopened for a follow-up");
    await shows(side, "this reopens it and sets the run going again");
    await page.getByLabel("Tell this task").fill("Once more.");
    await button("Reopen").click();
    await shows(side, /Result\s*Third\./);
    await shows(status, "completed");
    expect(world.requests("lead").at(-1)?.latest).toContain("Once more.");
  });

  it("shows a refusal and keeps the text, and has no box for a tool's step", async () => {
    const plan = [
      { id: "draft", role: "writer", task: "Write it." },
      { id: "count", tool: "count", needs: ["draft"] },
      { id: "edit", role: "editor", task: "Edit it.", needs: ["count"] },
    ];
    const { page, open, startRun, button, card, side, world, expectFailedRequests } = await consoleScene(
      { plan, tools: { count: shellTool("echo 2") } },
      { writer: say("A draft."), editor: hang },
    );
    expectFailedRequests(/409/);
    await startRun();
    await until(() => world.requests("editor").length > 0);
    await open("runs/r1?task=draft");
    await page.getByLabel("Tell this task").fill("Shorter.");
    await button("Reopen").click();
    await shows(page.getByRole("alert"), "to reopen it would stop edit");
    expect(await page.getByLabel("Tell this task").inputValue()).toBe("Shorter.");
    await lookAt(page, "refused");
    await card("count").click();
    await shows(side.getByRole("heading", { level: 2 }), "count");
    expect(await side.getByRole("textbox").count()).toBe(0);
  });
});
