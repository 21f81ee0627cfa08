import { expect, test } from "vitest";
import { Decider, entryOf } from "../../index.ts";
import { forkOf, step, story, teamOf, tool, types } from "../../story.fixture.ts";

const DAY_MS = 86_400_000;
const at = (days: number) => new Date(days * DAY_MS).toISOString();
const RETURN = {
  tools: { mail: tool() },
  plan: [
    { id: "soon", wait: { for: "parcel", timeout: "3d" } },
    { id: "remind", tool: "mail", when: { $from: "soon", equals: null } },
    { id: "parcel", wait: { for: "parcel", timeout: "11d" }, needs: ["soon"] },
  ],
};
const parcel = (data: unknown = { grams: 420 }) => ({ type: "send", name: "parcel", data }) as never;

test("a wait counts from when it began, and neither a crash nor a resume begins it anew", () => {
  const run = story({ plan: [{ id: "pause", wait: "3d" }] });
  run.env.nowMs = DAY_MS;
  run.crash();
  run.order({ type: "resume" });
  expect(run.summary()).toMatchObject({ status: "waiting", waits: [{ task: "pause", until: at(3) }] });
  run.waitsOut();
  expect([run.env.nowMs, run.summary().status, run.summary().output]).toEqual([3 * DAY_MS, "completed", null]);
});

test("data that comes in time is every wait's result", () => {
  const run = story(RETURN);
  run.order(parcel());
  expect([run.summary().output, run.called()]).toEqual([{ grams: 420 }, []]);
});

test.each([
  ["before", 2, []],
  ["after", 4, ["mail"]],
])("data that was accepted %s the timeout counts from then, though it is processed later", (_, day, called) => {
  const run = story(RETURN);
  Object.assign(run.env, { nowMs: 5 * DAY_MS, acceptedMs: day * DAY_MS });
  run.order(parcel());
  Object.assign(run.env, { acceptedMs: undefined });
  run.when({ type: "wake" });
  run.toolsSucceed();
  expect([run.summary().output, run.called()]).toEqual([{ grams: 420 }, called]);
});

test("a wait stays open while data may still be on its way", () => {
  const run = story(RETURN);
  Object.assign(run.env, { nowMs: 5 * DAY_MS, heardUntilMs: () => 2 * DAY_MS });
  expect(run.when({ type: "wake" })).toEqual([]);
});

test("the same data again does nothing, and other data, another name and an ended run are refused", () => {
  const run = story({ plan: [...RETURN.plan, { id: "last", wait: "1h", needs: ["parcel"] }], tools: RETURN.tools });
  run.order(parcel({ a: 1, b: 2 }));
  expect(run.order(parcel({ b: 2, a: 1 }))).toEqual([]);
  expect(() => run.order(parcel(7))).toThrow(/was sent other data/);
  expect(() => run.order({ type: "send", name: "pracel", data: true })).toThrow(/Did you mean "parcel"/);
  run.waitsOut();
  expect(() => run.order(parcel({ a: 1, b: 2 }))).toThrow(/has ended/);
});

test("data that was accepted is kept, though a change of team has since taken its wait away", () => {
  const plan = (name: string) => [
    { id: "pause", wait: "1h" },
    { id: "last", wait: { for: name }, needs: ["pause"] },
  ];
  const run = story({ plan: plan("parcel") });
  run.order({ type: "resume", team: teamOf({ plan: plan("letter") } as object) });
  expect(() => run.order(parcel())).toThrow(/No step/);
  Object.assign(run.env, { acceptedMs: 0 });
  expect(() => run.order({ type: "send", name: "pracel", data: true })).toThrow(/No step/);
  expect(types(run.order(parcel()))).toEqual(["run.sent"]);
});

test("a wait does not end on a result that was withdrawn just before a fork's cut", () => {
  const run = story({ roles: { worker: {} }, plan: [step("triage"), { id: "pause", wait: "3d", needs: ["triage"] }] });
  run.says("triage", "One.");
  run.order({ type: "rework", step: "triage", feedback: "Again." });
  const fork = forkOf(run, run.all("task.sent_back")[0]?.seq);
  fork.env.nowMs = 4 * DAY_MS;
  expect(types(fork.order({ type: "resume" }))).not.toContain("task.completed pause");
});

test("data is kept through rework", () => {
  const run = story({
    roles: { worker: {} },
    plan: [step("triage"), { id: "parcel", wait: { for: "parcel" }, needs: ["triage"] }],
  });
  run.order(parcel());
  run.says("triage", "One.");
  run.order({ type: "rework", step: "triage", feedback: "Again." });
  run.says("triage", "Two.");
  expect(run.summary()).toMatchObject({ status: "completed", output: { grams: 420 } });
});

test("the items of a list wait side by side, past limits.children", () => {
  const run = story({ limits: { children: 1 }, plan: [{ id: "each", wait: { for: "parcel" }, each: [1, 2, 3] }] });
  expect(run.summary().waits.map(({ task }) => task)).toEqual(["each.1", "each.2", "each.3"]);
  run.order(parcel(true));
  expect(run.summary().output).toEqual([true, true, true]);
});

test("a lead can plan a wait, and hears its data", () => {
  const run = story({ lead: "lead", roles: { lead: { delegates: ["lead"] } } });
  run.calls("lead", ["plan", { steps: [{ id: "back", wait: { for: "parcel", timeout: "14d" } }] }]);
  expect(run.summary()).toMatchObject({ status: "waiting", waits: [{ task: "back", for: "parcel", until: at(14) }] });
  run.order(parcel());
  expect(run.news("lead")).toContain("420");
});

