import { describe, expect, it } from "vitest";
import { startReceiver } from "../e2e/chores.fixture.ts";
import { shellTool, until } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";
import { lookAt } from "./look.ts";
import { peopleScene } from "./people-scene.ts";

const args = { order: "A-17", cents: 100, account: "100", note: "Two\nlines", lines: [{ sku: "x".repeat(60) }] };
const paying = (approval: object | true = true) => ({
  tools: { pay: shellTool("cat", { approval }) },
  plan: [{ id: "pay", tool: "pay", args }],
});

describe.runIf(hasChromium)("approvals in the console", () => {
  it("say of one that expired that nobody replied", async () => {
    const { open, startRun, side } = await consoleScene(paying({ expires: "1s" }), {});
    await startRun();
    await open("runs/r1?task=pay");
    await shows(side, /Expired\s*Nobody replied in time/);
    expect(await side.textContent()).not.toMatch(/person replied|Denied/);
  });

  it("show the arguments as a table, name the approver, and pass no comment off as a condition", async () => {
    const { page, open, startRun, signIn, button, side, status, world } = await peopleScene(paying(), {});
    await startRun();
    await open("runs/r1?task=pay");
    await signIn("payer");
    const table = page.getByRole("table", { name: "Arguments" });
    await shows(table.getByRole("row"), 'orderA-17\ncents100\naccount"100"\nnoteTwo\nlines');
    await lookAt(page, "approval");
    await page.getByText("Exact JSON").click();
    await shows(page.locator("form.question pre"), JSON.stringify(args, null, 2));

    await page.getByLabel("Your reason").fill("only 50");
    await button("Approve").click();
    await button("Approve unchanged").click();
    await shows(status, "completed");
    const said = "Approved unchanged. A comment, not applied as a condition: only 50";
    await shows(side, `First Payer (u-7f3a) replied${said}`);
    await lookAt(page, "approved");
    expect(await page.getByRole("alert").count()).toBe(0);
    expect((await world.artel(["show", "r1"])).stdout).toContain("approved by First Payer (u-7f3a)");
  });

  it("tell a denial that came too late who approved, and hand back its reason", async () => {
    const { page, open, startRun, signIn, request, button, expectFailedRequests } = await peopleScene(paying(), {});
    expectFailedRequests(/404/);
    await page.route("**/questions/*", async (route) => {
      await request("colleague", route.request().url().split("/v1/")[1] ?? "", { approve: true });
      await route.continue();
    });
    await startRun();
    await open("inbox");
    await signIn("payer");
    await page.getByLabel("Your reason").fill("It was paid last week.");
    await button("Deny").click();
    const refusal = page.waitForResponse("**/questions/*");
    await button("Deny anyway").click();
    expect(await (await refusal).text()).toContain("it was already approved by Second Payer (u-91c2)");
    const news = /denial .* not recorded. The request was already approved by Second Payer.*It was paid last week/s;
    await shows(page.getByRole("alert"), news);
    await lookAt(page, "too-late");
    await page.getByRole("link", { name: "Show it" }).click();
    await shows(page.getByRole("complementary"), "Second Payer (u-91c2) replied");
  });

  it("of a list are each announced with their own card, which a phone shows", async () => {
    const receiver = await startReceiver();
    receiver.isUp = true;
    const plan = [{ id: "pay", tool: "pay", each: ["A-1", "A-2", "A-3"], args: { order: { $item: "" } } }];
    const team = { ...paying(), plan, notify: [receiver.target] };
    const { page, open, startRun, post } = await consoleScene(team, {}, receiver.env);
    await startRun();
    await until(() => receiver.taken.length === 3);
    const asked = receiver.taken.map(({ run }) => run.questions.at(-1));
    expect(asked.map(({ args }) => args.order)).toEqual(["A-1", "A-2", "A-3"]);
    expect(receiver.taken).toMatchObject(asked.map(({ id }) => ({ question: id })));

    await page.setViewportSize({ width: 360, height: 640 });
    await post(`runs/r1/questions/${asked[2].id}`, { approve: true });
    const links = [`task=${encodeURIComponent(asked[0].task)}`, `question=${asked[1].id}`, `question=${asked[2].id}`];
    for (const [place, link] of links.entries()) {
      await page.goto("about:blank");
      await open(`runs/r1?${link}`);
      const cell = page.getByRole("cell", { name: asked[place].args.order });
      const isUncovered = () =>
        cell.evaluate((each) => {
          const { x, y } = each.getBoundingClientRect();
          return each.ownerDocument.elementFromPoint(x + 5, y + 5) === each;
        });
      await expect.poll(isUncovered, { timeout: 10_000, message: link }).toBe(true);
      if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/linked-${place}.png` });
    }
  });
});
