import { describe, expect, it } from "vitest";
import { hang, httpError, type Script, say } from "../support/scene.ts";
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

  it("finds failures by time, error and context, keeps them through Back, and resumes them", async () => {
    let reply: Script = httpError(400);
    const { page, open, startRun, post, button, status } = await consoleScene({}, { agent: () => reply });
    for (const id of ["a1", "a2", "g1"]) await startRun(id, `Job ${id}.`, { context: { tenant: id[0] } });
    const ids = page.locator("tbody .clipped.mono");
    await open("runs");
    await page.getByLabel("Error").selectOption("model_error");
    await shows(ids, /^g1\na2\na1$/);
    reply = hang;
    await startRun("a3", "Job a3.", { context: { tenant: "a" } });
    await post("runs/a3/cancel", {});

    await page.getByLabel("Started before").fill("2020-01-01T00:00");
    await shows(page.getByRole("main"), "No run matches");
    await page.getByLabel("Started before").fill("");
    await page.getByLabel("Started since").fill("2020-01-01T00:00");
    await page.getByLabel("Error").selectOption("");
    await page.getByLabel("Context").pressSequentially("tenant=a");
    await shows(ids, /^a3\na2\na1$/);
    await page.getByRole("link", { name: "Job a1." }).click();
    await shows(status, /failed/i);
    await page.goBack();
    expect(await page.getByLabel("Started since").inputValue()).toBe("2020-01-01T00:00");

    reply = say("Done.");
    await button("Resume all that fit").click();
    await shows(page.getByRole("dialog"), "Left as they are: 1 run");
    await button("Resume 2 runs").click();
    await open("runs?status=completed");
    await shows(ids, /^a2\na1$/);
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
