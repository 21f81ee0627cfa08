import { describe, expect, test } from "vitest";
import { step, story, teamOf, tool } from "../story.fixture.ts";

const parameters = { type: "object", properties: { order: {}, note: {} } };
const file = (rest = {}, settings = {}) => ({
  plan: [step("a")],
  roles: { worker: { tools: ["refund"], delegates: ["helper"] }, helper: { tools: ["refund"] } },
  tools: { refund: tool("idempotent", { parameters, network: true, ...settings }) },
  ...rest,
});
const refunds = (rest = {}, settings = {}) => story(file(rest, settings));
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

  test("stays when the template changes, whether its call failed or stands", () => {
    const run = refunds({}, { key: "refund-{order}" });
    refund(run, "a", { order: 16 });
    run.calls("a", ["refund", { order: 17 }]);
    run.toolReturns("a", { status: "failed", output: "502" });
    run.order({ type: "resume", team: teamOf(file({}, { key: "shop-{order}" })) });
    for (const order of [17, 16, 18]) refund(run, "a", { order });
    expect(keys(run)).toEqual(["refund-16", "refund-17", "refund-17", "refund-16", "shop-18"]);
  });

  test("stays when the template is removed", () => {
    const run = refunds({}, { key: "refund-{order}" });
    refund(run, "a");
    run.order({ type: "resume", team: teamOf(file()) });
    refund(run, "a");
    expect(keys(run)).toEqual(["refund-17", "refund-17"]);
  });

  test("follows a mended template if the service had refused the call", () => {
    const run = refunds({}, { key: "refund {order}" });
    run.calls("a", ["refund", { order: 17 }]);
    run.toolReturns("a", { status: "failed", output: "No spaces.", notDone: true });
    run.order({ type: "resume", team: teamOf(file({}, { key: "refund-{order}" })) });
    refund(run, "a");
    expect(keys(run)).toEqual(["refund 17", "refund-17"]);
  });

  test("stays when its item is reworded in a field that the call does not use", () => {
    const pay = { id: "pay", tool: "refund", each: { $from: "a" }, args: { order: { $item: "/order" } } };
    const run = refunds({ plan: [step("a"), pay] });
    for (const why of ["Broken.", "It came broken."]) {
      run.says("a", JSON.stringify([17, 18].map((order) => ({ order, why }))));
      while (run.summary().status === "running")
        run.toolReturns(run.effects().find(({ kind }) => kind === "tool")?.task ?? "");
      expect(run.summary().status).toBe("completed");
      run.order({ type: "rework", step: "a", feedback: "Again." });
    }
    expect(keys(run).map((key) => keys(run).indexOf(key))).toEqual([0, 1, 0, 1]);
  });

  test("is not shared by two children at work, even once one of them is in doubt", () => {
    const run = refunds({
      roles: { worker: { delegates: ["helper"] }, helper: { tools: ["refund"], workspace: "shared" } },
    });
    run.calls("a", ...Array(3).fill(["delegate", { role: "helper", task: "Refund a seat." }]));
    const [left = "", middle = "", right = ""] = run.thinking();
    for (const child of [left, middle]) run.calls(child, ["refund", { order: 17 }]);
    run.toolReturns(left, { status: "unknown", output: "Timed out." });
    run.calls(right, ["refund", { order: 17 }]);
    run.person({ approve: true });
    expect(new Set(keys(run)).size).toBe(3);
  });

  test("that is used again with other arguments is pointed out to the agent", () => {
    const run = refunds({}, { key: "refund-{order}" });
    refund(run, "a", { order: 17, note: "x" });
    expect(run.news("a")).toBe("Done.");
    refund(run, "a", { order: 17, note: "y" });
    expect(run.news("a")).toContain('key of an earlier one with other arguments: {"order":17,"note":"x"}');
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

test("a further equal call gets a key of its own, though a child was sent back while the first was under way", () => {
  const run = refunds();
  run.calls("a", ["delegate", { role: "helper", task: "Refund." }]);
  run.says("helper", "I cannot tell.");
  run.calls("a", ["refund", { order: 17 }], ["refund", { order: 17 }]);
  run.order({ type: "rework", step: "helper", feedback: "Again." });
  run.toolReturns("a");
  run.person({ approve: true });
  expect(new Set(run.all("tool.started").map(({ data }) => data.key)).size).toBe(2);
});
