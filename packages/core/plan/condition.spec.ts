import { expect, test } from "vitest";
import { step, story, tool } from "../story.fixture.ts";
import { check, repo, running, works } from "../verdicts/verdicts.fixture.ts";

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

test.each([
  ["False\n", undefined, "skipped"],
  ["FALSE\r\n", undefined, "skipped"],
  ["No.", undefined, "skipped"],
  ["[1] FALSE\n", undefined, "skipped"],
  ["f\n", undefined, "skipped"],
  ["None\n", undefined, "skipped"],
  ["\ufefffalse", undefined, "skipped"],
  ["True\n", undefined, "running"],
  ["True\n", true, "running"],
  ["False\n", false, "running"],
  ["Falsely billed", undefined, "running"],
])("a command that prints %j, against %j, leaves the step %s", (output, equals, status) => {
  const plan = [{ id: "ask", tool: "ask" }, step("act", { when: { $from: "ask", equals } })];
  const run = story({ plan, roles: { worker: {} }, tools: { ask: tool("none") } });
  run.toolReturns("ask", { status: "ok", output });
  expect(run.statuses().act).toBe(status);
});

test("an amendment is refused if its only agent may be passed over, and fails the run if a list had no items to hear it", () => {
  const after = (rest: object) =>
    story({
      plan: [{ id: "ask", tool: "ask" }, step("act", rest)],
      roles: { worker: {} },
      tools: { ask: tool("none") },
    });
  const tell = { type: "tell", text: "In French." } as const;
  expect(() => after({ when: { $from: "ask" } }).order(tell)).toThrow(/may be passed over/);
  const run = after({ each: { $from: "ask" } });
  run.order(tell);
  run.toolReturns("ask", { status: "failed", output: "Not now." });
  run.order({ type: "resume" });
  run.toolReturns("ask", { status: "ok", output: "[]" });
  expect(run.summary()).toMatchObject({ status: "failed", output: [], error: { code: "unmet_requirements" } });
  run.order({ type: "resume" });
  expect(run.summary().status).toBe("completed");
});

test("a guarded step is not run past an amendment that nobody has heard", () => {
  const plan = [
    { id: "ask", tool: "ask" },
    step("act", { each: { $from: "ask" } }),
    { id: "pay", tool: "pay", needs: ["act"] },
  ];
  const run = story({ plan, roles: { worker: {} }, tools: { ask: tool("none"), pay: tool() } });
  run.order({ type: "tell", text: "Do not pay." });
  run.toolReturns("ask", { status: "ok", output: "[]" });
  expect(run.summary()).toMatchObject({ status: "failed", effects: [] });
  run.order({ type: "resume" });
  run.toolReturns("pay");
  expect(run.summary().status).toBe("completed");
});

test("nobody is left to approve a step that an unheard amendment has come to stop", () => {
  const plan = [{ id: "ask", tool: "ask" }, step("act", { each: { $from: "ask" } }), { id: "pay", tool: "pay" }];
  const tools = { ask: tool("none"), pay: tool("once", { approval: true }) };
  const run = story({ plan, roles: { worker: {} }, tools });
  run.order({ type: "tell", text: "Do not pay." });
  run.toolReturns("ask", { status: "ok", output: "[]" });
  expect(run.summary()).toMatchObject({ status: "failed", error: { code: "unmet_requirements" }, questions: [] });
});

test("$changed holds from a step's first change on, in whichever attempt that is", () => {
  const run = repo([step("code"), { ...check, when: { $changed: "code" } }]);
  run.says("code", "Nothing to do.");
  expect(run.statuses().test).toBe("skipped");
  run.order({ type: "rework", step: "code", feedback: "Do it." });
  works(run, "code", "a.js");
  run.toolReturns("test", { status: "failed", output: "not ok" });
  run.says("code", "I leave it so.");
  expect(running(run)).toEqual(["test"]);
});

test("$changed waits for its step, and counts that step's children but no other step", () => {
  const plan = [
    step("other"),
    step("code", { role: "lead", needs: ["other"] }),
    step("after", { when: { $changed: "code" } }),
  ];
  const run = repo(plan);
  works(run, "other", "a.js");
  run.says("code", "Nothing to do.");
  expect(run.statuses().after).toBe("skipped");
  run.order({ type: "rework", step: "code", feedback: "Do it." });
  run.calls("code", ["delegate", { role: "worker", task: "Do it." }]);
  works(run, run.thinking()[0], "b.js");
  run.says("code", "Done.");
  expect(run.thinking()).toEqual(["after"]);
});
