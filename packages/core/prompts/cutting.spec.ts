import { describe, expect, test } from "vitest";
import { cutOutput } from "./cutting.ts";

const many = (count: number, line: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => line(n)).join("\n");
const cut = (text: string, hasFailed = true) => cutOutput(text, "call", 12_000, hasFailed);

describe("a long log", () => {
  // The tests that pass have "error" and "fail" in their names.
  test.each([
    ["TAP", "ok N - fails on error N", "not ok 7 - sums\n  ---\n  expected: 3\n  actual: NEEDLE"],
    ["Node's spec reporter", "  ✔ throws an error N (0.2ms)", "  ✖ sums (1ms)\n    AssertionError: NEEDLE"],
    ["Jest", "PASS tests/error-N.test.js", "FAIL tests/sum.test.js\n  ● sums\n\n    Expected: 3\n    Received: NEEDLE"],
    ["Mocha", "    ✓ reports failure N", "  1) sum\n       adds:\n     Error: NEEDLE\n      at sum.js:3"],
    [
      "pytest",
      "t.py::test_error[N] PASSED [ 5%]",
      "____ test_sum ____\n\n>   assert add(1, 2) == 3\nE   assert NEEDLE == 3",
    ],
    [
      "unittest",
      "test_error_N (t.T) ... ok",
      'ERROR: test_sum (t.T)\n-----\nTraceback (most recent call last):\n  File "t.py"\nKeyError: NEEDLE',
    ],
    [
      "Go",
      "--- PASS: TestErrorN (0.00s)",
      "=== RUN   TestSum\n    sum_test.go:9: got NEEDLE\n--- FAIL: TestSum (0.00s)",
    ],
    ["Cargo", "test errors::case_N ... ok", "thread 'sum' panicked at src/lib.rs:4:5:\n  left: NEEDLE\n right: 3"],
    ["tsc", "Building module N", "src/sum.ts(3,5): error TS2322: NEEDLE"],
    ["gcc", "cc -c file_N.c -Werror=format", "sum.c:3:5: error: NEEDLE undeclared"],
    [
      "Maven",
      "[INFO] Tests run: N, Failures: 0, Errors: 0",
      "[ERROR] sums  Time elapsed: 0 s <<< FAILURE!\nexpected: <3> but was: <NEEDLE>",
    ],
    ["a suite that logs errors", "12:00:N ERROR retrying request N", "not ok 7 - sums\n  actual: NEEDLE"],
    ["a script of one's own", "checked row N", "row 9 is wrong: a mismatch\nit holds NEEDLE"],
  ])("of %s keeps its start, its failure and its end", (_, passed, failure) => {
    const half = many(3000, (n) => passed.replaceAll("N", String(n)).replace(`I${n}FO`, "INFO"));
    for (const hasFailed of [true, false]) {
      const shown = cut(`THE-START\n${half}\n${failure}\n${half}\nTHE-SUMMARY`, hasFailed);
      expect(shown).toMatch(/^THE-START[\s\S]*NEEDLE[\s\S]*THE-SUMMARY\n\[Cut from/);
      expect(shown.length).toBeLessThan(12_500);
    }
  });

  test("with hundreds of failures has the details of the first, and the names of more", () => {
    const stack = (n: number) => many(20, (depth) => `    at frame${depth} (case-${n}.js)`);
    const shown = cut(`${"ok 1\n".repeat(500)}${many(500, (n) => `not ok ${n} - case\n${stack(n)}`)}`);
    expect(shown).toContain("at frame19 (case-0.js)");
    expect(shown).toContain("not ok 40 - case");
    expect(shown.length).toBeLessThan(12_500);
  });

  test("marks each gap with the offset at which it begins", () => {
    const text = `${many(3000, (n) => `ok ${n}`)}\nnot ok - sums\n${many(3000, (n) => `ok ${n}`)}`;
    const gaps = [...cut(text).matchAll(/\[(\d+) characters left out, from offset (\d+)\]\n/g)];
    const filled = gaps.reduce(
      (shown, [mark, length, from]) => shown.replace(mark, text.slice(Number(from), Number(from) + Number(length))),
      cut(text),
    );
    expect([gaps.length, filled.slice(0, text.length)]).toEqual([2, text]);
  });

  test("on one line is cut between whole characters", () => {
    const shown = cut("😀".repeat(20_001));
    expect(shown).not.toMatch(/\p{Surrogate}/u);
    expect(shown.length).toBeLessThan(12_500);
  });
});
