import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../support/scene.ts";
import { hasChromium, shows } from "./console-scene.ts";
import { lookAt } from "./look.ts";
import { peopleScene } from "./people-scene.ts";

const refund = { id: "refund", ask: "Refund it?", groups: ["finance"] };
const terms = { id: "terms", ask: "Are the terms sound?", groups: ["legal"] };

test.runIf(hasChromium)("the inbox and its badge hold one's own questions, in pages that can be filtered", async () => {
  const { page, open, startRun, signIn, request, button, world } = await peopleScene({ plan: [refund] }, {});
  writeFileSync(
    join(world.teams, "contracts.yaml"),
    JSON.stringify({ name: "contracts", roles: {}, plan: [refund, terms] }),
  );
  await startRun("contract", "contracts");
  for (let number = 1; number <= 52; number++) await startRun(`r${number}`);
  await until(async () => (await request("payer", "runs?asksMe=true&limit=99")).runs.length === 53);
  const [main, badge, ids] = [page.getByRole("main"), page.locator(".count"), page.locator("section .mono")];

  await open("inbox");
  await signIn("lawyer");
  await shows(page.getByRole("form"), /^Question from termsAre the terms sound\?[^\n]*$/);
  await shows(badge, /^1$/);
  await lookAt(page, "inbox-own");
  await button("All").click();
  await shows(ids, /^r52\n.*\nr33$/s);
  await page.getByLabel("Team").selectOption("contracts");
  await shows(page.getByRole("form"), /terms sound.*Refund it.*Someone else has to reply/s);

  await open("runs/contract?task=terms");
  await shows(page.getByRole("complementary"), "Waiting for someone else: 1 question");

  await open("inbox");
  await button("Sign out").click();
  await signIn("payer");
  await shows(badge, /^53$/);
  await shows(ids, /^r52\n.*\nr33$/s);
  await startRun("late");
  await shows(ids, /^r52\n.*\nr33\nlate$/s);
  for (const first of [/^r33\n/, /^r13\n.*\ncontract$/s]) {
    await page.getByRole("link", { name: "Older" }).click();
    await shows(ids, first);
  }
  await page.getByRole("link", { name: "Newer" }).scrollIntoViewIfNeeded();
  await lookAt(page, "inbox-pages");
  await page.getByRole("link", { name: "Newer" }).click();
  await shows(ids, /^r33\n/);
  await page.getByLabel("Filter the inbox").fill("r52");
  await shows(ids, /^r52$/);
  await page.reload();
  await shows(ids, /^r52$/);

  await button("Sign out").click();
  await signIn("auditor");
  await shows(main, "Nothing waits for you");
  expect([await badge.count(), await page.getByLabel("Filter the inbox").inputValue()]).toEqual([0, ""]);
  // A question for anybody is still only for those who may reply in its team.
  for (const name of ["notes", "other"]) {
    const plan = [{ id: "note", ask: "Anything else?" }];
    writeFileSync(join(world.teams, `${name}.yaml`), JSON.stringify({ name, roles: {}, plan }));
    await startRun(name, name);
  }
  await until(async () => (await request("payer", "runs?asksMe=true&team=other")).runs.length === 1);
  await page.reload();
  await shows(ids, /^notes$/);
  await shows(badge, /^1$/);
});
