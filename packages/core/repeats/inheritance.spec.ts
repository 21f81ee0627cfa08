import { expect, test } from "vitest";
import { forkRun } from "../index.ts";
import { Decider } from "../run/decider.ts";
import { forkOf, step, story, tool } from "../story.fixture.ts";
import { payAll, paying, question, REFUSED, refund, type Story, shop, TIMEOUT } from "./payments.fixture.ts";

const IDEMPOTENT = { effect: "idempotent" };
const STEP = { plan: [{ id: "a", tool: "refund", args: { order: 17 } }] };

const seqOf = (run: Story, type: Parameters<Story["all"]>[0]) => run.all(type)[0]?.seq ?? 0;
function resumed(...given: Parameters<typeof forkOf>) {
  const fork = forkOf(...given);
  fork.order({ type: "resume" });
  return fork;
}

test("a fork does nothing and asks nobody until it is resumed, whatever it is told", () => {
  const run = story(shop({ approval: true }));
  refund(run, "a");
  const fork = forkOf(run);
  fork.order({ type: "tell", text: "Be kind.", to: "a" });
  expect([fork.summary().questions, fork.effects()]).toEqual([[], []]);
  expect(() => fork.order({ type: "reply", question: question(run)?.id ?? "", reply: { approve: true } })).toThrow(
    "once it is resumed",
  );
  fork.order({ type: "resume" });
  expect(fork.thinking()).toEqual(["a"]);
});

test("no cut of a run that paid once gives a fork that pays unasked, nor does a fork of that", () => {
  const run = story(shop({ approval: true }, STEP));
  run.person({ approve: true });
  payAll(run);
  for (let at = 1; at < seqOf(run, "tool.completed"); at++) {
    const first = forkOf(run, at);
    for (const fork of [resumed(run, at), resumed(first, at + 1), resumed(first, at)]) {
      expect(paying(fork)).toEqual([]);
      expect(question(fork)?.text).toMatch(/fork of parent.*{"order":17}, by "a". It succeeded/s);
    }
  }
});

test("a gate that was opened but not yet passed is asked again", () => {
  const plan = [
    { id: "ok", ask: "Pay?" },
    { id: "a", tool: "refund", needs: ["ok"] },
  ];
  const run = story(shop({ repeatable: true }, { plan }));
  run.person({ approve: true });
  expect(question(resumed(run, seqOf(run, "person.replied")))?.task).toBe("ok");
});

test("a key that the parent has used goes ahead, and any other waits", () => {
  const run = story(shop(IDEMPOTENT));
  const at = run.log.length;
  refund(run, "a");
  const fork = resumed(run, at);
  expect([refund(fork, "a"), refund(fork, "a", 18)]).toEqual(["made", "held"]);
  expect(fork.summary().effects[0]?.key).toBe(run.summary().effects[0]?.key);
});

test.each([
  ["was refused", REFUSED],
  ["was closed", TIMEOUT],
])("a key whose call %s waits, since the parent has paid under another", (_, outcome) => {
  const run = story(shop(IDEMPOTENT));
  if (refund(run, "a", 17, outcome) && refund(run, "a", "#17") === "held") run.person({ approve: true });
  payAll(run);
  const fork = resumed(run, seqOf(run, "tool.started"));
  expect([paying(fork), question(fork)?.text]).toEqual([[], expect.stringContaining("#17")]);
});

test.each([
  ["refund-{context.order}", "refund-{context.order}", ["a"]],
  ["refund-{context.order}", "shop-{context.order}", []],
  ["refund-{order}", "refund-{order}", []],
])("under the parent's template %s, a fork with %s has %j paying", (ofParent, ofFork, expected) => {
  const team = (key: string) =>
    shop({ ...IDEMPOTENT, key }, { plan: [step("first"), { ...STEP.plan[0], needs: ["first"] }] });
  const fork = resumed(story(team(ofParent), { context: { order: "17" } }), undefined, team(ofFork));
  fork.says("first", "Done.");
  expect(paying(fork)).toEqual(expected);
});

