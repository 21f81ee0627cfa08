import { expect, test } from "vitest";
import { forkOf, step, story, teamOf, tool } from "../../story.fixture.ts";

const FRAUD = {
  roles: { worker: { instructions: "You look for fraud." } },
  tools: { flag: tool("once", { parameters: { type: "object", properties: { order: {} } } }) },
  plan: [
    step("look"),
    { id: "flag", tool: "flag", args: { order: { $from: "$input", path: "/order" } }, needs: ["look"] },
  ],
};
const SHOP = {
  roles: { worker: { instructions: "You serve customers." } },
  teams: { fraud: FRAUD },
  plan: [step("triage"), { id: "fraud", team: "fraud", task: "Check it.", input: { $from: "triage" } }],
};

function afterTriage(file: object = SHOP) {
  const run = story(file);
  run.says("triage", '{"order":17}');
  return run;
}

test("a child works with its own roles and tools, and what it does is its step's", () => {
  const run = afterTriage();
  expect(run.request("fraud.look").system).toContain("You look for fraud.");
  expect(run.prompt("fraud.look")).toMatch(/The request\..*Check it\..*"order":17/s);
  expect(run.child()).toMatchObject({ team: "fraud", parent: "r", status: "running" });
  run.says("fraud.look", "Odd.");
  run.toolsSucceed();
  const { output, tasks, effects, usage } = run.summary();
  expect([output, usage.modelCalls]).toEqual(["Done by fraud.flag.", 2]);
  expect(tasks).toMatchObject([{ id: "triage" }, { id: "fraud", run: "r.child-1", usage: { modelCalls: 1 } }]);
  expect(effects).toMatchObject([{ task: "fraud", tool: "flag", args: { order: 17 } }]);
  expect(run.child()).toMatchObject({ status: "completed", tasks: [{ id: "look" }, { id: "flag" }] });
  expect(run.child().effects).toMatchObject([{ task: "flag" }]);
});

test("feedback for the step reaches the agent behind the child's result, in the same child", () => {
  const run = afterTriage();
  run.says("fraud.look", "Odd.");
  run.toolsSucceed();
  run.order({ type: "rework", step: "fraud", feedback: "Look at the address." });
  expect(run.news("fraud.look")).toContain("Look at the address.");
  run.says("fraud.look", "Fine.");
  expect(run.summary().questions).toMatchObject([{ task: "fraud", mayRepeat: true }]);
  expect(run.summary().tasks[1]?.run).toBe("r.child-1");
});

test("new input has all of the child's work done anew, and that of its own child", () => {
  const inner = { roles: { worker: {} }, plan: [step("deep")] };
  const run = afterTriage({ ...SHOP, teams: { fraud: { plan: [{ id: "sub", team: "inner" }] }, inner } });
  run.says("fraud.sub.deep", "First.");
  expect(run.child("r.child-2")).toMatchObject({ team: "inner", parent: "r.child-1", output: "First." });
  run.order({ type: "rework", step: "triage", feedback: "Wrong order." });
  run.says("triage", '{"order":18}');
  expect(run.prompt("fraud.sub.deep")).not.toContain("First.");
  run.says("fraud.sub.deep", "Second.");
  expect(run.summary()).toMatchObject({ status: "completed", output: "Second." });
});

test("a child's step that is sent back leaves its others standing", () => {
  const run = afterTriage({ ...SHOP, teams: { fraud: { roles: { worker: {} }, plan: [step("a"), step("b")] } } });
  run.says("fraud.a", "A.");
  run.says("fraud.b", "B.");
  run.order({ type: "rework", step: "fraud.b", feedback: "Again." });
  expect(run.thinking()).toEqual(["fraud.b"]);
  run.says("fraud.b", "B2.");
  expect(run.summary().output).toBe("B2.");
});

test("a child's failure is its step's, and resume goes on where it stood", () => {
  const run = afterTriage();
  run.says("fraud.look", "Odd.");
  run.toolReturns("fraud.flag", { status: "failed", output: "Closed.", notDone: true });
  expect(run.summary().error).toMatchObject({ code: "tool_failed", message: expect.stringContaining("Closed.") });
  expect(run.child().status).toBe("failed");
  run.order({ type: "resume" });
  run.toolsSucceed();
  expect([run.summary().status, run.summary().usage.modelCalls]).toEqual(["completed", 2]);
});

test("a cancel reaches the child, and a fork has a child of its own", () => {
  const run = afterTriage();
  const fork = forkOf(run);
  run.order({ type: "cancel" });
  expect([run.child().status, run.thinking()]).toEqual(["cancelled", []]);
  fork.order({ type: "resume" });
  expect(fork.thinking()).toEqual(["fraud.look"]);
});

test("a child's waits are its step's, and it gets the data that its parent was sent", () => {
  const run = story({
    teams: { depot: { plan: [{ id: "back", wait: { for: "parcel" } }] } },
    plan: [{ id: "depot", team: "depot" }],
  });
  expect(run.summary()).toMatchObject({ status: "waiting", waits: [{ task: "depot", for: "parcel" }] });
  expect(run.child()).toMatchObject({ status: "waiting", waits: [{ task: "back" }] });
  run.order({ type: "send", name: "parcel", data: 7 });
  expect(run.summary().output).toBe(7);
});

