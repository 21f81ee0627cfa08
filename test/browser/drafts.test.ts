import { describe, expect, it } from "vitest";
import { byTurn, call, say, shellTool } from "../support/scene.ts";
import { hasChromium, shows } from "./console-scene.ts";
import { lookAt } from "./look.ts";
import { peopleScene } from "./people-scene.ts";

async function typingScene() {
  const team = { roles: { lead: { tools: ["pay"] } }, tools: { pay: shellTool("cat", { approval: true }) } };
  const scene = await peopleScene(team, { lead: byTurn(call("pay"), say("Done.")) });
  await scene.startRun();
  await scene.open("runs/r1");
  await scene.signIn("payer");
  return { ...scene, reason: scene.page.getByLabel("Your reason") };
}

describe.runIf(hasChromium)("what is typed into the console", () => {
  it("outlasts a reload and an expired sign-in, and never reaches the next person", async () => {
    const { page, open, signIn, expireSignIn, button, reason, expectFailedRequests } = await typingScene();
    expectFailedRequests(/net::ERR_/);
    const boxes = [
      { route: "runs/r1", box: reason },
      { route: "runs/r1", box: page.locator(".tell-box textarea") },
      { route: "runs/r1", box: page.getByLabel("New run id"), opener: "Fork" },
      { route: "new", box: page.getByLabel("Request") },
    ];
    /** Returns what each box held. */
    const type = async (text: string) => {
      const held: string[] = [];
      for (const { route, box, opener } of boxes) {
        await open(route);
        if (opener) await button(opener).click();
        held.push(await box.inputValue());
        await box.fill(text);
        if (opener) await button("Close").click();
      }
      return held;
    };
    const each = (text: string) => boxes.map(() => text);
    const denyTooLate = async () => {
      await open("runs/r1");
      await button("Deny").click({ trial: true });
      // The sign-in ends with this very request, and not with one that the page makes by itself.
      await page.route("**/questions/*", (route) => expireSignIn().then(() => route.abort()), { times: 1 });
      await button("Deny").click();
      await button("Use a token").waitFor();
    };

    await type("first");
    await page.reload();
    expect(await type("second")).toEqual(each("first"));
    await denyTooLate();
    await signIn("payer");
    await shows(page.getByRole("alert"), "Your denial for run r1");
    expect(await type("third")).toEqual(each("second"));

    await button("Sign out").click();
    expect(await page.evaluate("JSON.stringify(sessionStorage)")).toBe("{}");
    await signIn("colleague");
    expect(await type("fourth")).toEqual(each(""));
    expect(await page.getByRole("alert").count()).toBe(0);

    await denyTooLate();
    await signIn("payer");
    expect(await type("")).toEqual(each(""));
    expect(await page.getByRole("alert").count()).toBe(0);
  });

  it("is handed back when a colleague replies first, and forgotten once it is sent", async () => {
    const { page, open, request, button, reason, status } = await typingScene();
    await reason.fill("Check the <b>amount</b> first.");
    const { questions } = await request("colleague", "runs/r1");
    await request("colleague", `runs/r1/questions/${questions[0].id}`, { approve: true });
    const news = /was not sent. The request was already approved by Second Payer.*Check the <b>amount<\/b> first/s;
    await shows(page.getByRole("alert"), news);
    await page.reload();
    await shows(page.getByRole("alert"), news);
    await lookAt(page, "overtaken");
    await button("Dismiss").click();

    await open("new");
    await page.getByLabel("Request").fill("Pay it.");
    await button("Start run").click();
    await reason.fill("Not today.");
    await button("Deny").click();
    await shows(status, "completed");
    expect(await page.evaluate("Object.keys(sessionStorage).sort()")).toEqual(["artel.draft.owner", "artel.token"]);
  });
});
