import { describe, expect, test } from "vitest";
import { forkOf, step, story, teamOf, tool } from "../story.fixture.ts";
import { guardedTools } from "../team/guarded.ts";
import {
  BAD_GATEWAY,
  delegate,
  outcomes,
  payAll,
  paying,
  question,
  REFUSED,
  refund,
  rework,
  type Story,
  shop,
  TIMEOUT,
} from "./payments.fixture.ts";

const IDEMPOTENT = { effect: "idempotent" };
const YES = { approve: true };

/** Each way in which a refund of order 17 comes to be open. It returns the agent that would make it again. */
const OPENINGS: Record<string, (run: Story) => string> = {
  "timed out": (run) => refund(run, "a", 17, TIMEOUT) && "a",
  failed: (run) => refund(run, "a", 17, BAD_GATEWAY) && "a",
  "was cut off by rework"(run) {
    run.calls("a", ["refund", { order: 17 }]);
    rework(run);
    return "a";
  },
  "was made by an attempt that was sent back"(run) {
    refund(run, "a");
    run.says("a", "Done.");
    rework(run);
    return "a";
  },
  "was made by a child that failed"(run) {
    const child = delegate(run);
    refund(run, child);
    run.model(child, { kind: "fatal", message: "No credit." });
    return delegate(run);
  },
  "timed out in a child that completed"(run) {
    const child = delegate(run);
    refund(run, child, 17, TIMEOUT);
    run.says(child, "All is well.");
    expect(run.news("a")).toContain("Its outcome is unknown.");
    return "a";
  },
  "was made by a child of a run that was cancelled"(run) {
    run.calls("a", ...Array(2).fill(["delegate", { role: "helper", task: "Refund." }]));
    const [child = ""] = run.thinking();
    refund(run, child);
    run.order({ type: "cancel" });
    rework(run);
    return delegate(run);
  },
};

describe.each(Object.entries(OPENINGS))("after a call that %s", (_, open) => {
  test("a once call waits, also through a crash, and a denial closes nothing", () => {
    const run = story(shop());
    const agent = open(run);
    expect(refund(run, agent)).toBe("held");
    run.crash();
    run.person({ approve: false });
    expect(refund(run, agent, 18)).toBe("held");
    expect(outcomes(run)).toHaveLength(1);
  });

  test("an equal idempotent call goes under the same key, and settles it", () => {
    const run = story(shop(IDEMPOTENT));
    const agent = open(run);
    expect([refund(run, agent), refund(run, agent, 18)]).toEqual(["made", "made"]);
    const [first, second] = run.summary().effects;
    expect([second?.key, outcomes(run)]).toEqual([first?.key, ["done", "done", "done"]]);
  });

  test("a reworded one waits, and a yes closes the first for all but an equal call", () => {
    const run = story(shop({ ...IDEMPOTENT, key: "refund-{order}" }));
    const agent = open(run);
    expect(refund(run, agent, "#17")).toBe("held");
    expect(question(run)?.text).toMatch(/"#17".*{"order":17}.*closes the earlier/s);
    run.person(YES);
    expect([payAll(run), refund(run, agent, 18), refund(run, agent, 17)]).toEqual([1, "made", "held"]);
  });
});

describe("nothing is open", () => {
  test("after a call that did nothing, or one that stands", () => {
    const run = story(shop());
    const made = [
      refund(run, "a", 17, REFUSED),
      refund(run, "a", 17, { status: "broken", output: "" }),
      refund(run, "a"),
      refund(run, "a"),
    ];
    expect([made, outcomes(run)]).toEqual([Array(4).fill("made"), ["not_done", "not_done", "done", "done"]]);
  });

  test("after a follow-up, or after the agent failed and was resumed", () => {
    const run = story(shop());
    refund(run, "a");
    run.model("a", { kind: "fatal", message: "No credit." });
    run.order({ type: "resume" });
    expect(refund(run, "a", 18)).toBe("made");
    run.says("a", "Done.");
    run.order({ type: "tell", text: "And order 19." });
    expect(refund(run, "a", 19)).toBe("made");
  });

  test("for another step, unless that makes the very call whose outcome is unknown", () => {
    const run = story(shop({}, { plan: [step("a"), step("b")] }));
    refund(run, "a", 17, TIMEOUT);
    expect([refund(run, "b", 18), refund(run, "b", 17)]).toEqual(["made", "held"]);
  });
});

