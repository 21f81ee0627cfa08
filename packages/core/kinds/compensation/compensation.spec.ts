import { expect, test } from "vitest";
import { forkOf, step, story, tool } from "../../story.fixture.ts";

const taking = (...names: string[]) => ({
  parameters: { type: "object", properties: Object.fromEntries(names.map((name) => [name, {}])) },
});
const tools = {
  hold: tool("idempotent", { network: true, key: "hold-{sku}", ...taking("sku") }),
  label: tool("once", taking("to")),
  look: tool("none"),
  release: tool("once", taking("args", "result")),
  cancel_label: tool("once", taking("args", "result")),
};
const HOLD = { id: "hold", tool: "hold", args: { sku: "vase" }, compensate: "release" };
const LABEL = { id: "label", tool: "label", compensate: "cancel_label" };
const SAGA = { tools, plan: [HOLD, { ...LABEL, needs: ["hold"] }, { id: "look", tool: "look", needs: ["label"] }] };
const FAILED = { status: "failed", output: "No." } as const;

type Story = ReturnType<typeof story>;
const calling = (run: Story) => run.effects().find(({ kind }) => kind === "tool")?.task ?? "nobody";
const keysOf = (run: Story, name: string) =>
  run.summary().effects.flatMap(({ tool, key }) => (tool === name ? key : []));

function failing(file: object = SAGA, prefix = "") {
  const run = story(file);
  for (const id of ["hold", "label"]) run.toolReturns(prefix + id, { status: "ok", output: { id, $from: "x" } });
  run.toolReturns(`${prefix}look`, FAILED);
  return run;
}

test.each([
  ["its own", SAGA, ""],
  ["a child team's", { teams: { saga: SAGA }, plan: [{ id: "sub", team: "saga" }] }, "sub."],
])("a run that fails takes %s calls back, newest first, and resume makes them under new keys", (_, file, prefix) => {
  const run = failing(file, prefix);
  expect(run.summary().status).toBe("running");
  run.toolsSucceed();
  expect(run.called().slice(3)).toEqual(["cancel_label", "release"]);
  expect(run.summary()).toMatchObject({ status: "failed", error: { code: "tool_failed" } });
  expect(run.summary().effects.at(-1)?.args).toEqual({ args: { sku: "vase" }, result: { id: "hold", $from: "x" } });
  run.order({ type: "resume" });
  run.toolsSucceed();
  expect(run.called().slice(5)).toEqual(["hold", "label", "look"]);
  expect([run.summary().status, keysOf(run, "hold")]).toEqual(["completed", ["hold-vase", "hold-vase-2"]]);
});

test("a compensation that fails is put to a person, who can have it tried again", () => {
  const run = failing();
  run.toolReturns(calling(run), FAILED);
  expect(run.summary()).toMatchObject({ status: "waiting", questions: [{ task: "label", topic: "compensation" }] });
  expect(() => run.order({ type: "rework", step: "hold", feedback: "x" })).toThrow(/taking its calls back/);
  run.person({ approve: true });
  run.toolsSucceed();
  expect(run.called().slice(3)).toEqual(["cancel_label", "cancel_label", "release"]);
});

test("one that a crash put in doubt is not made again unasked, and a denial leaves its call open", () => {
  const run = failing();
  run.crash();
  run.person({ approve: false });
  run.toolsSucceed();
  expect([run.summary().status, run.called().slice(3)]).toEqual(["failed", ["cancel_label", "release"]]);
  run.order({ type: "resume" });
  run.toolsSucceed();
  expect(run.summary().questions).toMatchObject([{ task: "label", tool: "label", mayRepeat: true }]);
});

test("a call whose outcome is unknown is asked about, and one that did nothing is not", () => {
  const unknown = story({ tools, plan: [LABEL] });
  unknown.toolReturns("label", FAILED);
  expect(unknown.summary().questions[0]?.text).toContain("Nobody knows");
  const notDone = story({ tools, plan: [LABEL] });
  notDone.toolReturns("label", { ...FAILED, notDone: true });
  expect([notDone.summary().status, notDone.called()]).toEqual(["failed", ["label"]]);
});