test("a fork keeps the time of a wait, and data does not set it going", () => {
  const fork = forkOf(story(RETURN));
  expect(fork.summary().waits).toEqual([]);
  expect(types(fork.order(parcel()))).toEqual(["run.sent"]);
  fork.order({ type: "resume" });
  expect(fork.summary().output).toEqual({ grams: 420 });
});

test.each([
  ["its own", RETURN, "remind"],
  ["a child team's", { teams: { depot: RETURN }, plan: [{ id: "sub", team: "depot" }] }, "sub.remind"],
])("a run fails at once if a step of %s does beside a wait, which resume does not begin anew", (_, file, remind) => {
  const run = story(file);
  run.waitsOut();
  run.toolReturns(remind, { status: "failed", output: "No mail today.", notDone: true });
  expect(run.summary()).toMatchObject({ status: "failed", error: { code: "tool_failed" }, waits: [] });
  run.env.nowMs += DAY_MS;
  run.order({ type: "resume" });
  run.toolsSucceed();
  expect(run.summary()).toMatchObject({ status: "waiting", waits: [{ until: at(14) }] });
});

test("data that was accepted while the run's failure was being written is there when it is resumed", () => {
  const run = story({
    tools: RETURN.tools,
    plan: [
      { id: "mail", tool: "mail" },
      { id: "parcel", wait: { for: "parcel" }, needs: ["mail"] },
    ],
  });
  run.env.nowMs = 10;
  run.toolReturns("mail", { status: "failed", output: "No.", notDone: true });
  Object.assign(run.env, { acceptedMs: 11 });
  run.order(parcel(7));
  run.order({ type: "resume" });
  run.toolsSucceed();
  expect(run.summary().output).toBe(7);
});

test("a wait that is passed over is not taken for one that timed out", () => {
  const [soon, remind] = RETURN.plan;
  const run = story({ ...RETURN, plan: [{ ...soon, when: { $from: "request", equals: "A return." } }, remind] });
  expect([run.summary().status, run.called()]).toEqual(["completed", []]);
});

function leadWaits(...more: object[]) {
  const run = story({ lead: "lead", tools: RETURN.tools, roles: { lead: { delegates: ["lead"], tools: ["mail"] } } });
  const steps = [{ id: "back", wait: { for: "parcel" } }, { id: "pay", tool: "mail", needs: ["back"] }, ...more];
  run.calls("lead", ["plan", { steps }]);
  return run;
}

test.each(["tell", "say"] as const)("a lead whose plan waits hears a %s before any further step starts", (type) => {
  const run = leadWaits();
  run.order({ type, text: "Do not pay." });
  run.order(parcel());
  expect([run.news("lead"), run.called()]).toEqual([expect.stringMatching(/paused.*Do not pay/s), []]);
  run.calls("lead", ["continue_plan", { action: "stop" }]);
  expect([run.called(), run.thinking()]).toEqual([[], ["lead"]]);
});

test("a lead hears of a failure beside a wait at once, and can let the rest go on", () => {
  const run = leadWaits({ id: "note", tool: "mail" });
  run.toolReturns("note", { status: "failed", output: "No mail today.", notDone: true });
  expect(run.news("lead")).toContain("No mail today.");
  run.calls("lead", ["continue_plan", { action: "continue" }]);
  expect(run.summary().status).toBe("waiting");
  run.order(parcel());
  run.toolsSucceed();
  expect(run.news("lead")).toMatch(/has ended.*420/s);
});

test.each(["tell", "say"] as const)("a lead whose plan was taken up again hears a %s, and can stop it", (type) => {
  const run = leadWaits({ id: "note", tool: "mail" }, { id: "again", wait: "1d", needs: ["note"] });
  run.toolsSucceed();
  run.order(parcel());
  run.toolsSucceed();
  run.waitsOut();
  run.order({ type: "rework", step: "note", feedback: "Again." });
  run.calls("lead", ["finish", { result: "Done.", assumptions: [] }]);
  run.person({ approve: true });
  run.toolsSucceed();
  run.order({ type, text: "Stop that." });
  expect(run.thinking()).toEqual(["lead"]);
  expect(run.news("lead")).toContain("Stop that.");
  expect(run.news("lead")).toContain("The plan is paused");
  run.calls("lead", ["continue_plan", { action: "stop" }]);
  expect([run.thinking(), run.summary().waits ?? []]).toEqual([["lead"], []]);
});

test("a run that failed beside a wait still takes its data", () => {
  const run = story(RETURN);
  run.waitsOut();
  run.toolReturns("remind", { status: "failed", output: "No mail today.", notDone: true });
  run.order(parcel());
  run.env.nowMs = 20 * DAY_MS;
  run.order({ type: "resume" });
  run.toolsSucceed();
  expect(run.summary().output).toEqual({ grams: 420 });
});

test("data that reads like nothing is no timeout", () => {
  const run = story(RETURN);
  run.order(parcel("None"));
  expect(run.called()).toEqual([]);
});

test("a run whose data has only been recorded is due", () => {
  const run = story(RETURN);
  const decider = new Decider(run.log);
  decider.accept({ type: "send", id: "s", run: "r", name: "parcel", data: true }, run.env);
  expect(entryOf(decider.state)).toMatchObject({ status: "running", dueAt: at(0) });
});
