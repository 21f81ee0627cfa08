import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { say, shellTool } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";
import { lookAt } from "./look.ts";

const ANYTHING = { type: "object", properties: { args: {}, result: {} } };
const undoing = (script: string) => shellTool(script, { parameters: ANYTHING });
const YEAR = /\d+ \w+ 20\d\d, \d\d:\d\d/.source;

describe.runIf(hasChromium)("runs that wait", () => {
  it("say for what and until when, take data, and stay out of the inbox", async () => {
    const { page, open, startRun, post, button, card, side, status, url } = await consoleScene(
      {
        plan: [
          { id: "parcel", wait: { for: "parcel", timeout: "3d" } },
          { id: "check", ask: "Is it whole?", needs: ["parcel"] },
          { id: "cool_off", wait: "1h", needs: ["check"] },
        ],
      },
      {},
    );
    const listed = page.waitForResponse(`${url}/v1/runs?*asksMe=true*`);
    await startRun("asking");
    await post("runs/asking/send", { name: "parcel" });
    await startRun();
    await open("runs/r1");
    await shows(status, "waiting");
    await shows(side.getByRole("region", { name: "Waits" }), new RegExp(`parcel waits for parcel, until ${YEAR}`));
    await shows(card("parcel"), new RegExp(`Waiting for parcel, until ${YEAR}`));
    await lookAt(page, "waiting");
    expect((await (await listed).json()).runs.map(({ id }) => id)).not.toContain("r1");

    await open("runs");
    await shows(page.getByRole("row").filter({ hasText: "r1" }), new RegExp(`waits until ${YEAR}`));
    await lookAt(page, "waiting-list");
    await open("inbox");
    await shows(page.locator("main .mono"), /^asking$/);
    await shows(page.locator(".top-bar .count"), /^1$/);

    await open("runs/r1?task=parcel");
    await button("Send data").click();
    await page.getByLabel("Data").fill("{grams");
    await button("Send").click();
    await shows(page.getByRole("dialog"), "That is not JSON");
    await page.getByLabel("Data").fill('{"grams": 420}');
    await button("Send").click();
    await shows(side, /Result.*grams.*420/s);
    await shows(page.locator(".top-bar .count"), /^2$/);
  });

  it("lead to a child run and back, and count its usage once", async () => {
    const { page, open, startRun, button, card, side, status, world } = await consoleScene(
      {},
      { clerk: say("Looks fine.") },
    );
    const plan = [
      { id: "look", role: "clerk" },
      { id: "flag", tool: "flag", needs: ["look"] },
    ];
    const tools = { flag: shellTool("echo flagged", { approval: true }) };
    const fraud = { name: "fraud", sandbox: "none", roles: { clerk: { model: "openai/clerk" } }, tools, plan };
    writeFileSync(join(world.teams, "fraud.json"), JSON.stringify(fraud));
    world.writeTeam({
      plan: [
        { id: "triage", role: "clerk" },
        { id: "fraud", team: "./fraud.json", task: "Look for fraud.", needs: ["triage"] },
        { id: "after", wait: "3d", needs: ["fraud"] },
      ],
    });
    await startRun();
    await open("runs/r1");
    await shows(status, "waiting");
    await shows(card("fraud.look"), "Completed");
    await shows(side, "Approval for fraud.flag");
    await lookAt(page, "parent");
    await button("usage").click();
    await shows(page.locator("td.name strong"), /^clerk\nclerk of fraud$|^clerk of fraud\nclerk$/);
    await shows(page.locator(".tile"), "Model calls2");

    await side.getByRole("link", { name: "r1.child-1" }).click();
    await shows(page.getByRole("heading", { level: 1 }), "Look for fraud.");
    await shows(page.locator(".task-card strong"), /^fraud.look\nfraud.flag$/);
    await shows(status, "waiting");
    expect(await button("Cancel").count()).toBe(0);
    await lookAt(page, "child");
    await button("usage").click();
    await shows(page.locator("td.name strong"), /^clerk$/);
    await shows(page.locator(".tile"), "Model calls1");
    await button("timeline").click();
    await shows(page.locator(".timeline-names button"), /^fraud.look\nfraud.flag$/);
    await button("events").click();
    await shows(page.locator(".events"), "fraud.look");
    expect(await page.locator(".events strong").allTextContents()).not.toContain("triage");
    await button("changes").click();
    await shows(page.getByRole("main"), "No changes");

    await open("inbox");
    await shows(page.getByRole("main"), "Approval for fraud.flag");
    await button("Deny").click();
    await shows(page.getByRole("dialog"), "Denying fails this step");

    await open("runs/r1.child-1");
    await button("Approve").click();
    await shows(status, "completed");
    await shows(side.getByRole("region", { name: "Result" }), "flagged");
    await page.getByRole("slider", { name: "Replay" }).press("Home");
    await shows(status, "pending");
    await page.getByRole("link", { name: "step fraud of r1" }).click();
    await shows(status, "waiting");
    await shows(side.getByRole("link"), "child run r1.child-1");
    await button("timeline").click();
    await lookAt(page, "parent-timeline");
  });

  it("open the child run of an item of a folded list, with its own changes", async () => {
    const { page, open, startRun, button, side, status, world } = await consoleScene({}, { clerk: say("Fine.") });
    const parameters = { type: "object", properties: { order: {} } };
    const tools = { note: shellTool("cat > $(mktemp note.XXXXXX)", { parameters }) };
    const plan = [{ id: "note", tool: "note", args: { order: { $from: "$input" } } }];
    writeFileSync(join(world.teams, "audit.json"), JSON.stringify({ name: "audit", sandbox: "none", tools, plan }));
    world.writeTeam({ plan: [{ id: "audits", team: "./audit.json", each: [1, 2, 3, 4, 5, 6, 7] }] });
    await startRun();
    await open("runs/r1");
    await shows(status, "completed");
    await shows(page.locator(".task-card strong"), /^audits$/);
    await side.getByRole("link", { name: "r1.child-7" }).click();
    await shows(page.locator(".task-card strong"), /^audits.7.note$/);
    await button("changes").click();
    await shows(page.getByRole("main"), "audits.7 changed 1 file");
  });

  it.each([
    ["failing", "failed"],
    ["cancelling", "cancelled"],
  ])("show what a run that is %s takes back, and take its question", async (phase, end) => {
    const { page, open, startRun, post, button, card, side, status } = await consoleScene(
      {
        tools: {
          reserve: shellTool("echo A7"),
          release: undoing("echo stuck; exit 1"),
          make_label: shellTool("echo L1"),
          cancel_label: undoing("echo cancelled"),
          ship: shellTool("exit 64"),
        },
        plan: [
          { id: "shelf", tool: "reserve", compensate: "release" },
          { id: "label", tool: "make_label", compensate: "cancel_label", needs: ["shelf"] },
          { id: "parcel", wait: { for: "parcel" }, needs: ["label"] },
          { id: "ship", tool: "ship", needs: ["parcel"] },
        ],
      },
      {},
    );
    await startRun();
    await open("runs/r1");
    await shows(card("parcel"), "Waiting for parcel");
    if (phase === "failing") await post("runs/r1/send", { name: "parcel" });
    else {
      await button("Cancel").click();
      await shows(page.getByRole("dialog"), "are taken back first");
      await button("Cancel run").click();
    }
    await shows(side, "May release take back this call?");
    await shows(status, "waiting");
    await shows(side, "once its calls have been taken back");
    await shows(card("label"), "taken back");
    await shows(page.locator(".task-card strong"), /Taking back label/);
    expect(await side.getByRole("region", { name: "Waits" }).count()).toBe(0);
    await shows(page.locator(".top-bar .count"), /^1$/);
    await lookAt(page, phase);

    await button("Deny").click();
    await shows(page.getByRole("dialog"), "The call is not taken back");
    await button("Deny anyway").click();
    await shows(status, end);
    const calls = side.getByRole("region", { name: "Guarded calls" });
    await shows(calls, /perhaps taken backbyrelease.*taken backbycancel_label/s);
    expect(await card("shelf").textContent()).not.toContain("taken back");
    await button("timeline").click();
    await shows(page.locator(".timeline-names button"), "shelf\nTaking back shelf\nlabel\nTaking back label");
    await lookAt(page, `${phase}-timeline`);
  });
});
