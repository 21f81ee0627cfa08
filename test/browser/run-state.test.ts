import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { byTurn, call, hang, httpError, type Script, say, until } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";
import { lookAt } from "./look.ts";

describe.runIf(hasChromium)("the state of a run in the console", () => {
  it("says after a reload how much is undone, and offers only what can be done", async () => {
    const adds = (word: string) => [call("bash", { command: `echo ${word} >> list.txt` }), say("Done.")];
    const { page, open, startRun, post, button, side, status, world } = await consoleScene(
      { roles: { coder: { tools: ["bash"] } } },
      { coder: byTurn(...adds("apple"), ...adds("pear")) },
    );
    const badge = page.locator(".run-heading .badge:not(.status)");
    const offered = page.getByRole("button", { name: /^(Undo|Redo)$/ });
    const after = async (body: object, buttons: RegExp, label: RegExp) => {
      await post("runs/r1/undo", body);
      await page.reload();
      await shows(offered, buttons);
      await shows(badge, label);
    };
    await startRun();
    await open("runs/r1?view=changes");
    await shows(status, "completed");
    await post("runs/r1/tell", { text: "One more." });
    await until(async () => (await world.events()).filter(({ type }) => type === "run.completed").length === 2);
    await page.reload();
    await shows(offered, /^ Undo$/);

    await after({ last: true }, /^ Undo\n Redo$/, /^ partly undone$/);
    await after({ last: true }, /^ Redo$/, /^ undone$/);
    await shows(side, "This run has been undone");
    await lookAt(page, "undone");
    await open("runs");
    await shows(page.locator("tbody .badge:not(.status)"), /^ undone$/);
    await open("runs/r1?view=changes");
    await button("Redo").click();
    await button("Redo changes").click();
    await shows(badge, /^ partly undone$/);
    await after({ redo: true }, /^ Undo$/, /^$/);
    await after({}, /^ Redo$/, /^ undone$/);
  });

  it("shows the tasks of a run without a process as stopped, and counts no time for them", async () => {
    let reply: Script = hang;
    const { page, open, button, card, side, status, world } = await consoleScene(
      {
        plan: [
          { id: "one", role: "coder" },
          { id: "many", role: "coder", each: ["a", "b"] },
        ],
      },
      { coder: () => reply },
    );
    const running = world.start(world.runArgs());
    await until(() => world.requests().length === 3);
    await open("runs/r1?task=one");
    await shows(card("one"), "Thinking");
    await running.kill();
    await shows(status, "stopped");
    await shows(card("one"), /Stopped$/);
    await shows(card("many"), "2 items: 2 stopped");
    await shows(side.locator(".status, .activity-line"), /^stopped\nStopped$/);
    expect(await page.locator(".spinning, .activity-line[data-doing]").count()).toBe(0);
    await lookAt(page, "stopped");

    await button("timeline").click();
    const bar = page.locator('.lane[data-task="one"] .bar').last();
    const title = await bar.getAttribute("title");
    await sleep(2200);
    expect(await bar.getAttribute("title")).toBe(title);

    reply = say("Done.");
    await button("Resume").click();
    await button("Resume run").click();
    await shows(status, "completed");
    const idle = await page.locator(".timeline-lanes .idle").last().boundingBox();
    const middle = (idle?.x ?? 0) + (idle?.width ?? 0) / 2;
    const boxes = await Promise.all(
      (await page.locator('.lane [data-doing="model"]').all()).map((each) => each.boundingBox()),
    );
    expect(boxes.filter((box) => box && box.x < middle && box.x + box.width > middle)).toEqual([]);
  });

  it("says that Send back runs a whole list, and resumes its failed items with the mended team", async () => {
    const plan = [{ id: "port", role: "coder", each: Array.from({ length: 8 }, (_, index) => `module-${index}`) }];
    const { page, open, startRun, button, status, world } = await consoleScene(
      { plan, roles: { coder: {} } },
      { coder: ({ text }) => (/module-[135]/.test(text) ? httpError(400) : say("Ported.")), spare: say("Mended.") },
    );
    const dialog = page.getByRole("dialog");
    await startRun();
    await open("runs/r1?task=port");
    await shows(status, "failed");
    await button("Resume").click();
    await shows(dialog, "team, as its file is now");
    expect(await dialog.getByLabel("Team").inputValue()).toBe("");
    await button("Close").click();

    world.writeTeam({ plan, roles: { coder: { model: "openai/spare" } } });
    await button("Send back").click();
    await shows(dialog, /All 8 items run again with your feedback, even the 5 that completed.*only the 3 items that/);
    await button("Send back 8 items").waitFor();
    await lookAt(page, "send-back-list");
    await button("Resume instead").click();
    await shows(dialog, "The file of team differs from what the run recorded.");
    expect(await dialog.getByLabel("Team").inputValue()).toBe("team");
    await button("Resume run").click();
    await shows(status, "completed");
    expect(world.requests()).toHaveLength(8 + 3);
  });

  it("resumes many failed runs with the mended team", async () => {
    const { page, open, startRun, button, world } = await consoleScene(
      {},
      { lead: httpError(400), spare: say("Mended.") },
    );
    for (const id of ["r1", "r2"]) await startRun(id);
    await open("runs?team=team");
    await shows(page.locator("table .status"), "failed\nfailed");
    world.writeTeam({ roles: { lead: { model: "openai/spare" } } });
    await button("Resume all that fit").click();
    await button("Resume 2 runs").click();
    await shows(page.locator("table .status"), "completed\ncompleted");
  });
});
