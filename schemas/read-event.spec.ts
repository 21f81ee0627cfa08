import { expect, test } from "vitest";
import { flawIn } from "./read-event.ts";

const envelope = { v: 1, run: "r", seq: 2, at: "2026-01-01T00:00:00.000Z", task: "a" };
const completed = (output: unknown) => flawIn([{ ...envelope, type: "task.completed", data: { output } }]);
const discarded = (inputTokens: unknown) =>
  flawIn([{ ...envelope, type: "model.discarded", data: { usage: { inputTokens, outputTokens: 1 } } }]);

test("an event is judged as it would be read back from JSON", () => {
  const circle: unknown[] = [];
  circle.push(circle);
  expect(completed({ list: [1, "two", null, { deep: { deeper: [true] } }] })).toBeUndefined();
  expect(completed(undefined)).toContain("would not be valid");
  expect(completed(() => {})).toContain("would not be valid");
  expect(completed({ id: 1n })).toContain("would not be JSON");
  expect(completed(circle)).toContain("would not be JSON");
  expect(discarded(1)).toBeUndefined();
  expect(discarded(Number.NaN)).toContain("would not be valid");
});