test("a try that did nothing does not clear one that a crash cut off", () => {
  const run = story(shop(IDEMPOTENT));
  run.calls("a", ["refund", { order: 17 }]);
  run.crash();
  run.toolReturns("a", REFUSED);
  expect(run.news("a")).toContain("may have taken effect");
  expect([outcomes(run), refund(run, "a", "#17")]).toEqual([["unknown"], "held"]);
});

test("after a denial, only a call under an open key goes unasked", () => {
  const run = story(shop(IDEMPOTENT));
  refund(run, "a", 17, BAD_GATEWAY);
  refund(run, "a", "#17");
  run.person({ approve: false });
  expect([refund(run, "a", 17), refund(run, "a", "#17")]).toEqual(["made", "held"]);
});

test("another tool's call under the same key settles nothing", () => {
  const { refund: keyed } = shop({ ...IDEMPOTENT, key: "{order}" }).tools;
  const run = story(
    shop({}, { tools: { refund: keyed, mail: keyed }, roles: { worker: { tools: ["refund", "mail"] } } }),
  );
  refund(run, "a", 17, TIMEOUT);
  run.calls("a", ["mail", { order: 17 }]);
  payAll(run);
  expect([outcomes(run), refund(run, "a", "#17")]).toEqual([["unknown", "done"], "held"]);
});

test("a call that stood when another shared its key is opened by its own rework", () => {
  const run = story(shop({ ...IDEMPOTENT, key: "refund-{order}" }, { plan: [step("a"), step("b")] }));
  for (const task of ["a", "b"]) refund(run, task);
  rework(run);
  expect(refund(run, "a", "#17")).toBe("held");
});

test("a tool that is renamed keeps its open calls", () => {
  const run = story(shop({}, { plan: [{ id: "a", tool: "refund" }] }));
  run.toolReturns("a", BAD_GATEWAY);
  const renamed = { plan: [{ id: "a", tool: "repay" }], roles: {}, tools: { repay: shop().tools.refund } };
  run.order({ type: "resume", team: teamOf(renamed) });
  expect([paying(run), question(run)?.text]).toEqual([[], expect.stringContaining("refund with {}")]);
});

test.each([
  [IDEMPOTENT, 1],
  [{}, 0],
])("a lead that writes its failed plan out again does not pay again (%j)", (settings, sent) => {
  const run = story(shop(settings));
  const steps = [
    { id: "pay", tool: "refund", args: { order: 17 } },
    { id: "tell", role: "helper", needs: ["pay"] },
  ];
  run.calls("a", ["plan", { steps }]);
  payAll(run);
  run.model("tell", { kind: "fatal", message: "No credit." });
  expect(run.news("a")).toContain('"pay" had already made these calls');
  run.calls("a", ["plan", { steps }]);
  expect([payAll(run), new Set(run.summary().effects.map(({ key }) => key)).size]).toEqual([sent, 1]);
});

test("a payment that rework hands to another step waits", () => {
  const when = (equals: string) => ({ $from: "a", equals });
  const branch = (id: string) => ({ id, tool: "refund", args: { order: id }, when: when(id) });
  const run = story(shop({}, { plan: [step("a"), branch("part"), branch("whole")] }));
  run.says("a", "whole");
  payAll(run);
  rework(run);
  run.says("a", "part");
  expect([paying(run), question(run)?.task]).toEqual([[], "part"]);
});

