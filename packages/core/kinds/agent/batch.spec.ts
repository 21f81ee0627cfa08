import { expect, test } from "vitest";
import { Decider, summarize } from "../../index.ts";
import { forkOf, step, story, tool } from "../../story.fixture.ts";

const USAGE = { inputTokens: 1000, outputTokens: 0 };
const IDS = ["audit.1", "audit.2", "audit.3"];

/** Three items in one batch, with room for two at a time. */
function sending(more = {}) {
  const run = story({
    roles: { worker: { tier: "batch", tools: ["look"], deadline: "1s" } },
    tools: { look: tool("none") },
    prices: { "openai/m": { input: 2000, output: 10 } },
    limits: { children: 2 },
    plan: [step("audit", { each: ["a", "b", "c"] })],
    ...more,
  });
  const hears = (task: string, news: object) => run.when({ ...news, effect: run.effect(task, "batch") } as never);
  const replies = (task: string, rest = {}) =>
    hears(task, {
      type: "model",
      result: { kind: "reply", text: task, calls: [], finish: "stop", usage: USAGE, ...rest },
    });
  const asking = () => run.effects().flatMap(({ kind, task }) => (kind === "batch" ? task : []));
  for (const id of IDS) hears(id, { type: "batching", ticket: "t", size: 3 });
  return { run, hears, replies, asking };
}

function sent(more = {}) {
  const made = sending(more);
  for (const id of IDS) made.hears(id, { type: "batched", batch: "b1" });
  return made;
}

test("a batch is a wait that one task asks about for all, at least once a minute, and costs half", () => {
  const { run, hears, replies, asking } = sent();
  expect([run.summary().status, run.effects()]).toEqual(["waiting", []]);
  for (let poll = 0; poll < 20; poll++) {
    const beforeMs = run.env.nowMs;
    run.waitsOut();
    expect([asking().length, run.env.nowMs - beforeMs < 60_000]).toEqual([1, true]);
    hears(asking()[0], { type: "batched", batch: "b1" });
  }
  run.waitsOut();
  replies(asking()[0]);
  expect(asking()).toHaveLength(2);
  while (asking().length > 0) replies(asking()[0]);
  expect(run.summary()).toMatchObject({ output: IDS, usage: { cost: 3, saved: 3, batchedCalls: 3 } });
});

test("a reply's calls are made, and the next turn joins another batch", () => {
  const { run, replies, asking } = sent();
  run.waitsOut();
  const [first] = asking();
  replies(first, { calls: [{ name: "look", arguments: "{}" }] });
  run.toolReturns(first);
  expect(run.effect(first, "batch").work({})).toMatchObject({ sent: undefined, request: { tier: "batch" } });
});

test("after a crash in sending it is sought and not sent, and one question serves all if it is lost", () => {
  const { run, hears, asking } = sending();
  run.crash();
  const [first] = asking();
  expect(run.effect(first, "batch").work({})).toMatchObject({ sent: { ticket: "t", size: 3 } });
  hears(first, { type: "batchLost", reason: "The list is refused." });
  expect([run.summary().status, run.summary().questions.length, asking()]).toEqual(["waiting", 1, []]);
  run.person({ approve: true });
  const isSought = (id: string) => (run.effect(id, "batch").work({}) as { sent: unknown }).sent !== undefined;
  for (let id = asking().find(isSought); id; id = asking().find(isSought))
    hears(id, { type: "batchLost", reason: "Refused." });
  expect([asking(), run.all("person.asked").length]).toEqual([IDS, 1]);
});

test("a spent budget ends the run only once what was paid for has come", () => {
  const { run, replies, asking } = sent({ limits: { children: 1, cost: 0.5 } });
  run.waitsOut();
  while (asking().length > 0) replies(asking()[0], { calls: [{ name: "none", arguments: "{}" }] });
  expect(run.summary()).toMatchObject({ error: { code: "budget_exceeded" }, usage: { batchedCalls: 3 } });
});

test("a fork makes calls of its own, and a cancel leaves nothing to ask about", () => {
  const { run } = sent();
  const fork = forkOf(run);
  fork.order({ type: "resume" });
  expect(IDS.map((id) => fork.effect(id, "batch").work({}))).toMatchObject(IDS.map(() => ({ sent: undefined })));
  run.order({ type: "cancel" });
  expect([run.summary().status, run.summary().waits]).toEqual(["cancelled", []]);
});

test("a reply is fetched without a free place if those that have the places only wait", () => {
  const roles = { worker: { tier: "batch", tools: ["ask_agent"] } };
  const { run, replies, asking } = sent({ roles, limits: { children: 1 } });
  run.waitsOut();
  const [first] = asking();
  const to = IDS.findLast((id) => id !== first);
  replies(first, { calls: [{ name: "ask_agent", arguments: JSON.stringify({ to, question: "Well?", wait: true }) }] });
  while (asking().length > 0) replies(asking()[0]);
  expect(run.all("message.delivered")).toHaveLength(1);
});

test("a run whose log ends before the rest of a batch is fetched does not count as waiting", () => {
  const { run, replies, asking } = sent();
  run.waitsOut();
  replies(asking()[0]);
  const { seq } = run.all("task.completed")[0];
  expect(summarize(new Decider(run.log.slice(0, seq)).state).status).toBe("running");
});

test("calls that a cancel, a rework or a fork leaves in a batch are named", () => {
  const left = [{ id: "b1", sentAt: new Date(0).toISOString(), calls: 3 }];
  const cancelled = sent().run;
  expect(forkOf(cancelled).summary().leftBatches).toEqual(left);
  expect(cancelled.summary().leftBatches).toBeUndefined();
  cancelled.order({ type: "cancel" });
  expect(cancelled.summary().leftBatches).toEqual(left);

  const { run, replies, asking } = sent();
  run.order({ type: "rework", step: "audit.2", feedback: "Again." });
  run.waitsOut();
  replies(asking().find((id) => id !== "audit.2"));
  expect(run.summary().leftBatches).toEqual([{ ...left[0], calls: 1 }]);
});
