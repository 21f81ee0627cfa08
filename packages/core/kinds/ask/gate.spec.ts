import { describe, expect, test } from "vitest";
import { checkTeam, Decider } from "../../index.ts";
import { paying, question, refund, shop } from "../../repeats/payments.fixture.ts";
import { step, story, teamOf, tool } from "../../story.fixture.ts";

const OK = { id: "ok", ask: "Pay?" };
const pay = (rest = {}) => ({ id: "pay", tool: "refund", ...rest });
const team = (...plan: object[]) => ({ ...shop(), tools: { ...shop().tools, look: tool("none") }, plan });

test.each([
  ["a payment needs it", "approval", [pay({ needs: ["ok"] })]],
  ["only a tool lies between", "approval", [{ id: "look", tool: "look", needs: ["ok"] }, pay({ needs: ["look"] })]],
  ["any words would meet the condition", "approval", [pay({ when: { $from: "ok" } })]],
  [
    "only a step between compares the answer",
    "approval",
    [{ id: "look", tool: "look", when: { $from: "ok", equals: "yes" } }, pay({ needs: ["look"] })],
  ],
  ["a list of payments needs it", "approval", [pay({ each: [1], needs: ["ok"] })]],
  ["the payment compares the answer", "question", [pay({ when: { $from: "ok", equals: "yes" } })]],
  ["the arguments take the answer", "question", [pay({ args: { order: { $from: "ok" } } })]],
  [
    "they take only what a tool made of it",
    "approval",
    [{ id: "look", tool: "look", args: { text: { $from: "ok" } } }, pay({ args: { order: { $from: "look" } } })],
  ],
  ["an agent reads the answer", "question", [step("a", { needs: ["ok"] }), pay({ needs: ["a"] })]],
  ["the tool has no effect", "question", [{ id: "look", tool: "look", needs: ["ok"] }]],
])("where %s, an ask step is of the kind %s", (_, kind, rest) => {
  expect(question(story(team(OK, ...rest)))?.kind).toBe(kind);
});

describe("an ask step of a child team", () => {
  const CHILD = { id: "child", team: "child" };
  const AFTER = pay({ needs: ["child"] });
  const TAKES = pay({ args: { order: { $from: "child" } } });
  const parent = (plan: object[], ...steps: object[]) => ({ ...team(...steps), teams: { child: team(...plan) } });

  test.each([
    ["a payment needs its team", "approval", parent([OK], CHILD, AFTER)],
    ["a payment needs a list of such teams", "approval", parent([OK], { ...CHILD, each: [1] }, AFTER)],
    ["a payment takes another result of its team", "approval", parent([OK, step("a")], CHILD, TAKES)],
    ["a payment takes the answer", "question", parent([OK], CHILD, TAKES)],
    ["an agent of its team reads the answer", "question", parent([OK, step("a", { needs: ["ok"] })], CHILD, AFTER)],
    ["only another step of its team has an effect", "question", parent([pay(), OK], CHILD)],
  ])("where %s, is of the kind %s", (_, kind, file) => {
    expect(question(story(file))?.kind).toBe(kind);
  });

  test("is asked again once a change of team has made it a gate", () => {
    const run = story(parent([OK], CHILD, step("a")));
    run.person({ text: "No." });
    run.order({ type: "resume", team: teamOf(parent([OK], CHILD, step("a"), AFTER)) });
    expect([paying(run), question(run)?.kind]).toEqual([[], "approval"]);
  });
});

test("a gate refuses text, and a denial with words stops the payment", () => {
  const run = story(team(OK, pay({ needs: ["ok"] })));
  expect(() => run.person({ text: "No, do not pay this." })).toThrow("asks for an approval");
  expect(() => run.person({ approve: true, always: true })).toThrow("a tool's call");
  run.person({ approve: false, reason: "No, do not pay this." });
  expect([run.summary().error?.code, run.all("tool.started")]).toEqual(["denied", []]);
});

test.each(["before", "after"])("an answer in words that came %s a change of team opens no gate", (when) => {
  const run = story(team(OK, step("a")));
  if (when === "before") run.person({ text: "No." });
  run.order({ type: "resume", team: teamOf(team(OK, step("a"), pay({ needs: ["ok"] }))) });
  if (when === "after") run.person({ text: "No." });
  expect([paying(run), question(run)?.kind]).toEqual([[], "approval"]);
});

test("each item of a gate shows what it is about", () => {
  const run = story(team({ ...OK, each: [17, 18] }, pay({ needs: ["ok"] })));
  expect(run.summary().questions).toMatchObject(
    [17, 18].map((order) => ({ kind: "approval", text: `Pay?\n\nThe item:\n${order}` })),
  );
});

test("a denial binds later calls also where only the process that made the call wanted approval", () => {
  const run = story(shop({ repeatable: true }));
  refund(run, "a", 100, { status: "held", topic: "call", text: "", terms: { groups: ["finance"] } });
  run.person({ approve: false });
  expect([refund(run, "a", 50), question(run)?.groups]).toEqual(["held", ["finance"]]);
});

test("after a denial, calls that would not fit approval.when are asked about too", () => {
  const run = story(shop({ approval: { when: { properties: { order: { minimum: 100 } } } } }));
  expect([refund(run, "a", 99), refund(run, "a", 100)]).toEqual(["made", "held"]);
  run.person({ approve: false });
  expect(refund(run, "a", 50)).toBe("held");
});

test("a tool that has come to need approval gets it for a call that waited for the sandbox", () => {
  const run = story(shop());
  refund(run, "a", 17, { status: "held", topic: "unconfined", text: "No sandbox." });
  run.order({ type: "resume", team: teamOf(shop({ approval: true })) });
  run.person({ approve: true });
  expect([paying(run), question(run)?.topic]).toEqual([[], "call"]);
});

describe("the verifier", () => {
  const verified = (...plan: object[]) => ({ ...team(step("a"), ...plan), result: "a", verify: "helper" });

  test("is waited for by a guarded step, by one that names it, and by what follows those", () => {
    const rest = [pay({ needs: ["a"] }), step("log", { needs: ["pay"] }), step("tell", { needs: ["verify"] })];
    const run = story(verified(...rest, { id: "look", tool: "look", needs: ["a"] }));
    run.says("a", "Done.");
    run.toolReturns("look");
    expect([paying(run), run.thinking()]).toEqual([[], ["verify"]]);
    expect(run.prompt("verify")).toMatch(/wait for your verdict.*- pay: run refund.*- log: .*- tell: /s);
    run.calls("verify", ["verify", { checks: [{ id: "R1", met: true, evidence: "Seen." }] }]);
    expect([paying(run), run.thinking()]).toEqual([["pay"], ["tell"]]);
  });

  test("cannot be waited for by the result, however indirectly", () => {
    const plan = [step("b", { needs: ["verify"] }), step("a", { needs: ["b"] })];
    expect(checkTeam(teamOf({ ...verified(), plan }))).toMatchObject([
      { path: ["plan", 1], message: expect.stringContaining("cannot wait") },
    ]);
  });
});

test("a slow process does not stop between a question and the wait for its reply", () => {
  const { log, env } = story({ plan: [{ id: "ok", ask: "Well?" }], roles: { worker: {} } });
  const decider = new Decider(
    log.slice(
      0,
      log.findIndex(({ type }) => type === "person.asked"),
    ),
  );
  expect(decider.settle(env, () => true).map(({ type }) => type)).toEqual(["person.asked", "task.waiting"]);
});
