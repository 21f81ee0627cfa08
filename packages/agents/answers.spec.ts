import { Task } from "@a2a-js/sdk";
import { expect, test } from "vitest";
import { outcomeOf } from "./a2a-answer.ts";
import { Updates } from "./acp/updates.ts";
import { tokensOf } from "./acp/usage.ts";

const counts = { inputTokens: 100, outputTokens: 50, thoughtTokens: 30, cachedReadTokens: 20 };

test.each([
  ["apart", 200, 120, 80],
  ["with reasoning in the output", 170, 120, 50],
  ["with the cache in the input", 180, 100, 80],
  ["with both within", 150, 100, 50],
])("tokens that are reported %s count once", (_, totalTokens, inputTokens, outputTokens) => {
  expect(tokensOf({ ...counts, totalTokens })).toEqual({ inputTokens, outputTokens, cachedInputTokens: 20 });
});

test.each([{}, "much", { ...counts, inputTokens: -5 }, { ...counts, outputTokens: 1e308 }])(
  "%j is no usage",
  (usage) => {
    expect(tokensOf(usage)).toBeUndefined();
  },
);

test("Gemini CLI's reasoning counts, though its total leaves that out", () => {
  expect(tokensOf({ ...counts, totalTokens: 150 }, "gemini-cli")).toMatchObject({ inputTokens: 100, outputTokens: 80 });
});

test("a very long message says how much of it is left out", () => {
  const updates = new Updates();
  for (const text of ["a".repeat(3_999_999), "😀", "end"])
    updates.take(
      { sessionUpdate: "agent_message_chunk", content: { type: "text", text } },
      { onProgress() {}, report() {} },
    );
  expect(updates.text.slice(3_999_998)).toBe("a\n[5 characters left out]");
});

function answer(state: string, made: object[], said: object[], wantsJson = false) {
  const status = { state: `TASK_STATE_${state}`, message: { role: "ROLE_AGENT", parts: said } };
  return outcomeOf(Task.fromJSON({ status, artifacts: [{ parts: made }] }), wantsJson);
}

test.each([
  [
    [{ raw: "JVBERi0=", filename: "a.pdf", mediaType: "application/pdf" }],
    "[The file a.pdf, which is not kept.]\n\nNo.",
  ],
  [[{ raw: btoa("a,b"), filename: "a.csv" }], "[The file a.csv:]\na,b\n\nNo."],
  [[{ url: "https://example.com/1", filename: "a.pdf" }], "[a.pdf](https://example.com/1)\n\nNo."],
  [[{ text: "12" }, { text: "50" }, { data: { cap: 0 } }], '1250\n\n{"cap":0}\n\nNo.'],
  [[{ text: "No." }], "No."],
])("an A2A answer has its artifact %j and its closing message", (made, text) => {
  expect(answer("COMPLETED", made, [{ text: "No." }])).toMatchObject({ text });
});

test("where JSON is wanted, the words around it are left aside", () => {
  expect(answer("COMPLETED", [{ data: { cap: 0 } }], [{ text: "Done." }], true)).toMatchObject({ text: '{"cap":0}' });
});

test("a question comes with its draft and its data", () => {
  const { calls } = answer("INPUT_REQUIRED", [{ text: "Draft." }], [{ text: "Which?" }, { data: { of: [1, 2] } }]);
  expect(JSON.parse(calls[0].arguments).question).toBe('Draft.\n\nWhich?\n\n{"of":[1,2]}');
});
