import { expect, test } from "vitest";
import { differenceOf } from "./new-failures.ts";

test.each([
  ["not ok 3 - old\n# tests 5\n# pass 4", "ok 3 - added\nnot ok 4 - old\n# tests 6\n# pass 5"],
  ["--- FAIL: TestOld (0.01s)\n  a_test.go:12: no", "--- FAIL: TestOld (0.20s)\n  a_test.go:31: no"],
  ["==== 1 failed, 9 passed in 0.3s ====", "=== 1 failed, 10 passed in 0.5s ==="],
  ["Tests  1 failed | 4 passed (5)", "Tests  1 failed | 5 passed (6)"],
  ["collected 2 items\nt.py .F [ 50%]", "collected 3 items\nt.py ..F [ 66%]"],
])("times, places and tests that pass are nothing new: %s", (before, now) => {
  expect(differenceOf(before, now).adds).toBe("nothing");
});

test.each([
  ["FAILED t.py::test_n[1]", "FAILED t.py::test_n[2]", "FAILED t.py::test_n[2]"],
  ["not ok 1 - a", "not ok 1 - a\nnot ok 2 - a", "not ok 2 - a"],
  ["1 failed, 9 passed", "2 failed, 8 passed", "2 failed, 8 passed"],
])("a failure in another's place, or one more, is new: %s", (before, now, line) => {
  expect(differenceOf(before, now)).toEqual({ adds: "failures", text: `New since the run began:\n${line}` });
});

test("a compiler's error is not taken for the failure that it hides", () => {
  const end = "FAIL\tpkg [build failed]";
  expect(differenceOf(`./a_test.go:9:3: redundant newline\n${end}`, `./a.go:4:1: undefined: x\n${end}`)).toEqual({
    adds: "lines",
    text: expect.stringMatching(/may be a failure:\n.*undefined: x$/),
  });
});
