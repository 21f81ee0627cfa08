import { expect, test } from "vitest";
import { step, story } from "../story.fixture.ts";

const reserving = (tokens: number) =>
  story({
    plan: [step("a"), step("b")],
    roles: { worker: { maxOutputTokens: 5000 } },
    limits: { tokens, reserve: true },
  });
const spending = (outputTokens: number) => ({ text: "Done.", usage: { inputTokens: 0, outputTokens } });

test("a call that does not fit beside another waits for it, and is capped only when alone", () => {
  const run = reserving(8000);
  expect(run.thinking()).toEqual(["a"]);
  run.reply("a", spending(5000));
  const { reserved, maxOutputTokens } = run.all("model.requested")[1]?.data ?? {};
  expect(reserved?.tokens).toBe(3000);
  expect(run.request("b").maxOutputTokens).toBe(maxOutputTokens);
});

test("calls that fit go side by side", () => {
  expect(reserving(12_000).thinking()).toEqual(["a", "b"]);
});

test("a call whose input does not fit is never made", () => {
  const run = reserving(5050);
  run.reply("a", spending(5000));
  expect([run.summary().error?.code, run.all("model.requested").length]).toEqual(["budget_exceeded", 1]);
});
