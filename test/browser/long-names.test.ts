import { describe, it } from "vitest";
import { byTurn, call, shellTool } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";
import { lookAt } from "./look.ts";

const long = (name: string) => name.padEnd(64, "_with_a_long_name");

describe.runIf(hasChromium)("long names in the console", () => {
  it("fit every page at 360 px", async () => {
    const step = long("step");
    const ask = long("ask");
    const role = long("role");
    const tool = long("tool");
    const run = long("run");
    const book = long("book");
    const { page, open, startRun, post, button, side } = await consoleScene(
      {
        name: long("team"),
        plan: [
          { id: step, role },
          { id: ask, ask: "Ship it?", reviews: [step] },
        ],
        roles: { [role]: { tools: [tool] } },
        tools: { [tool]: shellTool(`echo hello > ${long("file")}`) },
      },
      { [role]: byTurn(call(tool), call("finish", { result: "Done.", assumptions: ["It is summer."] })) },
    );
    await post("playbooks", { name: book, steps: [{ id: step, goal: "Tag it.", tools: [tool], check: tool }] });
    await post("memories", { playbook: book, step, tldr: long("memory") });
    await startRun(run, long("request"));
    await open(`runs/${run}`);
    await shows(side, "Ship it?");
    for (const route of [
      ...["graph", "timeline", "brief", "usage", "events", "changes", "files"].map(
        (view) => `runs/${run}?view=${view}`,
      ),
      ...["runs", "new", "inbox", "playbooks", `runs/${run}?view=changes&task=${step}`],
    ]) {
      await open(route);
      await page.locator(".loading").first().waitFor({ state: "detached" });
      await lookAt(page, `long-${route.replaceAll(/_with\w*|\W/g, "")}`);
    }
    await button("Send back").click();
    await lookAt(page, "long-dialog");
  });
});
