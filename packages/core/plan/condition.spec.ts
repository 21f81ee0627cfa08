import { expect, test } from "vitest";
import { step, story } from "../story.fixture.ts";

function found(flag: unknown, when = {}) {
  const warn = step("warn", { when: { $from: "find", path: "/flag", ...when } });
  const run = story({ roles: { worker: {} }, plan: [step("find"), warn, step("last", { needs: ["warn"] })] });
  run.says("find", JSON.stringify({ flag }));
  return run;
}

test.each([null, false, "", [], {}, undefined].map((flag) => [flag]))(
  "%j skips the step, and the run goes on",
  (flag) => {
    const run = found(flag);
    run.says("last", "Done.");
    expect(run.statuses().warn).toBe("skipped");
    expect(run.summary().status).toBe("completed");
  },
);

test.each([
  [0, {}, "warn"],
  ["yes", { equals: "yes" }, "warn"],
  ["yes", { equals: true }, "last"],
  [false, { equals: false }, "warn"],
])("after %j, with %j, %s is next", (flag, when, next) => {
  expect(found(flag, when).thinking()).toEqual([next]);
});

test("it is decided again after rework", () => {
  const run = found(false);
  run.says("last", "Done.");
  run.order({ type: "rework", step: "find", feedback: "Look again." });
  run.says("find", '{"flag":true}');
  expect(run.thinking()).toEqual(["warn"]);
});