test("nothing else moves while a run is failing, though a wait's time comes", () => {
  const run = story({
    tools,
    limits: { tokens: 100 },
    roles: { worker: {} },
    plan: [LABEL, step("a"), step("b", { needs: ["a"] }), { id: "pause", wait: "1h" }, { ...HOLD, needs: ["pause"] }],
  });
  run.toolsSucceed();
  run.says("a", "A.");
  run.env.nowMs = 2 * 3_600_000;
  run.order({ type: "expire" });
  run.toolsSucceed();
  expect([run.summary().error?.code, run.called()]).toEqual(["budget_exceeded", ["label", "cancel_label"]]);
});

const REVIEWED = {
  tools,
  roles: { worker: {} },
  plan: [
    step("triage"),
    { ...HOLD, needs: ["triage"] },
    { ...LABEL, needs: ["hold"], when: { $from: "triage", equals: "yes" } },
    step("close", { needs: ["label"] }),
  ],
};

test.each([
  ["runs again", "yes", ["hold", "label"]],
  ["is now passed over", "no", ["hold"]],
])("a stale step that %s is taken back first, and nobody is asked", (_, answer, again) => {
  const run = story(REVIEWED);
  run.says("triage", "yes");
  run.toolsSucceed();
  run.order({ type: "rework", step: "triage", feedback: "Think again." });
  run.says("triage", answer);
  run.toolsSucceed();
  expect([run.called().slice(2), run.all("person.asked")]).toEqual([["cancel_label", "release", ...again], []]);
});

test("once a run has completed, a later failure takes nothing back", () => {
  const run = story(REVIEWED);
  run.says("triage", "yes");
  run.toolsSucceed();
  run.says("close", "Closed.");
  run.order({ type: "rework", step: "close", feedback: "Again." });
  run.calls("close", ["give_up", { reason: "No." }]);
  expect([run.summary().status, run.called()]).toEqual(["failed", ["hold", "label"]]);
});

test("only the item that left a list is taken back", () => {
  const run = story({
    tools,
    roles: { worker: {} },
    plan: [step("list"), { ...LABEL, each: { $from: "list" }, args: { to: { $item: "" } } }],
  });
  run.says("list", '["a","b"]');
  run.toolsSucceed();
  run.order({ type: "rework", step: "list", feedback: "Not b." });
  run.says("list", '["a","c"]');
  run.toolsSucceed();
  expect(run.summary().effects.slice(2)).toMatchObject([{ args: { args: { to: "b" } } }, { args: { to: "c" } }]);
  expect(run.summary().status).toBe("completed");
});

const LED = { tools, lead: "lead", roles: { lead: { delegates: ["lead"], tools: ["label", "cancel_label"] } } };

test("a lead that is sent back keeps its step's effect, until it plans that step again", () => {
  const run = story(LED);
  run.calls("lead", ["plan", { steps: [LABEL] }]);
  run.toolsSucceed();
  run.says("lead", "Done.");
  run.order({ type: "rework", step: "lead", feedback: "Another address." });
  expect(run.called()).toEqual(["label"]);
  run.calls("lead", ["plan", { steps: [{ ...LABEL, args: { to: "home" } }] }]);
  run.toolsSucceed();
  expect([run.called(), run.all("person.asked")]).toEqual([["label", "cancel_label", "label"], []]);
});

test("a lead's plan is refused if its compensation could never be called", () => {
  const run = story(LED);
  run.calls("lead", ["plan", { steps: [{ ...LABEL, compensate: "label" }] }]);
  expect([run.called(), run.news("lead")]).toEqual([[], expect.stringContaining("its parameters are to")]);
});

test("a lead that failed hears of its step's new result after a resume", () => {
  const run = story(LED);
  run.calls("lead", ["plan", { steps: [LABEL] }]);
  run.toolsSucceed();
  run.calls("lead", ["give_up", { reason: "No." }]);
  run.toolsSucceed();
  run.order({ type: "resume" });
  run.toolsSucceed();
  expect(run.called()).toEqual(["label", "cancel_label", "label"]);
  expect(run.news("lead")).toContain("Done by label.");
});

test.each([
  ["once", { effect: "once" }],
  ["idempotent", { effect: "idempotent", network: true }],
  ["repeatable", { effect: "idempotent", repeatable: true }],
])("a fork asks before a tool that is %s takes back what it inherited, wherever it was cut", (_, how) => {
  const plan = [LABEL, { id: "pause", wait: "1d", needs: ["label"] }];
  const parent = story({ tools: { ...tools, cancel_label: { ...tools.cancel_label, ...how } }, plan });
  parent.toolsSucceed();
  const from = parent.log.length;
  parent.order({ type: "cancel" });
  for (let at = from; at <= parent.log.length; at++) {
    const fork = forkOf(parent, at);
    expect(fork.summary().questions).toEqual([]);
    fork.order({ type: at === from ? "cancel" : "resume" });
    expect([at, calling(fork), fork.summary().status]).toEqual([at, "nobody", "waiting"]);
    fork.person({ approve: true });
    fork.toolsSucceed();
    expect([at, fork.summary().status]).toEqual([at, "cancelled"]);
  }
});

