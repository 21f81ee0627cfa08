import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { hang, say, shellTool, until } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";

describe.runIf(hasChromium)("actions in the console", () => {
  it("act once when they are tried again after a lost answer", async () => {
    const { page, url, open, startRun, button, status, world, expectFailedRequests } = await consoleScene(
      {},
      { lead: say("Done.") },
    );
    expectFailedRequests(/net::ERR_|404/);
    const dialog = page.getByRole("dialog");
    const pressTwice = async (name: string, path: string) => {
      await page.route(
        (address) => address.pathname.endsWith(path),
        (route) => route.fetch().then(() => route.abort()),
        { times: 1 },
      );
      await dialog.getByRole("button", { name }).click();
      await shows(dialog, "cannot be reached");
      await dialog.getByRole("button", { name }).click();
      await dialog.waitFor({ state: "detached" });
    };
    await startRun();
    await open("runs/r1?task=lead");
    await shows(status, "completed");
    await button("Send back").click();
    await page.getByLabel("Feedback").fill("Once more.");
    await pressTwice("Send back", "/rework");
    expect((await world.events()).filter(({ type }) => type === "task.sent_back")).toHaveLength(1);

    await button("Fork").click();
    await pressTwice("Fork run", "/fork");
    expect(await (await fetch(`${url}/v1/runs`)).json()).toMatchObject({ runs: [{}, { id: "r1" }] });

    await open("runs/r1");
    await button("Delete").click();
    await shows(dialog, "So is the workspace");
    await pressTwice("Delete run", "/runs/r1");
    await page.getByRole("table").waitFor();
  });

  it("say that Send back revives a cancelled run, and take no feedback for a tool", async () => {
    const { page, open, startRun, post, button, status, world } = await consoleScene(
      {
        plan: [
          { id: "build", tool: "make" },
          { id: "write", role: "writer", needs: ["build"] },
        ],
        tools: { make: shellTool("echo made", { effect: "none" }) },
      },
      { writer: hang },
    );
    await startRun();
    await until(() => world.requests().length === 1);
    await post("runs/r1/cancel", {});
    await open("runs/r1?task=build");
    await shows(status, "cancelled");
    await button("Send back").click();
    await shows(page.getByRole("dialog"), /takes no feedback.*was cancelled.*sets it going again/);
    expect(await page.getByLabel("Feedback").count()).toBe(0);
    await page.getByRole("dialog").getByRole("button", { name: "Send back" }).click();
    await shows(status, "running");
  });

  it("ask before a memory is replaced", async () => {
    const { page, open, post, button, expectFailedRequests } = await consoleScene({}, { lead: say("Done.") });
    expectFailedRequests(/409/);
    await post("playbooks", { name: "release", steps: [{ id: "tag", goal: "Tag it." }] });
    await post("memories", { playbook: "release", step: "tag", tldr: "Sign it", detail: "With the old key." });
    await open("playbooks");
    await button("Add memory").click();
    await page.getByLabel("In short").fill("Sign  it ");
    await page.getByLabel("Detail").fill("With the new key.");
    await button("Save memory").click();
    await shows(page.getByRole("alert"), /already has.*With the old key/);
    await page.getByLabel("Replace the memory that is there").check();
    await button("Replace memory").click();
    await shows(page.getByRole("list", { name: "Memories" }), /^(?!.*old key).*new key/);
  });

  it("refuse a taken id for another team, while a true repeat stays harmless", async () => {
    const { page, open, startRun, post, button, status, world, expectFailedRequests } = await consoleScene(
      {},
      { lead: say("Done.") },
    );
    expectFailedRequests(/409/);
    const team = JSON.parse(readFileSync(world.teamFile, "utf8"));
    writeFileSync(join(world.teams, "other.json"), JSON.stringify({ ...team, name: "other" }));
    await startRun();
    await open("new");
    await page.getByLabel("Team").selectOption("other");
    await page.getByLabel("Request").fill("Do the job.");
    await page.getByLabel("Run id").fill("r1");
    await button("Start run").click();
    await shows(page.getByRole("alert"), 'Run r1 exists with another team, "team"');

    await post("runs/r1/fork", { at: 1, id: "r2", team: "other" });
    await startRun("r2");
    await open("runs/r2");
    await shows(status, "stopped");
  });
});
