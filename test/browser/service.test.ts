import { describe, expect, it } from "vitest";
import { batchTeam, startBatchService } from "../support/batch-service.ts";
import { byTurn, call, say, shellTool } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";
import { lookAt } from "./look.ts";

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

  it("count the replies that they reused, and what that saved", async () => {
    const { page, open, startRun, status } = await consoleScene(
      { roles: { lead: { reuse: "7d" } }, prices: { "openai/lead": { input: 100, output: 1000 } } },
      { lead: say("Done.") },
    );
    const tiles = page.locator(".tile");
    await startRun();
    await open("runs/r1?view=usage");
    await shows(status, "completed");
    await shows(tiles, "Cost$0.0200");
    expect((await tiles.allTextContents()).join()).not.toMatch(/Reused|Saved/);
    await startRun("r2");
    await open("runs/r2?view=usage");
    await shows(tiles, /Cost\$0\.00\D.*Model calls0.*Reused replies1.*Saved\$0\.0200/s);
    await shows(page.getByLabel("Usage by role"), "1 reused");
    await lookAt(page, "savings");
  });
});
