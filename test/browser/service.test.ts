import { describe, expect, it } from "vitest";
import { batchTeam, startBatchService } from "../support/batch-service.ts";
import { byTurn, call, httpError, type Reply, say, shellTool } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";
import { lookAt } from "./look.ts";

/** The service has read 80 of its 100 input tokens from the cache. */
const fromCache: Reply = {
  respond(response) {
    const usage = { prompt_tokens: 100, completion_tokens: 10, prompt_tokens_details: { cached_tokens: 80 } };
    const chunk = { choices: [{ delta: { content: "Done." }, finish_reason: "stop" }], usage };
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  },
};

describe.runIf(hasChromium)("the runs of a service", () => {
  it("name their tenant, and have each message with its reply", async () => {
    const lead = byTurn(
      say("Refunded."),
      say("It takes **three** days."),
      call("finish", { result: "Sent a voucher." }),
    );
    const { page, open, startRun, post, card, side, status, slider } = await consoleScene({}, { lead });
    await startRun("r1", "Refund my order.", { context: { tenant: "<b>acme</b>", order: "17" } });
    await open("runs");
    await shows(page.getByRole("table"), "tenant=<b>acme</b>");
    await lookAt(page, "tenants");
    await open("runs/r1");
    await shows(page.locator(".run-header"), "tenant=<b>acme</b>");
    await shows(status, "completed");

    const messages = side.getByRole("region", { name: "Messages" });
    await post("runs/r1/say", { text: "How *long* does it take?" });
    await shows(messages, /How \*long\* does it take\?.*lead repliedIt takes three days\./s);
    await shows(status, "completed");
    await post("runs/r1/say", { text: "A voucher instead, please." });
    await shows(messages, /follow-up.*A voucher instead, please\..*lead repliedSent a voucher\./s);
    await lookAt(page, "messages");
    await card("lead").click();
    await shows(side, /Refunded\..*A person said.*How \*long\*.*three.*A person said.*A voucher instead/s);
    expect(await side.getByText("It takes").count()).toBe(1);
    await lookAt(page, "messages-task");
    await open("runs/r1");
    await slider.press("Home");
    await messages.waitFor({ state: "detached" });
  });

  it("flag a call that took effect for work that was then sent back", async () => {
    const pay = shellTool("echo paid", { parameters: { type: "object", properties: { note: { type: "string" } } } });
    const { page, open, startRun, post, side, status } = await consoleScene(
      { tools: { pay }, roles: { lead: { tools: ["pay"] } } },
      { lead: byTurn(call("pay", { note: `${"word ".repeat(80)}the end` }), say("Paid."), say("Nothing is owed.")) },
    );
    const calls = side.getByRole("region", { name: "Guarded calls" });
    await startRun();
    await open("runs/r1");
    await shows(status, "completed");
    expect(await calls.textContent()).not.toContain("no longer stands");
    await post("runs/r1/rework", { step: "lead", feedback: "That was the wrong order." });
    await shows(calls, "It took effect, but the work that made it no longer stands.");
    await calls.getByText("All its arguments").click();
    await shows(calls, 'the end"}');
    await lookAt(page, "ledger");
  });

  it("say that they wait for a batch, and how many calls it had", async () => {
    const service = await startBatchService();
    const { page, open, startRun, side, status } = await consoleScene(batchTeam("anthropic", service.url), {
      agent: say("Unused."),
    });
    await startRun();
    await open("runs/r1?view=usage");
    await shows(side.getByRole("region", { name: "Waits" }), "3 tasks wait for a batch");
    service.hasEnded = true;
    await shows(status, "completed");
    await shows(page.locator(".tile"), "Batched calls3");
    expect(await side.getByRole("region", { name: "Waits" }).count()).toBe(0);
  });

  it("say which model they wait for", async () => {
    const { open, startRun, side } = await consoleScene({}, { lead: httpError(503) });
    await startRun();
    await open("runs/r1");
    await shows(side.getByRole("region", { name: "Waits" }), "1 task waits for openai/lead, which is away");
  });

  it("count what came from the cache or was reused, and what that saved", async () => {
    const { page, open, startRun, status } = await consoleScene(
      { roles: { lead: { reuse: "7d" } }, prices: { "openai/lead": { input: 100, cachedInput: 50, output: 1000 } } },
      { lead: fromCache },
    );
    const tiles = page.locator(".tile");
    await startRun();
    await open("runs/r1?view=usage");
    await shows(status, "completed");
    await shows(tiles, /Cost\$0\.0160.*From cache80%.*Saved\$0\.0040/s);
    expect((await tiles.allTextContents()).join()).not.toMatch(/Reused|Batched/);
    await startRun("r2");
    await open("runs/r2?view=usage");
    await shows(tiles, /Cost\$0\.00\D.*Model calls0.*Reused replies1.*Saved\$0\.0200/s);
    await shows(page.getByLabel("Usage by role"), "1 reused");
    await lookAt(page, "savings");
  });
});
