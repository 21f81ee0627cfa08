import { describe, expect, it } from "vitest";
import { CAPS } from "../../schemas/caps.ts";
import { byTurn, call, say } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";
import { lookAt } from "./look.ts";

const file = (name: string, buffer: Buffer) => ({ name, buffer, mimeType: "application/octet-stream" });
const CLIP = { x: 0, y: 0, width: 900, height: 300 };
const WIDTHS_DRAWN = "[...document.querySelectorAll('img.picture')].map((image) => image.naturalWidth)";

describe.runIf(hasChromium)("pictures and documents in the console", () => {
  it("attaches files to a new run, and shows them with the brief", async () => {
    const { page, open, button, status, world, expectFailedRequests } = await consoleScene({}, { lead: say("Seen.") });
    expectFailedRequests(/400/);
    await open("new");
    await page.getByLabel("Request").fill("Build this page.");
    const picture = await page.screenshot({ clip: CLIP });
    const picker = page.getByLabel("Attachments");
    for (const [bytes, refusal] of [
      [Buffer.alloc(CAPS.attachedBytes + 1), "too large"],
      [Buffer.from([0, 1, 2, 0, 255]), "unknown kind"],
      [Buffer.alloc(0), "is empty"],
    ] as const) {
      await picker.setInputFiles(file("odd.bin", bytes));
      await button("Start run").click();
      await shows(page.getByRole("alert"), refusal);
    }
    await button("Remove").click();
    expect(await picker.inputValue()).toBe("");
    await picker.setInputFiles([file("sketch.png", picture), file("<i>notes.txt", Buffer.from("Größe: <b>12</b>"))]);
    await lookAt(page, "attach");
    await button("Start run").click();
    await shows(status, "completed");
    expect(JSON.stringify(world.requests("lead")[0]?.body)).toContain(picture.toString("base64"));

    await button("brief").click();
    const attachments = page.getByRole("list", { name: "Attachments" });
    await attachments.getByText("Its text").click();
    await shows(attachments, /<i>notes\.txt.*Größe: <b>12<\/b>/);
    await expect.poll(() => page.evaluate(WIDTHS_DRAWN)).toEqual([CLIP.width]);
    await lookAt(page, "attachments");

    await button("events").click();
    const events = page.getByRole("list", { name: "Events" });
    await events.getByText("run.started").click();
    await shows(events, `(left out: PNG picture, ${picture.length.toLocaleString("en")} bytes)`);
    expect(await events.textContent()).not.toContain(picture.toString("base64").slice(0, 40));
  });

  it("shows a tool's picture each time that it came back", async () => {
    const read = call("read_file", { path: "page.png" });
    const { page, open, startRun, button, status } = await consoleScene(
      { roles: { lead: { tools: ["read_file"] } } },
      { lead: byTurn(read, read, say("It is a form.")) },
    );
    await open("new");
    await page.getByLabel("Request").waitFor();
    const base64 = (await page.screenshot({ clip: CLIP })).toString("base64");
    await startRun("r1", "Look.", { files: { "page.png": { base64 } } });
    await open("runs/r1?task=lead");
    await shows(status, "completed");
    await expect.poll(() => page.evaluate(WIDTHS_DRAWN)).toEqual([CLIP.width, CLIP.width]);
    await button("events").click();
    const events = page.getByRole("list", { name: "Events" });
    await shows(events, "read_file: ok, with 1 picture");
    await events.getByText("media.stored").click();
    await shows(events, "left out: PNG picture");
    expect(await events.textContent()).not.toContain(base64.slice(0, 40));
    await lookAt(page, "tool-picture");
  });
});