test("a compensation that succeeded is not made again because its files could not be handed in", () => {
  const run = failing();
  run.brokenLandings.set(calling(run), "The disk is full.");
  run.toolsSucceed();
  expect([run.summary().status, run.called().slice(3)]).toEqual(["failed", ["cancel_label", "release"]]);
  expect(run.summary().tasks[1]).toMatchObject({ id: "label", compensated: true });
});

test("a step whose compensation may have acted runs again only with leave, and under a new key", () => {
  const run = failing();
  run.toolReturns(calling(run));
  run.toolReturns(calling(run), FAILED);
  run.person({ approve: false });
  run.order({ type: "resume" });
  expect(run.summary().questions).toMatchObject([{ task: "hold", mayRepeat: true }]);
  run.person({ approve: true });
  expect(keysOf(run, "hold")).toEqual(["hold-vase", "hold-vase-2"]);
});

test("calls under one key are taken back once, and all their steps run anew", () => {
  const run = story({ tools, plan: [HOLD, { ...HOLD, id: "twin" }, { id: "look", tool: "look", needs: ["twin"] }] });
  for (const id of ["hold", "twin"]) run.toolReturns(id);
  run.toolReturns("look", FAILED);
  run.toolsSucceed();
  run.order({ type: "resume" });
  run.toolsSucceed();
  expect(run.called()).toEqual(["hold", "hold", "look", "release", "hold", "hold", "look"]);
  expect(keysOf(run, "hold")).toEqual(["hold-vase", "hold-vase", "hold-vase-2", "hold-vase-2"]);
});

test.each([
  ["before", "tool.requested"],
  ["after", "task.completed"],
] as const)("a fork that is cut %s a call which its parent took back makes that under a new key", (_, type) => {
  const parent = failing();
  parent.toolsSucceed();
  const fork = forkOf(parent, parent.all(type)[0]?.seq);
  fork.order({ type: "resume" });
  if (type === "task.completed") {
    expect(fork.summary().questions[0]?.text).toContain("taking it back already");
    fork.person({ approve: false });
  }
  fork.person({ approve: true });
  expect(keysOf(fork, "hold").at(-1)).toBe("hold-vase-2");
});

const BOOKED = {
  tools,
  roles: { worker: {} },
  result: "desk",
  plan: [step("desk"), { ...LABEL, needs: ["desk"] }, { id: "parcel", wait: { for: "parcel" }, needs: ["label"] }],
};

function booked(more = {}) {
  const run = story({ ...BOOKED, ...more });
  run.says("desk", "Booked.");
  run.toolsSucceed();
  return run;
}

test.each([
  ["its model fails", {}],
  ["the budget is spent", { limits: { tokens: 100 } }],
])("a question that gets no reply since %s takes nothing back", (_, more) => {
  const run = booked(more);
  run.order({ type: "say", text: "Where is my refund?" });
  if (run.thinking().length > 0) run.model("desk", { kind: "fatal", message: "Down." });
  expect([run.summary().status, run.summary().messages?.[1]?.text]).toEqual([
    "waiting",
    expect.stringMatching(/No reply/),
  ]);
  run.order({ type: "send", name: "parcel", data: true });
  expect([run.summary().status, run.statuses().desk, run.called()]).toEqual(["completed", "completed", ["label"]]);
});

test("a message does not have a cancelled run make its calls again", () => {
  const run = booked();
  run.order({ type: "cancel" });
  run.toolsSucceed();
  expect(() => run.order({ type: "say", text: "Why?" })).toThrow(/taken its calls back/);
});

test("a resume with no more budget does not make the calls again", () => {
  const run = booked({
    limits: { tokens: 100 },
    plan: [...BOOKED.plan.slice(0, 2), step("more", { needs: ["label"] })],
  });
  expect(() => run.order({ type: "resume" })).toThrow(/want of budget/);
});

