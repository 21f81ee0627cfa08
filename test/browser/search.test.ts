import { describe, expect, it } from "vitest";
import { say } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";

describe.runIf(hasChromium)("search in the console", () => {
  it("covers runs that are not loaded, and words beyond their titles", async () => {
    const { page, open, startRun, post, button, world } = await consoleScene(
      { plan: [{ id: "ship", ask: "Ship it?" }] },
      { lead: say("Done.") },
    );
    await startRun("oldest", "Do the job.\n\nMind the zebra.");
    await post("runs/oldest/cancel", {});
    world.writeTeam({ name: "crowd", plan: [{ id: "ship", ask: "Ship it?" }] });
    await Promise.all(Array.from({ length: 100 }, (_, index) => startRun(`r${index}`, "Do it.", { team: "crowd" })));
    const ids = page.locator("tbody .mono");
    await open("runs");
    await button("Load older runs").waitFor();
    expect(await ids.allTextContents()).not.toContain("oldest");
    await page.getByLabel("Filter runs").fill("zeb");
    await shows(ids, /^oldest$/);
    await page.getByLabel("Team").selectOption("crowd");
    await shows(page.getByRole("main"), "No run matches");
    await page.getByLabel("Filter runs").fill("");
    await page.getByLabel("Team").selectOption("");
    await button("cancelled").click();
    await shows(ids, /^oldest$/);
  });

  it("finds a memory by the start of a word", async () => {
    const { page, open, post } = await consoleScene({}, { lead: say("Done.") });
    for (const tldr of ["Run the migrations first", "Push the tag last"])
      await post("memories", { playbook: "release", step: "tag", tldr });
    await open("playbooks?show=memories");
    await page.getByLabel("Search memories").fill("migr");
    await shows(page.getByRole("list", { name: "Memories" }).locator("strong"), /^Run the migrations first$/);
  });
});
