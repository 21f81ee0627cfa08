import { expect, test } from "vitest";
import { commitSubject } from "./commit-subject.ts";

test.each([
  ["Done.", undefined],
  ["All 41 tests pass. The task is complete.", undefined],
  ["Done: I've added a `--dry-run` flag to **deploy**. It prints the plan.", "Added a --dry-run flag to deploy"],
  [
    "## Summary of changes\n\n- `parseArgs` now takes\n  negative numbers\n- Tests",
    "parseArgs now takes negative numbers",
  ],
  ["# Fix the date parser\nIt read months as days.", "Fix the date parser"],
  [
    "```js\nconst a = b + c;\n```\nI made the following changes:\n1. Renamed sum.js to add.js",
    "Renamed sum.js to add.js",
  ],
  [
    `Moved ${"the very long thing ".repeat(20)}`,
    "Moved the very long thing the very long thing the very long thing the…",
  ],
  ["日付の解析を修正しました。テストも追加。", "日付の解析を修正しました"],
  [{ files: ["a.ts"], summary: "Handle an empty cart." }, "Handle an empty cart"],
  ['{"title": "Handle an empty cart"}', "Handle an empty cart"],
  [{ passed: true, count: 3 }, undefined],
  [["a", "b"], undefined],
])("the result %j gives the subject %j", (output, subject) => {
  expect(commitSubject(output)).toBe(subject);
});