test.each([
  ["the parent's", { limits: { tokens: 200 } }, {}, "limits.tokens is 200"],
  ["its own", {}, { limits: { tokens: 100 } }, 'limits.tokens of the team "fraud" is 100'],
])("%s budget binds a child", (_, ofParent, ofChild, message) => {
  const fraud = { roles: { worker: {} }, plan: [step("a"), step("b", { needs: ["a"] })], ...ofChild };
  const run = afterTriage({ ...SHOP, ...ofParent, teams: { fraud } });
  run.says("fraud.a", "A.");
  expect(run.summary().error).toMatchObject({ code: "budget_exceeded", message: expect.stringContaining(message) });
});

test("each item has a child, and limits.children counts the agents of them all", () => {
  const run = story({
    limits: { children: 2 },
    teams: { fraud: { roles: { worker: {} }, lead: "worker" } },
    plan: [{ id: "all", team: "fraud", each: ["x", "y", "z"] }],
  });
  expect(run.thinking()).toEqual(["all.1.worker", "all.2.worker"]);
  expect(run.prompt("all.2.worker")).toMatch(/team_input>\s*y/);
  for (const n of [1, 2, 3]) run.says(`all.${n}.worker`, `R${n}`);
  expect(run.summary().output).toEqual(["R1", "R2", "R3"]);
});

test("a changed child team holds for the steps that have not begun, and must keep those that have", () => {
  const run = afterTriage();
  const changed = (plan: object[]) => teamOf({ ...SHOP, teams: { fraud: { ...FRAUD, plan } } } as never);
  expect(() => run.order({ type: "resume", team: changed([step("other")]) })).toThrow(/lacks the step "fraud.look"/);
  run.order({ type: "resume", team: changed([step("look"), step("more", { needs: ["look"] })]) });
  run.says("fraud.look", "Odd.");
  run.says("fraud.more", "More.");
  expect([run.summary().output, run.called()]).toEqual(["More.", []]);
});

test("a lead cannot plan a team", () => {
  const run = story({ lead: "lead", roles: { lead: { delegates: ["lead"] } }, teams: { fraud: FRAUD } });
  run.calls("lead", ["plan", { steps: [{ id: "x", team: "fraud" }] }]);
  expect(run.news("lead")).toContain('cannot use the team "fraud"');
});

test("a child's own limits.children counts only its own steps", () => {
  const fraud = { roles: { worker: {} }, limits: { children: 1 }, plan: [step("a"), step("b")] };
  const run = story({ ...SHOP, teams: { fraud }, plan: [step("triage"), { id: "fraud", team: "fraud" }] });
  expect(run.thinking()).toEqual(["triage", "fraud.a"]);
  run.says("fraud.a", "A.");
  expect(run.thinking()).toEqual(["triage", "fraud.b"]);
});

test("feedback goes past a child's agent that was passed over", () => {
  const plan = [step("a"), step("b", { when: { $from: "a", equals: "odd" } })];
  const run = afterTriage({ ...SHOP, teams: { fraud: { roles: { worker: {} }, plan } } });
  run.says("fraud.a", "fine");
  run.order({ type: "rework", step: "fraud", feedback: "Look again." });
  expect(run.news("fraud.a")).toContain("Look again.");
});

test("a child's step takes the place in line that another leaves, while the parent's slot is taken", () => {
  const limits = { children: 1 };
  const roles = { worker: {} };
  const child = { roles, limits, plan: [step("first"), step("second", { needs: ["first"] })] };
  const run = story({
    roles,
    limits,
    teams: { child },
    plan: [{ id: "sub", team: "child" }, step("late", { needs: ["gate"] }), { id: "gate", wait: "1s" }],
  });
  run.waitsOut();
  run.says("sub.first", "One.");
  expect(run.statuses().late).toBe("running");
  run.order({ type: "rework", step: "sub.first", feedback: "Again." });
  expect(run.log.at(-1)).toMatchObject({ type: "task.queued", task: "sub.first" });
});

test("a child's work is withdrawn with what its step needs, though that step had already gone back", () => {
  const child = { roles: { worker: {} }, plan: [step("first"), step("second")] };
  // In this order, "near" is found stale last of all.
  const between = [step("near", { needs: ["far"] }), step("far", { needs: ["triage"] })];
  const plan = [step("triage"), ...between, { id: "fraud", team: "fraud", needs: ["near"] }];
  const run = afterTriage({ ...SHOP, teams: { fraud: child }, plan });
  for (const id of ["far", "near", "fraud.first", "fraud.second"]) run.says(id, "Done.");
  // So the step does not begin anew between the two.
  Object.assign(run.env, { startsNothing: true });
  run.order({ type: "rework", step: "fraud.second", feedback: "Again." });
  run.order({ type: "rework", step: "triage", feedback: "Again." });
  expect(run.all("task.invalidated").map(({ task }) => task)).toContain("fraud.first");
});

test("a child's agent that had yet to go on with its conversation begins anew when the child's input changes", () => {
  const run = afterTriage();
  run.model("fraud.look", { kind: "fatal", message: "It broke." });
  // So it is reopened, and has not started, when the input is withdrawn.
  Object.assign(run.env, { startsNothing: true });
  run.order({ type: "resume" });
  run.order({ type: "rework", step: "triage", feedback: "Again." });
  Object.assign(run.env, { startsNothing: false });
  run.when({ type: "wake" });
  run.says("triage", '{"order":18}');
  expect(run.request("fraud.look").messages).toHaveLength(1);
  expect(run.prompt("fraud.look")).toContain('"order":18');
});
