import { describe, expect, test } from "vitest";
import { Decider, forkRun } from "../index.ts";
import { step, story, tool } from "../story.fixture.ts";

const parameters = { type: "object", properties: { order: {}, note: {} } };
const refunds = (rest = {}, settings = {}) =>
  story({
    plan: [step("a")],
    roles: { worker: { tools: ["refund"], delegates: ["helper"] }, helper: { tools: ["refund"] } },
    tools: { refund: tool("idempotent", { parameters, ...settings }) },
    ...rest,
  });
type Story = ReturnType<typeof story>;
const keys = (run: Story) => run.all("tool.started").map(({ data }) => data.key);
const refund = (run: Story, task: string, args: unknown = { order: 17 }) => {
  run.calls(task, ["refund", args]);
  run.toolReturns(task);
};

describe("the key of an idempotent call", () => {
  test("stays through a timeout, a crash and a resume, however the arguments are written", () => {
    const run = refunds();
    run.calls("a", ["refund", { order: 17, note: "x" }]);
    run.crash();
    run.toolReturns("a", { status: "unknown", output: "Timed out." });
    run.calls("a", ["give_up", { reason: "No answer." }]);
    run.order({ type: "resume" });
    refund(run, "a", '{ "note":"x",  "order":17 }');
    expect(keys(run)).toEqual([keys(run)[0], keys(run)[0]]);
  });

  test("is new for other arguments, and for an equal call after a success", () => {
    const run = refunds();
    for (const order of [17, 18, 17]) refund(run, "a", { order });
    expect(new Set(keys(run)).size).toBe(3);
  });

  test("comes back in order after rework and after invalidation", () => {
    const run = refunds({ plan: [step("first"), step("a", { needs: ["first"] })] });
    run.says("first", "Done.");
    for (const reworked of ["a", "first", undefined]) {
      refund(run, "a");
      refund(run, "a");
      run.says("a", "Done.");
      if (reworked) run.order({ type: "rework", step: reworked, feedback: "Again." });
      if (reworked === "first") run.says("first", "Changed.");
    }
    const [one, two] = keys(run);
    expect(one).not.toBe(two);
    expect(keys(run)).toEqual([one, two, one, two, one, two]);
  });

  test("of a delegated child follows from its role, not its task id", () => {
    const run = refunds();
    for (let round = 0; round < 2; round++) {
      run.calls("a", ["delegate", { role: "helper", task: `Refund, round ${round}.` }]);
      const [child = ""] = run.thinking();
      refund(run, child);
      run.says(child, "Refunded.");
      run.says("a", "Done.");
      run.order({ type: "rework", step: "a", feedback: "Again." });
    }
    const [first, second] = run.all("tool.started");
    expect([first?.task === second?.task, first?.data.key]).toEqual([false, second?.data.key]);
  });

  test("is its parent's in a fork", () => {
    const run = refunds({ plan: [{ id: "a", tool: "refund", args: { order: 17 } }] });
    const env = { ...run.env, random: () => 0.1 };
    const at = (run.all("tool.started")[0]?.seq ?? 0) - 1;
    const fork = new Decider(forkRun(run.log, { from: "r", at, id: "f" }, env).events);
    expect(fork.settle(env)).toMatchObject([{ type: "tool.started", data: { key: keys(run)[0] } }]);
    expect(fork.state.context.nonce).not.toBe(run.all("run.started")[0]?.data.nonce);
  });

  test("that an earlier release made still holds for that intent", () => {
    const run = refunds();
    run.calls("a", ["refund", { order: 17 }]);
    Object.assign(run.all("tool.started")[0]?.data ?? {}, { key: "old-key" });
    run.crash();
    run.toolReturns("a", { status: "unknown", output: "Timed out." });
    refund(run, "a");
    expect(keys(run)).toEqual(["old-key", "old-key"]);
  });

  test("comes from the tool's template, and a call that lacks a part of it is not made", () => {
    const run = refunds({}, { key: "refund-{order}" });
    refund(run, "a", { order: 17, note: "x" });
    run.calls("a", ["refund", { note: "y" }]);
    expect(keys(run)).toEqual(["refund-17"]);
    expect(run.news("a")).toContain('made from "order", which the call lacks');
  });
});

describe("a once call that may have acted", () => {
  const payments = (rest = {}) => refunds({ tools: { refund: tool("once", { parameters }) }, ...rest });
  const delegate = (run: Story) => {
    run.calls("a", ["delegate", { role: "helper", task: "Refund." }]);
    return run.thinking()[0] ?? "";
  };

  test("is reported with its child's failure, and an equal one needs approval", () => {
    const run = payments();
    const first = delegate(run);
    refund(run, first, { order: 17, note: "x" });
    run.model(first, { kind: "fatal", message: "No credit." });
    expect(run.news("a")).toMatch(/had already made these calls.*\n- refund with .*17.* It succeeded/);
    const second = delegate(run);
    refund(run, second, { order: 18 });
    run.calls(second, ["refund", { note: "x", order: 17 }]);
    expect([keys(run).length, run.summary().questions[0]?.text]).toEqual([2, expect.stringContaining("earlier child")]);
  });

  test("needs approval in a new child after its parent's rework", () => {
    const run = payments();
    const first = delegate(run);
    refund(run, first);
    run.says(first, "Refunded.");
    run.says("a", "Done.");
    run.order({ type: "rework", step: "a", feedback: "Be politer." });
    run.calls(delegate(run), ["refund", { order: 17 }]);
    expect([keys(run).length, run.summary().status]).toEqual([1, "waiting"]);
  });

  test.each(["Ended by SIGKILL.", "Exit code 137.\nKilled"])("is not resumed unasked after %j", (output) => {
    const run = payments({ plan: [{ id: "a", tool: "refund" }] });
    run.toolReturns("a", { status: "failed", output });
    run.order({ type: "resume" });
    expect([keys(run).length, run.summary().status]).toEqual([1, "waiting"]);
  });
});

test("an agent is told that an idempotent call which timed out may have acted", () => {
  const run = refunds();
  run.calls("a", ["refund", { order: 17 }]);
  run.toolReturns("a", { status: "unknown", output: "Timed out." });
  expect(run.news("a")).toContain("may have taken effect. It is safe to repeat with exactly the same arguments.");
});

test("a fork that is cut right after another fork's start does not use an approval a second time", () => {
  const run = refunds({ plan: [{ id: "a", tool: "refund" }], tools: { refund: tool("once", { approval: true }) } });
  run.person({ approve: true });
  const at = run.all("person.replied")[0]?.seq ?? 0;
  const first = forkRun(run.log, { from: "r", at, id: "f" }, run.env).events;
  const second = new Decider(forkRun(first, { from: "f", at: at + 1, id: "g" }, run.env).events);
  expect(second.settle(run.env).map(({ type }) => type)).toEqual(["person.asked", "task.waiting"]);
});
