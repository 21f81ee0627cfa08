import { expect, test } from "vitest";
import { AnswerReader, answerRecords } from "./records.ts";

test.each([
  { status: "failed", output: "Refused.", notDone: true },
  { status: "failed", output: "502" },
  { status: "held", topic: "call", text: "refund needs approval.", terms: { groups: ["finance"], expires: "1d" } },
])("the outcome %j reaches the run's owner whole", (result) => {
  const answer = { run: "r1", task: "pay", key: "tool 7", worker: "w1", result: { type: "tool", result } };
  const [{ value }] = answerRecords(answer);
  expect(new AnswerReader().take({ value, headers: {} })).toMatchObject(answer);
});
