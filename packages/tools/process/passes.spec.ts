import { expect, test } from "vitest";
import { bench } from "../tools.fixture.ts";
import { withoutPassedTests } from "./passes.ts";

const LOG = "test_a.py::test_one PASSED\n".repeat(50);

test("tests that pass cost an agent a few lines, and what they print or fail with stays", async () => {
  const { call, write } = bench();
  const passing = `const { test } = require("node:test"); for (let i = 0; i < 200; i++) test("case " + i, () => {});`;
  write("a.test.js", `${passing} console.log("PRINTED");`);
  const { output } = await call("bash", { command: "node --test a.test.js" });
  expect(output).toMatch(/are left out.*PRINTED.*pass 200/s);
  expect(output.split("\n").length).toBeLessThan(15);
  expect((await call("bash", { command: "node --test a.test.js" }, { role: undefined })).output).toContain("case 150");
  write("a.test.js", `${passing} test("broken", () => { throw new Error("WHY"); });`);
  expect((await call("bash", { command: "node --test a.test.js" })).output).toMatch(/broken.*WHY/s);
});

test.each(["cd api && uv run pytest -v", "CI=1 pnpm -r test", "python3 -m pytest || true"])(
  "%s runs tests",
  (command) => {
    expect(withoutPassedTests(command, LOG)).not.toContain("test_one");
  },
);

test.each(["cat pytest.log", "grep -r PASSED test", "pytest -v | cat"])("%s keeps its output", (command) => {
  expect(withoutPassedTests(command, LOG)).toBe(LOG);
});
