import { describe, expect, it } from "vitest";
import { byTurn, call, say, shellTool } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";
import { lookAt } from "./look.ts";

const refund = (cents: number) => call("refund", { cents });

/** A refund waits in the inbox, and the approver has begun to write. */
async function refundScene(...later: Parameters<typeof byTurn>) {
  const parameters = { type: "object", properties: { cents: { type: "integer" } } };
  const tools = { refund: shellTool("cat", { approval: true, parameters }) };
  const team = { roles: { lead: { tools: ["refund"] } }, tools };
  const scene = await consoleScene(team, { lead: byTurn(refund(25000), ...later) });
  const { page, post, open } = scene;
  await post("runs", { team: "team", id: "r1", request: "Refund me.", context: { tenant: "acme", order: "17" } });
  await open("inbox");
  const reason = page.getByLabel("Your reason");
  await reason.fill("Ask for a photo.");
  const write = (text: string) => post("runs/r1/say", { text });
  return { ...scene, reason, write, card: page.getByRole("form", { name: "Approval" }) };
}

describe.runIf(hasChromium)("an approval that a customer's message interrupts", () => {
  it("shows the message and the context, and keeps the draft, when the agent asks again", async () => {
    const { page, open, card, reason, write, side } = await refundScene(refund(25000));
    await write("Do **NOT** refund <b>it</b>.");
    await shows(card, /The user\s*Do \*\*NOT\*\* refund <b>it<\/b>\..*tenant=acme/s);
    await expect.poll(() => reason.inputValue()).toBe("Ask for a photo.");
    expect(await page.getByRole("alert").count()).toBe(0);
    await lookAt(page, "interrupted");
    await page.getByLabel("Context").fill("tenant=other");
    await shows(page.getByRole("main"), "No question matches");
    await page.getByLabel("Context").fill("tenant=acme, order=17");
    await shows(card, "order=17");
    await open("runs/r1?task=lead");
    await shows(card, "Do **NOT** refund");
    await shows(side.locator(".fold summary .badge"), /^withdrawn\nopen$/);
  });

  it("quotes the message once, and counts the agent's words, when the call is put back", async () => {
    const { page, open, card, reason, write, side } = await refundScene(say("Soon."));
    await write("Any news?");
    await shows(card, "Soon.");
    expect((await card.textContent())?.match(/Any news/g)).toHaveLength(1);
    await expect.poll(() => reason.inputValue()).toBe("Ask for a photo.");
    expect(await page.getByRole("alert").count()).toBe(0);
    await open("runs/r1?task=lead");
    await shows(side, "interim reply");
  });

  it("hands the draft back when the call has changed", async () => {
    const { page, card, reason, write } = await refundScene(refund(20000));
    await write("Actually refund less.");
    await shows(card, /20000.*Actually refund less/s);
    await shows(page.getByRole("alert"), /no longer open.*Ask for a photo/s);
    expect(await reason.inputValue()).toBe("");
  });
});
