import { describe, expect, it } from "vitest";
import { byTurn, call, type Script, say } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";
import { lookAt } from "./look.ts";

const ITEM_COUNT = 2000;
const names = (count: number) => Array.from({ length: count }, (_, index) => `module-${index + 1}.ts`);

describe.runIf(hasChromium)("lists and conditions in the console", () => {
  it("folds thousands of items into one row, which leads to the failed ones first", async () => {
    const port: Script = ({ text }) =>
      /module-(700|1500)\.ts/.test(text) ? call("give_up", { reason: "It is generated." }) : say("Ported.");
    const plan = [
      { id: "port", role: "coder", task: "Port this module.", each: names(ITEM_COUNT) },
      { id: "report", role: "coder", task: "Report.", needs: ["port"] },
    ];
    const { page, open, startRun, button, card, side, status, slider } = await consoleScene(
      { plan, limits: { tasks: 2 * ITEM_COUNT, children: 16 } },
      { coder: port },
    );
    await startRun();
    await open("runs/r1");
    await shows(card("port"), /2000 items: .*completed/);
    await shows(status, "failed");
    const counts = "2000 items: 1998 completed, 2 failed";
    await shows(card("port"), counts);
    expect(await page.locator(".task-card").count()).toBe(2);
    expect(await page.locator(".graph-note").count()).toBe(0);
    expect(await side.getByRole("button", { name: /^port/ }).allTextContents()).toEqual(["port"]);

    await card("port").click();
    const items = page.getByRole("list", { name: "Items" }).getByRole("button");
    await shows(items, /^port\.700\nport\.1500\nport\.1\n/);
    expect(await items.count()).toBe(10);
    await shows(side, "Made a list of 2,000 items");
    await lookAt(page, "list");
    await button("1,990 more items").click();
    await expect.poll(() => items.count()).toBe(50);
    await page.getByLabel("Find an item").fill("module-1500");
    await shows(items, /^port\.1500$/);
    await items.click();
    await shows(side, /module-1500\.ts.*It is generated\./s);
    expect(await card("port").getAttribute("aria-pressed")).toBe("true");

    await button("timeline").click();
    await shows(page.locator(".lane-counts"), counts);
    expect(await page.locator(".lane").count()).toBe(2);
    await lookAt(page, "list-timeline");
    await slider.fill("200");
    await shows(page.locator(".lane-counts"), /2000 items: .*pending/);
  }, 300_000);

  it("draws each item of a short list, and says why a step was passed over", async () => {
    const plan = [
      { id: "find", role: "scout", task: "List the modules." },
      { id: "port", role: "coder", task: "Port it.", each: { $from: "find", path: "/modules" } },
      { id: "warn", role: "coder", task: "Warn.", when: { $from: "find", path: "/breaking", equals: true } },
    ];
    const { page, open, startRun, button, card, side, status } = await consoleScene(
      { plan, result: "port" },
      { scout: call("finish", { result: { modules: names(3), breaking: false } }), coder: say("Ported.") },
    );
    await startRun();
    await open("runs/r1?task=warn");
    await shows(status, "completed");
    await shows(card("port"), "3 items: 3 completed");
    expect(await page.getByLabel(/^port delegated port\.\d$/).count()).toBe(3);
    expect(await card("warn").getAttribute("data-status")).toBe("skipped");
    await shows(side, 'It did not run, since /breaking of "find" is false, not true.');
    expect(await side.getByRole("textbox").count()).toBe(0);
    await lookAt(page, "short-list");
    await button("events").click();
    await shows(page.getByRole("list", { name: "Events" }), /Passed over, since \/breaking/);
    await shows(page.getByRole("list", { name: "Events" }), "3 items");
  });

  it("draws what a delegated task needs, and who delegated it", async () => {
    const { page, open, startRun, status, world } = await consoleScene(
      { roles: { lead: { delegates: ["worker"] } } },
      {
        lead: byTurn(
          call("delegate", { role: "worker", task: "Study." }),
          async () => call("delegate", { role: "worker", task: "Write.", needs: [(await world.show()).tasks[1]?.id] }),
          say("Done."),
        ),
        worker: say("Did it."),
      },
    );
    await startRun();
    await open("runs/r1");
    await shows(status, "completed");
    const [, first, second] = (await world.show()).tasks.map(({ id }) => id);
    for (const line of [`${second} needs ${first}`, `lead delegated ${first}`, `lead delegated ${second}`]) {
      await expect.poll(() => page.getByLabel(line, { exact: true }).count(), { message: line }).toBe(1);
    }
  });
});