test.each(["itself", "through another child"])(
  "a child that is sent back waits, if its parent has since paid %s",
  (how) => {
    const run = story(shop());
    const child = delegate(run);
    run.calls(child, ["give_up", { reason: "No." }]);
    const payer = how === "itself" ? "a" : delegate(run);
    refund(run, payer);
    rework(run, child);
    expect([refund(run, child), question(run)?.text]).toEqual(["held", expect.stringContaining(`by "${payer}"`)]);
  },
);

test("an approval does not cover a call that went wrong after it was asked for", () => {
  const run = story(shop());
  run.calls("a", ...Array(2).fill(["delegate", { role: "helper", task: "Refund." }]));
  const [one = "", other = ""] = run.thinking();
  run.calls(other, ["refund", { order: 18 }]);
  refund(run, one, 17, TIMEOUT);
  refund(run, one);
  run.toolReturns(other, TIMEOUT);
  run.person(YES);
  expect([paying(run), question(run)?.text]).toEqual([[], expect.stringContaining('{"order":18}')]);
});

test("approving always lifts the questions about repeats, and not the tool's approval", () => {
  const run = story(shop({ approval: { when: { properties: { order: { minimum: 100 } } } } }));
  refund(run, "a", 17, TIMEOUT);
  refund(run, "a");
  run.person({ approve: true, always: true });
  run.toolReturns("a", TIMEOUT);
  expect([refund(run, "a"), refund(run, "a", 100)]).toEqual(["made", "held"]);
});

test("a repeat is asked of those who opened the gate, also by an agent's child", () => {
  const plan = [{ id: "ok", ask: "Pay?", groups: ["finance"] }, step("a", { needs: ["ok"] })];
  const run = story(shop({}, { plan }));
  run.person(YES);
  const child = delegate(run);
  refund(run, child, 17, TIMEOUT);
  refund(run, child);
  expect(question(run)?.groups).toEqual(["finance"]);
});

describe("a tool step", () => {
  const paid = () => story(shop({}, { plan: [{ id: "a", tool: "refund" }] }));

  test.each([
    [BAD_GATEWAY, "waiting"],
    [REFUSED, "running"],
  ])("that failed with %j is resumed as %s", (outcome, status) => {
    const run = paid();
    run.toolReturns("a", outcome);
    run.order({ type: "resume" });
    expect(run.summary().status).toBe(status);
  });

  test("in doubt is done once a person gives its output", () => {
    const run = paid();
    run.crash();
    run.person({ text: "Receipt 5." });
    expect(run.summary()).toMatchObject({ output: "Receipt 5.", effects: [{ outcome: "done" }] });
  });
});

describe("a list", () => {
  function listed(settings: object, work: object = { tool: "refund", args: { order: { $item: "" } } }) {
    const run = story(
      shop(settings, { plan: [step("a"), { id: "pay", each: { $from: "a" }, ...work }], limits: { children: 2 } }),
    );
    const list = (...orders: unknown[]) => run.says("a", JSON.stringify(orders));
    return { run, list };
  }

  test.each([
    [true, 5, "completed"],
    [false, 0, "failed"],
  ])("asks once for all its items, those that wait for a place too (approved: %s)", (approve, count, status) => {
    const { run, list } = listed({});
    list(1, 2, 3, 4, 5);
    payAll(run);
    rework(run, "pay");
    expect(question(run)?.text).toMatch(
      /"order":5.*each of these items:\n- pay.2, with {"order":2}.*pay.5, with {"order":5}$/s,
    );
    run.person({ approve });
    expect([payAll(run), run.all("person.asked").length, run.summary().status]).toEqual([count, 1, status]);
  });

  test("lets a new item pay, unless one that has paid has left", () => {
    const { run, list } = listed({});
    list(17);
    payAll(run);
    rework(run);
    list(17, 18);
    expect(payAll(run)).toBe(1);
    rework(run);
    list("#17", 18);
    expect([payAll(run), question(run)?.text]).toEqual([0, expect.stringContaining('{"order":17}')]);
  });

  test("binds an item by its own calls alone, and tells a new one of those that left", () => {
    const { run, list } = listed(IDEMPOTENT, { role: "helper" });
    list("one", "two");
    refund(run, "pay.1", 17, TIMEOUT);
    expect(refund(run, "pay.2", 18)).toBe("made");
    for (const item of run.thinking()) run.says(item, "Done.");
    rework(run);
    list("one", "Two");
    expect(run.prompt("pay.3")).toContain('refund with {"order":18}');
    expect(run.prompt("pay.3")).not.toContain('{"order":17}');
    expect(refund(run, "pay.3", "#18")).toBe("held");
  });
});

