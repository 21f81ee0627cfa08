import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { call, hang, inOrder, say, until } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";

describe.runIf(hasChromium)("what the console shows", () => {
  it("has no verdict on a result that was sent back", async () => {
    const { page, open, startRun, post, status } = await consoleScene(
      { verify: "checker" },
      {
        lead: inOrder(say("Done."), hang),
        checker: call("verify", { checks: [{ id: "R1", met: true, evidence: "Seen." }] }),
      },
    );
    const verdict = page.locator(".requirements .badge");
    await startRun();
    await open("runs/r1?view=brief");
    await shows(status, "completed");
    await shows(verdict, /^met$/);
    await post("runs/r1/rework", { step: "lead", feedback: "Again." });
    await shows(verdict, /^outdated$/);
    await post("runs/r1/cancel", {});
    await shows(status, "cancelled");
    expect(await verdict.textContent()).toBe("outdated");
  });

  it("calls a run without a process stopped, and names the models that replied", async () => {
    const { page, open, post, button, status, world } = await consoleScene(
      {},
      { lead: inOrder(hang, say("First.")), spare: say("Second.") },
    );
    const running = world.start(world.runArgs());
    await until(() => world.requests().length === 1);
    await open("runs/r1?view=usage");
    await shows(status, "running");
    await running.kill();
    await shows(status, "stopped");
    await post("runs/r1/fork", { at: 1, id: "r2" });
    await open("runs");
    await shows(page.locator("table .status"), "stopped\nstopped");

    await open("runs/r1?view=usage");
    await button("Resume").click();
    await button("Resume run").click();
    await shows(status, "completed");
    world.writeTeam({ roles: { lead: { model: "openai/spare" } } });
    await post("runs/r1/fork", { at: (await world.events()).length, id: "r3", team: "team" });
    await open("runs/r3?view=usage");
    await shows(page.getByRole("main"), "forked from r1");
    await shows(page.locator("td.name"), /^leadopenai\/lead$/);
    await post("runs/r3/rework", { step: "lead", feedback: "Again." });
    await shows(page.locator("td.name"), "openai/lead, openai/spare");
  });

  it("follows an open file, and loads the inbox again after a failure", async () => {
    const { page, open, startRun, button, world, expectFailedRequests } = await consoleScene(
      { plan: [{ id: "ship", ask: "Ship it?" }] },
      { lead: say("Done.") },
    );
    expectFailedRequests(/net::ERR_/);
    await startRun("r1", "Do the job.", { files: { "notes.txt": "before" } });
    await page.route("**/v1/runs/r1", (route) => route.abort());
    await open("inbox");
    await shows(page.getByRole("main"), "Could not load its questions");
    await page.unrouteAll();
    await shows(page.getByRole("main"), "Ship it?");

    await open("runs/r1?view=files");
    await button("notes.txt").click();
    await shows(page.locator(".stage pre"), "before");
    world.write("workspaces/r1/notes.txt", "after");
    await shows(page.locator(".stage pre"), "after");
    world.write("workspaces/r1/notes.txt", "x".repeat(2_000_001));
    const [download] = await Promise.all([page.waitForEvent("download"), button("Download").click()]);
    expect([download.suggestedFilename(), await download.failure()]).toEqual(["notes.txt", null]);
  });

  it("has broken team files and playbook files, and no commands to type", async () => {
    const { page, open, world, expectFailedRequests } = await consoleScene({}, { lead: say("Done.") });
    expectFailedRequests(/404/);
    const main = page.getByRole("main");
    for (const [route, text] of [
      ["runs", "No runs yet"],
      ["playbooks", "No playbooks yet"],
      ["playbooks/nothing", "There is no playbook"],
      ["runs/nobody", "There is no run"],
    ] as const) {
      await open(route);
      await shows(main, text);
      expect(await main.textContent()).not.toMatch(/artel |--\w/);
    }
    writeFileSync(join(world.teams, "broken.yaml"), "name: broken\nlead: nobody\n");
    writeFileSync(join(world.teams, "notes.yaml"), "name: notes\nsteps: [{ id: read, goal: Read the log. }]\n");
    world.writeTeam({ roles: { lead: { playbook: "notes.yaml" } } });
    await open("new");
    await shows(page.getByRole("alert"), /1 team file on the server cannot be used.*broken\.yaml/s);
    await shows(page.getByLabel("Team"), "team");
    await open("playbooks");
    await shows(main, /Steps of notes.*Read the log\./);
  });
});
