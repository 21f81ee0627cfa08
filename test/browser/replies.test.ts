import type { Page } from "playwright-core";
import { describe, expect, it } from "vitest";
import { byTurn, call, say, shellTool, until } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";

const GUARDED = { roles: { lead: { tools: ["pay"] } }, tools: { pay: shellTool("cat", { approval: true }) } };
const paying = () => ({ lead: byTurn(call("pay"), say("Done.")) });
const cardsOf = (page: Page) => page.getByRole("form", { name: "Approval" });

describe.runIf(hasChromium)("replies in the console", () => {
  it("approve only the card that was read, whatever moves under the pointer", async () => {
    const { page, open, startRun, button, world } = await consoleScene(GUARDED, paying());
    await startRun("r1");
    await open("inbox");
    await cardsOf(page).waitFor();
    await startRun("r2");
    await until(async () => (await cardsOf(page).count()) === 2);
    await shows(page.locator("section .mono"), "r1\nr2");

    // The page clicks as soon as the first card has gone, so that a slow machine cannot make the click late.
    await page.evaluate(`new MutationObserver((_, observer) => {
      const cards = document.querySelectorAll("form.question");
      if (cards.length !== 1) return;
      observer.disconnect();
      cards[0].querySelector(".primary").dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 1 }));
    }).observe(document.body, { childList: true, subtree: true })`);
    await button("Approve").first().click();
    await shows(page.locator("section .mono"), /^r2$/);
    await button("Approve").click({ trial: true });
    await button("Approve").dispatchEvent("click", { detail: 2 });
    expect((await world.show("r2")).questions).toHaveLength(1);
    await button("Approve").click();
    await shows(page.getByRole("main"), "Nothing waits for you");
  });

  it("show a repeat beside the earlier call, can allow all repeats, and leave the ledger in view", async () => {
    const team = { ...GUARDED, tools: { pay: shellTool("exit 1") } };
    const lead = byTurn(call("pay", { order: "17" }), call("pay", { order: "#17" }), call("pay"), say("Done."));
    const { page, open, startRun, button } = await consoleScene(team, { lead });
    await startRun();
    await open("runs/r1");
    await shows(cardsOf(page), /order#17.*{"order":"17"}.*unknown/s);
    await button("Allow all repeats").click();
    await page.getByRole("dialog").getByRole("button", { name: "Allow all repeats" }).click();
    await shows(page.getByRole("region", { name: "Guarded calls" }), /3 calls may or may not have taken effect.*#17/s);
  });

  it("warn before a correction is dropped", async () => {
    const steps = [{ id: "one", role: "helper", task: "Paint it red." }];
    const { page, open, startRun, button, status, world } = await consoleScene(
      { roles: { lead: { delegates: ["helper"], approvePlans: true } } },
      { lead: byTurn(call("plan", { steps }), say("Done.")), helper: say("Painted.") },
    );
    await startRun();
    await open("runs/r1");
    await page.getByLabel("Your reason").fill("Blue, not red.");
    await button("Approve").click();
    await shows(page.getByRole("dialog"), "What you wrote is not passed on");
    await button("Close").click();
    await button("Deny").click();
    await shows(status, "completed");
    expect(world.requests("helper")).toEqual([]);
    expect(world.requests("lead")[1]?.latest).toContain("Blue, not red.");
  });

  it("warn before a denial fails a step", async () => {
    const plan = [
      { id: "ship", ask: "Ship it?" },
      { id: "pay", tool: "pay" },
    ];
    const { page, open, startRun, button, status } = await consoleScene({ ...GUARDED, plan }, paying());
    await startRun();
    await open("inbox");
    for (const name of ["Approval", "Question"]) {
      await page.getByRole("form", { name }).getByRole("button", { name: "Deny" }).click();
      await shows(page.getByRole("dialog"), "fails this step");
      await button(name === "Approval" ? "Close" : "Deny anyway").click();
    }
    await page.getByRole("form", { name: "Question" }).waitFor({ state: "detached" });
    await open("runs/r1");
    await shows(page.locator('.task-card[data-task="ship"]'), "Failed: denied");
    expect(await status.textContent()).not.toBe("completed");
  });

  it("say that a denial came too late, also once its card has gone", async () => {
    const { page, open, startRun, button, post, expectFailedRequests } = await consoleScene(GUARDED, paying());
    expectFailedRequests(/404/);
    await page.route("**/questions/*", async (route) => {
      await post(route.request().url().split("/v1/")[1] ?? "", { approve: true });
      await route.continue();
    });
    await startRun();
    await open("inbox");
    await button("Deny").click();
    await shows(page.getByRole("main"), "Nothing waits for you");
    await shows(page.getByRole("alert"), "Your denial for run r1 was not recorded. The request was already approved");
    await button("Dismiss").click();
    expect(await page.getByRole("alert").count()).toBe(0);
  });

  it("show exactly what will run, here and in a terminal", async () => {
    const account = "12345678901234567891";
    const note = "a\u202eb\u200fc\u061cd\u{e0041}";
    const { page, open, startRun, button, status, world } = await consoleScene(GUARDED, {
      lead: byTurn(call("pay", `{"account": ${account}}`), call("pay", { account, note }), say("Done.")),
    });
    await startRun();
    await open("runs/r1?task=lead");
    const shown = String.raw`"note": "a\u202eb\u200fc\u061cd\udb40\udc41"`;
    await shows(page.getByRole("row"), String.raw`account"${account}"${"\n"}notea\u202eb\u200fc\u061cd\udb40\udc41`);
    await cardsOf(page).getByText("Exact JSON").click();
    await shows(cardsOf(page), `"account": "${account}",\n  ${shown}`);
    await shows(page.locator(".fold summary"), `{"account": ${account}}refused`);
    expect((await world.artel(["show", "r1"])).stdout).toContain(shown);
    await button("Approve").click();
    await shows(status, "completed");
    expect(world.requests()[1]?.latest).toContain("Give it as a string");
    expect(world.requests()[2]?.latest).toContain(account);
    expect(world.requests()[2]?.latest).toContain(note);
  });
});