describe("which tools are guarded", () => {
  const guarded = (settings: object, rest = {}) => guardedTools(teamOf(shop(settings, rest))).length > 0;

  test.each([
    ["a once command", true, { network: false }, {}],
    ["an idempotent one with the network", true, IDEMPOTENT, {}],
    ["an idempotent one in a sandbox", false, { ...IDEMPOTENT, network: false }, {}],
    ["one whose team has no sandbox", true, { ...IDEMPOTENT, network: false }, { sandbox: "none" }],
    ["one whose sandbox has the network", true, { ...IDEMPOTENT, network: false }, { sandbox: { network: true } }],
    ["one without an effect", false, { effect: "none" }, {}],
    ["a repeatable one", false, { repeatable: true }, {}],
    ["a check's", false, {}, { plan: [step("a"), { id: "b", tool: "refund", reviews: ["a"] }] }],
  ])("%s: %s", (_, expected, settings, rest) => expect(guarded(settings, rest)).toBe(expected));

  test("an MCP server's, unless it is repeatable", () => {
    const mcp = { bank: { command: ["x"] }, docs: { command: ["x"], repeatable: true } };
    expect(guardedTools(teamOf({ lead: "a", mcp, roles: { a: { tools: ["bash", "bank.*", "docs.*"] } } }))).toEqual([
      "bank.*",
    ]);
  });

  test.each([
    [true, "waiting"],
    [false, "running"],
  ])("a check in a model's plan, if it has the network (%s)", (network, status) => {
    const run = story({ ...shop(), tools: { refund: tool("once", { network }) } });
    const steps = [
      { id: "work", role: "helper" },
      { id: "test", tool: "refund", reviews: ["work"] },
    ];
    run.calls("a", ["plan", { steps }]);
    run.says("work", "Done.");
    run.toolReturns("test", BAD_GATEWAY);
    run.says("work", "Done again.");
    expect(run.summary().status).toBe(status);
  });
});

test("a parent's further equal call is not dropped under its first one's key because a child was sent back", () => {
  const run = story(shop({ effect: "idempotent" }));
  const child = delegate(run);
  run.says(child, "Done.");
  refund(run, "a");
  rework(run, child);
  expect(refund(run, "a")).toBe("held");
  run.person(YES);
  expect(new Set(run.all("tool.started").map(({ data }) => data.key)).size).toBe(2);
});

test("a lead's own equal call after its plan has failed is put to a person, and not dropped under the child's key", () => {
  const run = story(shop({ effect: "idempotent" }));
  run.calls("a", ["plan", { steps: ["pay", "other"].map((id) => ({ id, role: "helper", task: "Do." })) }]);
  refund(run, "pay");
  run.says("pay", "Done.");
  run.calls("other", ["give_up", { reason: "No." }]);
  expect(refund(run, "a")).toBe("held");
});

test("a list's reply does not hold for an item that had ended when it was asked for", () => {
  const run = story(shop({}, { plan: [{ id: "pay", role: "helper", each: [1, 2] }] }));
  refund(run, "pay.2");
  run.says("pay.2", "Done.");
  const fork = forkOf(run);
  fork.order({ type: "resume" });
  refund(fork, "pay.1", 18);
  fork.person(YES);
  fork.toolReturns("pay.1");
  rework(fork, "pay.2");
  expect(refund(fork, "pay.2", 19)).toBe("held");
});
