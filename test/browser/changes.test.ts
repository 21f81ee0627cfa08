import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { byTurn, call, say } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";

describe.runIf(hasChromium)("changes in the console", () => {
  it("are shown as text in a review and in their own view, and can be undone and put back", async () => {
    const content = "<img src=x onerror=alert(1)>\u202e\n";
    const plan = [
      { id: "code", role: "coder", task: "Write it." },
      { id: "look", ask: "Is it good?", reviews: ["code"] },
    ];
    const { page, open, startRun, button, side, status, world } = await consoleScene(
      { plan, roles: { coder: { tools: ["bash"] } } },
      { coder: byTurn(call("bash", { command: `printf '${content}' > page.html` }), say("Done.")) },
    );
    const read = () => readFileSync(join(world.workspace, "workspaces/r1/page.html"), "utf8");
    await startRun("r1", "Do the job.", { files: { "page.html": "old\n" } });
    await open("runs/r1");
    await shows(side.locator('[data-line="added"]'), "+<img src=x onerror=alert(1)>\\u202e");
    await button("Approve").click();
    await shows(status, "completed");

    await button("changes").click();
    await shows(page.locator(".diff-code-delete"), /^old$/);
    await shows(page.locator(".diff-code-insert"), "<img src=x onerror=alert(1)>\\u202e");
    await shows(page.locator(".diff-code-insert mark"), /^\\u202e$/);
    await button("Undo").click();
    await button("Undo changes").click();
    await shows(page.locator(".stage"), "Undid the changes to 1 file.");
    expect(read()).toBe("old\n");
    await shows(page.locator(".stage"), "The run's changes were undone.");
    await button("Redo").click();
    await button("Redo changes").click();
    await shows(page.locator(".stage"), "Put back 1 file.");
    expect(read()).toBe(content);
  });

  it("can be undone for the latest follow-up alone", async () => {
    const adds = (word: string) => [call("bash", { command: `echo ${word} >> list.txt` }), say("Done.")];
    const { page, open, startRun, button, status, world } = await consoleScene(
      { roles: { coder: { tools: ["bash"] } } },
      { coder: byTurn(...adds("apple"), ...adds("pear")) },
    );
    const added = page.locator(".diff-code-insert");
    await startRun("r1", "Do the job.");
    await open("runs/r1?view=changes");
    await shows(status, "completed");
    await world.artel(["tell", "r1", "One more."]);
    await world.resume();
    await page.reload();
    await shows(added, /^apple\npear$/);
    await button("Undo").click();
    await page.getByLabel("Only the latest follow-up").check();
    await button("Undo changes").click();
    await shows(added, /^apple$/);
    expect(readFileSync(join(world.workspace, "workspaces/r1/list.txt"), "utf8")).toBe("apple\n");
  });

  it("follow the slider, for the run and for each task", async () => {
    const writes = (word: string) => byTurn(call("bash", { command: `echo ${word} >> list.txt` }), say("Done."));
    const { page, open, startRun, button, status, slider, world } = await consoleScene(
      {
        plan: [
          { id: "one", role: "first" },
          { id: "two", role: "second", needs: ["one"] },
        ],
        roles: { first: { tools: ["bash"] }, second: { tools: ["bash"] } },
      },
      { first: writes("apple"), second: writes("pear") },
    );
    const added = page.locator(".diff-code-insert");
    await startRun();
    await open("runs/r1?view=changes");
    await shows(status, "completed");
    await shows(added, /^apple\npear$/);
    await page.getByLabel("Whose changes").selectOption("two");
    await shows(added, /^pear$/);
    await page.getByLabel("Whose changes").selectOption("");
    await slider.fill(String((await world.events()).find(({ type }) => type === "task.completed")?.seq));
    await shows(added, /^apple$/);
    expect(await button("Undo").count()).toBe(0);
    await slider.press("Home");
    await shows(page.locator(".stage"), "no recorded change to a file up to this event");
  });
});