test("a yes to an item's call that is never made does not pass to its next one", () => {
  const fork = resumed(story(shop({}, { plan: [{ id: "pay", role: "helper", each: [1] }] })));
  refund(fork, "pay.1");
  // Both are recorded before any process works on the run.
  const decider = new Decider(fork.log);
  const reply = { type: "reply", question: question(fork)?.id ?? "", reply: { approve: true } } as const;
  for (const order of [reply, { type: "tell", text: "Wait.", to: "pay.1" } as const])
    fork.log.push(...decider.accept({ ...order, id: order.type, run: "r" }, fork.env));
  fork.crash();
  expect([refund(fork, "pay.1", 18), fork.summary().effects]).toEqual(["held", []]);
});

test("a list's question says that it is a fork's, even if the item that asks has a key of the parent's", () => {
  const run = story(shop(IDEMPOTENT, { plan: [{ id: "pay", role: "helper", each: [1, 2] }] }));
  refund(run, "pay.1", 17, TIMEOUT);
  const at = run.log.length;
  refund(run, "pay.1", "#17");
  run.person({ approve: true });
  payAll(run);
  const fork = resumed(run, at);
  refund(fork, "pay.1", "#17");
  expect(question(fork)?.text).toMatch(/is a fork of.*each of these items:\n- pay\.2/s);
});

test("a question about a repeat says that it is a fork's, since a sibling may yet take the parent's key", () => {
  const run = story(shop(IDEMPOTENT));
  refund(run, "a", 17, TIMEOUT);
  const at = run.log.length;
  refund(run, "a", "#17");
  run.person({ approve: true });
  payAll(run);
  const fork = resumed(run, at);
  refund(fork, "a", "#17");
  expect(question(fork)?.text).toContain("is a fork of");
});

test("a fork that is cut inside a cancellation ends", () => {
  const run = story(shop());
  run.order({ type: "cancel" });
  const request = { from: "r", at: seqOf(run, "run.cancelling"), id: "fork" };
  expect(forkRun(run.log, request, run.env).entry.status).toBe("cancelled");
});

test("a fork's list asks once, and does not inherit an approval for always", () => {
  const run = story(shop({}, { plan: [step("a"), { id: "pay", tool: "refund", each: [1, 2, 3], needs: ["a"] }] }));
  refund(run, "a", 17, TIMEOUT);
  refund(run, "a");
  run.person({ approve: true, always: true });
  payAll(run);
  const fork = resumed(run);
  fork.says("a", "Done.");
  expect([paying(fork), fork.summary().questions.length]).toEqual([[], 1]);
  fork.person({ approve: true });
  expect([payAll(fork), fork.summary().status]).toEqual([3, "completed"]);
});

test("a model's call on a queue does not pass to a fork, which records a request of its own", () => {
  const run = story({ plan: [step("a"), step("b", { needs: ["a"] })], roles: { worker: { queue: "far" } } });
  Object.assign(run.env, { hasQueues: true });
  run.says("a", "A.");
  expect(run.effect("b", "model").queue?.name).toBe("far");
  const fork = forkOf(run);
  expect(fork.effects()).toEqual([]);
  fork.order({ type: "resume" });
  expect(fork.all("model.requested").map(({ task }) => task)).toEqual(["a", "b", "b"]);
});

test("a held call whose inherited key another has taken meanwhile is asked about at once", () => {
  const run = story({
    roles: { worker: { tools: ["put"] } },
    tools: { put: tool("idempotent", { network: true }) },
    plan: [step("all", { each: ["a", "b"] })],
  });
  const at = run.log.length;
  run.calls("all.1", ["put"]);
  run.toolsSucceed();
  const fork = forkOf(run, at);
  fork.order({ type: "resume" });
  fork.calls("all.1", ["put"]);
  fork.toolReturns("all.1", { status: "held", topic: "unconfined", text: "No sandbox." });
  fork.calls("all.2", ["put"]);
  expect(fork.all("person.asked").map(({ task, data }) => [task, data.topic])).toEqual([
    ["all.1", "unconfined"],
    ["all.1", "call"],
  ]);
});