test("a compensation that keeps killing its service is put to a person", () => {
  const run = booked({ tools: { ...tools, cancel_label: { ...tools.cancel_label, effect: "idempotent" } } });
  run.env.isService = true;
  run.order({ type: "cancel" });
  for (let crashes = 0; crashes < 5; crashes++) run.crash();
  expect(run.summary()).toMatchObject({ status: "waiting", questions: [{ topic: "compensation" }] });
});

test("a call that a person kept for a resume is taken back when the run is cancelled later", () => {
  const approved = { ...tools, cancel_label: { ...tools.cancel_label, approval: true } };
  const run = story({ tools: approved, plan: [LABEL, { id: "look", tool: "look", needs: ["label"] }] });
  run.toolReturns("label");
  run.toolReturns("look", FAILED);
  expect(run.summary().questions[0]?.text).toContain("It takes back this call");
  run.person({ approve: false });
  expect(run.summary().effects).toMatchObject([{ uncompensated: "declined" }]);
  run.order({ type: "resume" });
  run.order({ type: "cancel" });
  expect(run.summary().questions).toMatchObject([{ tool: "cancel_label" }]);
});

test("two teams' different tools of one name and key are each taken back", () => {
  const child = { tools: { ...tools, hold: { ...tools.hold, command: ["other"] } }, plan: [HOLD] };
  const plan = [HOLD, { id: "sub", team: "child", needs: ["hold"] }, { id: "pause", wait: "1d", needs: ["sub"] }];
  const run = story({ tools, teams: { child }, plan });
  run.toolsSucceed();
  run.order({ type: "cancel" });
  run.toolsSucceed();
  expect(run.called()).toEqual(["hold", "hold", "release", "release"]);
});

test("a call that its lead may have taken back itself is put to a person", () => {
  const run = story(LED);
  run.calls("lead", ["plan", { steps: [LABEL, { id: "b", role: "lead", task: "Go.", needs: ["label"] }] }]);
  run.toolsSucceed();
  run.calls("b", ["give_up", { reason: "No." }]);
  expect(run.news("lead")).toContain("Do not undo them yourself");
  run.calls("lead", ["cancel_label", { args: {}, result: "x" }]);
  run.toolsSucceed();
  run.calls("lead", ["give_up", { reason: "No." }]);
  expect(run.summary().questions[0]?.text).toContain("may have taken it back already");
});

test("a lead that is sent back is told how to replace a call, and then what no longer holds", () => {
  const run = story(LED);
  run.calls("lead", ["plan", { steps: [LABEL] }]);
  run.toolsSucceed();
  run.says("lead", "Done.");
  run.order({ type: "rework", step: "lead", feedback: "Another address." });
  expect(run.news("lead")).toContain('To replace the call of "label"');
  run.calls("lead", ["plan", { steps: [{ ...LABEL, args: { to: "home" } }] }]);
  run.toolsSucceed();
  expect(run.news("lead")).toMatch(/no longer hold.*It has been taken back/s);
});

test("a call that a person kept is due again after a resume, though the child that made it had failed", () => {
  const run = story(LED);
  run.calls("lead", ["plan", { steps: [LABEL] }]);
  run.toolReturns("label", FAILED);
  run.calls("lead", ["give_up", { reason: "No." }]);
  run.person({ approve: false });
  run.order({ type: "resume" });
  run.order({ type: "cancel" });
  expect(run.summary().questions).toMatchObject([{ topic: "compensation" }]);
});

test("a stale call that a person kept is not asked about again after a resume", () => {
  const run = booked({ tools: { ...tools, cancel_label: { ...tools.cancel_label, approval: true } } });
  run.order({ type: "rework", step: "desk", feedback: "Again." });
  run.person({ approve: false });
  run.calls("desk", ["give_up", { reason: "No." }]);
  run.order({ type: "resume" });
  run.order({ type: "cancel" });
  expect(run.summary()).toMatchObject({ status: "cancelled", effects: [{ uncompensated: "declined" }] });
});

test("a fork of a completed run, whose call has since been taken back, does not go on from that call", () => {
  const parent = story(REVIEWED);
  parent.says("triage", "yes");
  parent.toolsSucceed();
  parent.says("close", "Closed.");
  const at = parent.log.length;
  parent.order({ type: "rework", step: "triage", feedback: "Think again." });
  parent.toolsSucceed();
  const fork = forkOf(parent, at);
  fork.order({ type: "rework", step: "close", feedback: "Again." });
  expect([fork.thinking(), fork.summary().questions]).toMatchObject([[], [{ topic: "compensation" }]]);
});
