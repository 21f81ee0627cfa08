import { describe, expect, it } from "vitest";
import { say } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";
import { lookAt } from "./look.ts";

const RELEASE = { name: "release", steps: [{ id: "tag", goal: "Tag it." }] };

describe.runIf(hasChromium)("what people type in the console", () => {
  it("is shown as an agent gets it", async () => {
    const text = "Copy dist/*.js and lib/*.js to __init__.py, with \\* &amp; [a](b).";
    const { page, open, post, startRun, button, side } = await consoleScene({}, { lead: say(`**Done.** ${text}`) });
    await post("playbooks", { name: "release", steps: [{ id: "tag", goal: text, actions: [text], success: text }] });
    await open("playbooks");
    await shows(page.locator(".steps .plain-text"), [text, text, text].join("\n"));
    await lookAt(page, "playbook-verbatim");
    await startRun("r1", text);
    await open("runs/r1?view=brief");
    await shows(page.locator(".sheet > section").first(), `Request${text}`);
    await shows(side.locator(".prose"), "Done. Copy dist/*.js and lib/*.js to __init__.py,");
    await shows(side.locator(".prose :is(em, strong)"), /^Done\.$/);
    await lookAt(page, "brief-verbatim");
    await button("Show as written").click();
    await shows(side, text);
  });

  it("finds Chinese words and C++, and each search outlasts Back", async () => {
    const plan = [{ id: "port", role: "coder", each: Array.from({ length: 8 }, (_, index) => `module-${index}`) }];
    const { page, open, post, startRun } = await consoleScene({ plan }, { coder: say("Done.") });
    const texts = { zh: "请修复数据库迁移失败的问题", plus: "Port it to C++", plain: "Check the code" };
    for (const [id, tldr] of Object.entries(texts)) {
      await startRun(id, tldr);
      await post("memories", { playbook: "release", step: "tag", tldr });
    }
    const memories = page.getByRole("list", { name: "Memories" }).locator("strong");
    for (const [route, label, sought, found, text] of [
      ["runs", "Filter runs", "迁移", page.locator(".row-link"), /^请修复数据库迁移失败的问题$/],
      ["runs", "Filter runs", "C++", page.locator(".row-link"), /^Port it to C\+\+$/],
      ["playbooks?show=memories", "Search memories", "C++", memories, /^Port it to C\+\+$/],
      ["runs/zh?view=events", "Filter events", "run.started", page.locator(".event-type"), /^run\.started$/],
      ["runs/zh?task=port", "Find an item", "module-3", page.locator(".items .link"), /^port\.4$/],
    ] as const) {
      await open(route);
      await page.getByLabel(label).pressSequentially(sought);
      await shows(found, text);
      await page.getByRole("link", { name: "New run" }).click();
      await page.getByLabel("Constraints").waitFor();
      await page.goBack();
      await shows(found, text);
      expect(await page.getByLabel(label).inputValue()).toBe(sought);
    }
  });

  it("replaces and starts nothing by a second Enter", async () => {
    const { page, open, post, startRun, button, status, expectFailedRequests } = await consoleScene(
      {},
      { lead: say("Done.") },
    );
    expectFailedRequests(/409/);
    await post("playbooks", RELEASE);
    await post("memories", { playbook: "release", step: "tag", tldr: "Sign it", detail: "With the old key." });
    await open("playbooks");
    await button("Add memory").click();
    await page.getByLabel("In short").fill("Sign it");
    for (let presses = 0; presses < 2; presses++) {
      const answer = page.waitForResponse((response) => response.request().method() === "POST");
      await page.getByLabel("In short").press("Enter");
      expect((await answer).status()).toBe(409);
      await shows(page.getByRole("alert"), "already has");
    }
    await button("Close").click();
    await shows(page.getByRole("list", { name: "Memories" }), "With the old key.");

    await startRun();
    await open("runs/r1");
    await shows(status, "completed");
    await button("Fork").focus();
    // The second is held, so that a slow machine cannot make it a considered one.
    await page.keyboard.down("Enter");
    await page.getByLabel("New run id").waitFor();
    await page.keyboard.down("Enter");
    await page.keyboard.up("Enter");
    await page.getByLabel("New run id").fill("wanted");
    await page.keyboard.press("Enter");
    await shows(page.locator(".run-heading .mono"), /^wanted$/);
    await open("runs");
    await shows(page.locator("tbody .mono"), /^wanted\nr1$/);
  });

  it("keeps the words of the top bar whole on a phone", async () => {
    const plan = [{ id: "ship", ask: "Ship it?", each: Array.from({ length: 120 }, (_, index) => index) }];
    const { page, world, open, button, expectFailedRequests } = await consoleScene(
      { plan, limits: { tasks: 200, children: 120 } },
      { lead: say("Done.") },
      { ARTEL_TOKEN: "a-long-enough-token" },
    );
    await world.artel(["run", "Ship.", "--id", "r1", "-t", world.teamFile], 3);
    expectFailedRequests(/401/);
    await open("runs");
    await page.getByLabel("Token").fill("a-long-enough-token");
    await button("Sign in").click();
    await shows(page.locator(".top-bar .count"), /^(120|99\+)$/);
    await button("Sign out").waitFor();
    for (const width of [360, 320]) {
      await page.setViewportSize({ width, height: 700 });
      const boxes = await Promise.all(
        (await page.locator(".top-bar :is(a, button):visible").all()).map((each) => each.boundingBox()),
      );
      expect(boxes.filter((box) => !box || box.height > 36 || box.width < 24 || box.x + box.width > width)).toEqual([]);
      expect(await page.locator(".top-bar nav").evaluate((nav) => nav.scrollWidth - nav.clientWidth)).toBe(0);
    }
  });
});
