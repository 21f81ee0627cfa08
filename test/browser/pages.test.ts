import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { byTurn, call, say, shellTool } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";

describe.runIf(hasChromium)("the console's other pages", () => {
  it("has an inbox where a diff is approved and a call is denied", async () => {
    const team = {
      roles: { lead: { tools: ["propose_fix", "deploy"] } },
      tools: { deploy: shellTool("echo deployed", { approval: true }) },
      protect: ["tools/**"],
    };
    const { page, open, startRun, button, world } = await consoleScene(team, {
      lead: byTurn(
        call("propose_fix", { path: "tools/build.sh", problem: "A typo.", content: "set -e\nmake all\n" }),
        call("deploy"),
        say("Done."),
      ),
    });
    world.write("starter/tools/build.sh", "set -e\nmake al\n");
    world.writeTeam({ ...team, files: "../workspace/starter" });
    await startRun();
    await open("inbox");
    await shows(page.locator('[data-line="removed"]'), /^-make al\n$/);
    await shows(page.locator('[data-line="added"]'), /^\+make all\n$/);
    await shows(page.getByRole("link", { name: /^Inbox/ }), "1");
    await button("Approve").click();

    await shows(page.getByRole("form", { name: "Approval" }), "run deploy");
    expect(readFileSync(join(world.workspace, "workspaces/r1/tools/build.sh"), "utf8")).toBe("set -e\nmake all\n");
    await page.getByLabel("Your reason").fill("Not on a Friday.");
    await button("Deny").click();
    await shows(page.getByRole("main"), "Nothing waits for you");
    await open("runs");
    await shows(page.getByRole("table"), "completed");
    expect(world.requests().at(-1)?.latest).toContain("Not on a Friday.");
  });

  it("shows playbooks, and adds, finds and removes memories", async () => {
    const { page, open, post, button } = await consoleScene({}, { lead: say("Done.") });
    await open("playbooks");
    await shows(page.getByRole("main"), "No playbooks yet");
    await post("playbooks", { name: "release", steps: [{ id: "tag", goal: "Tag the release.", tools: ["bash"] }] });
    await post("memories", { playbook: "release", step: "tag", tldr: "Push the tag last" });
    await page.reload();
    await shows(page.getByRole("main"), "Tag the release.");

    const memories = page.getByRole("list", { name: "Memories" });
    await button("Add memory").click();
    await page.getByLabel("In short").fill("Sign with the project key");
    await button("Save memory").click();
    await shows(memories, /Sign with the project key.*Push the tag last/);
    await page.getByLabel("Search memories").fill("key");
    await shows(memories, /^(?!.*Push).*Sign with/);
    await button("Remove").click();
    await button("Remove memory").click();
    await shows(memories, "None matches.");
    const scope = { team: "shop", context: { tenant: "<b>acme</b>" } };
    await post("memories", { playbook: "release", step: "tag", tldr: "Theirs", run: "r1", scope });
    await page.getByRole("link", { name: "All memories" }).click();
    await shows(memories, /Theirs.*for team shop, tenant=<b>acme<\/b>.*for every run/);
    await shows(memories, /^(?!.*Sign).*Push the tag last/);
  });

  it("asks for the token, and then streams with it", async () => {
    const { page, open, button, status, expectFailedRequests } = await consoleScene(
      {},
      { lead: say("Done.") },
      { ARTEL_TOKEN: "the-right-token" },
    );
    expectFailedRequests(/401/);
    await open("new");
    await page.getByLabel("Token").fill("a-wrong-token");
    await button("Sign in").click();
    await shows(page.getByRole("alert"), "did not accept");
    await page.getByLabel("Token").fill("the-right-token");
    await button("Sign in").click();
    await page.getByLabel("Request").fill("Do the job.");
    await button("Start run").click();
    await shows(status, "completed");
    await page.reload();
    await shows(status, "completed");
    await button("Sign out").click();
    await page.reload();
    await page.getByLabel("Token").waitFor();
  });

  it("takes the token that the server made from its address, in a new tab and in an open one", async () => {
    const scene = await consoleScene({ roles: { lead: { tools: ["bash"] } } }, { lead: say("Done.") });
    const { page, url, server, button } = scene;
    scene.expectFailedRequests(/401/);
    const [address = ""] = /http\S+/.exec(server.output.stdout) ?? [];
    for (let visit = 0; visit < 2; visit++) {
      await page.goto(address);
      await page.getByRole("heading", { name: "Runs", exact: true }).waitFor();
      expect(page.url()).toBe(`${url}/`);
      await button("Sign out").click();
      await page.getByLabel("Token").waitFor();
    }
  });

  it("says so when a run or a page does not exist, and keeps the chosen theme", async () => {
    const { page, open, button, expectFailedRequests } = await consoleScene({}, { lead: say("Done.") });
    expectFailedRequests(/404/);
    await open("runs/nobody");
    await shows(page.getByRole("main"), /Could not open this run.*nobody/);
    await open("%E0%A4%A");
    await shows(page.getByRole("main"), "There is no such page");

    const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
    const light = await background();
    await button("Theme: system").click();
    await button("Theme: light").click();
    await page.reload();
    await button("Theme: dark").waitFor();
    expect(await background()).not.toBe(light);
  });
});
