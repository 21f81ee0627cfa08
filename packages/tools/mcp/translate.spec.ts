import { expect, test } from "vitest";
import { outcomeOfResult } from "./translate.ts";

const result = (texts, structuredContent) => ({
  content: texts.map((text) => ({ type: "text", text })),
  structuredContent,
});

test.each([
  [["Found 1."], { ids: [7] }, 'Found 1.\n{"ids":[7]}'],
  [["Found none."], { ids: [] }, 'Found none.\n{"ids":[]}'],
  [['{"b": 2, "a": 1}'], { a: 1, b: 2 }, { a: 1, b: 2 }],
  [[], { a: 1 }, { a: 1 }],
  [["plain"], { result: "plain" }, "plain"],
  [["a", "2"], { result: ["a", 2] }, "a\n2"],
  [['{"count":1}'], { ids: [7] }, '{"count":1}\n{"ids":[7]}'],
])("%j with %j gives an agent all of it, once", (texts, data, output) => {
  expect(outcomeOfResult(result(texts, data), false)).toEqual({ status: "ok", output });
});

test("a step's JSON text can still be pointed into, and an error keeps its data", () => {
  expect(outcomeOfResult(result(['{"count":1}'], { ids: [7] }), true).output).toBe('{"count":1}');
  expect(outcomeOfResult({ ...result(["No."], { code: 7 }), isError: true }, false).output).toBe('No.\n{"code":7}');
});
