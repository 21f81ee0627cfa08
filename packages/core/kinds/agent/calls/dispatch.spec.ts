import { describe, expect, test } from "vitest";
import { step, story, tool, types } from "../../../story.fixture.ts";

const tools = { look: tool("none"), put: tool("idempotent"), pay: tool(), publish: tool("once", { approval: true }) };
const agent = (role = {}) => story({ lead: "a", tools, roles: { a: { tools: Object.keys(tools), ...role } } });
const lead = (role = {}, rest = {}) =>
  story({
    lead: "lead",
    roles: { lead: { delegates: ["worker"], ...role }, worker: { tools: ["ask_agent"] } },
    ...rest,
  });

describe("the calls of one reply", () => {
  test("read side by side, and write in order", () => {
    const run = agent();
    const started = () => run.all("tool.started").map(({ data }) => data.tool);
    run.calls("a", ["look"], ["look"], ["put"], ["look"]);
    expect(started()).toEqual(["look", "look"]);
    run.toolReturns("a");
    run.toolReturns("a");
    expect(started()).toEqual(["look", "look", "put"]);
    run.toolReturns("a");
    expect(started()).toHaveLength(4);
  });

  test.each([
    ["an unknown tool", "lok", {}, /Did you mean "look"/],
    ["a name of Object's", "constructor", {}, /do not have the tool/],
    ["a tool that is not listed", "bash", { command: "ls" }, /do not have the tool "bash"/],
    ["broken JSON", "look", '{"a": ', /valid JSON object/],
    ["endless nesting", "look", `{"a":${"[".repeat(5000)}${"]".repeat(5000)}}`, /levels deep/],
  ])("are refused for %s, and the agent goes on", (_, name, args, why) => {
    const run = agent();
    run.calls("a", [name, args]);
    expect(run.all("tool.started")).toEqual([]);
    expect(run.news("a")).toMatch(why);
  });

  test("are never run from a reply that was cut off", () => {
    const run = agent();
    run.reply("a", { calls: [{ name: "pay", arguments: "{}" }], finish: "length" });
    expect(run.all("tool.started")).toEqual([]);
    expect(run.news("a")).toContain("cut off");
  });
});

describe("approval", () => {
  test("shows the exact arguments, holds for that call alone, and takes no free text", () => {
    const run = agent();
    run.calls("a", ["publish", { title: "One" }], ["publish", { title: "Two" }]);
    expect(run.summary().questions[0]?.text).toContain('"title": "One"');
    expect(() => run.person({ text: "yes" })).toThrow(/Approve it, or deny it/);
    run.person({ approve: true });
    run.toolReturns("a");
    run.person({ approve: false, reason: "Not that one." });
    expect(run.all("tool.started")).toHaveLength(1);
    expect(run.news("a")).toContain("Not that one.");
    expect(() => run.order({ type: "reply", question: "q1", reply: { approve: true } })).toThrow(/no open question/);
  });

  test("to run without a sandbox is asked once for the run", () => {
    const run = agent();
    const held = { status: "held", topic: "unconfined", text: "No sandbox." } as const;
    run.calls("a", ["look"], ["look"]);
    run.toolReturns("a", held);
    run.toolReturns("a", held);
    expect(run.summary().questions).toHaveLength(1);
    run.person({ approve: true });
    expect(run.effects().filter(({ kind }) => kind === "tool")).toHaveLength(2);
  });
});

describe("after a crash", () => {
  test("a once call is in doubt, and the agent is told", () => {
    const run = agent();
    run.calls("a", ["pay"]);
    expect(types(run.crash())).toEqual(["run.recovered", "tool.in_doubt a", "model.requested a"]);
    expect(run.news("a")).toContain("unknown");
  });

  test("a tool step asks the person, and repeats under the same key only if told to", () => {
    const run = story({ tools, plan: [{ id: "pay", tool: "pay" }] });
    run.crash();
    expect(run.summary().status).toBe("waiting");
    run.person({ approve: true });
    const [first, second] = run.all("tool.started");
    expect(second?.data.key).toBe(first?.data.key);
    run.toolReturns("pay", { status: "unknown", output: "Timed out." });
    run.person({ text: "Paid: receipt 7." });
    expect(run.summary().output).toBe("Paid: receipt 7.");
  });
});

describe("plans", () => {
  test.each([
    [[step("a", { needs: ["a"] })], /cycle: a → a/],
    [[step("a"), step("a")], /"a" is taken/],
    [[step("a", { role: "lead" })], /cannot use the role "lead"/],
    [[{ id: "a", tool: "bash" }], /cannot use the tool "bash"/],
    [[step("a"), step("b", { input: { $from: "c" } })], /unknown step "c"/],
    [[step("a"), step("b"), step("c")], /only 2 more tasks/],
  ])("are refused whole: %j", (steps, why) => {
    const run = lead({}, { limits: { tasks: 3 } });
    run.calls("lead", ["plan", { steps }]);
    expect(run.summary().tasks).toHaveLength(1);
    expect(run.news("lead")).toMatch(why);
  });

  test("share the limit on children with delegations", () => {
    const run = lead({}, { limits: { children: 2 } });
    run.calls("lead", ["delegate", { role: "worker", task: "One." }], ["plan", { steps: [step("a"), step("b")] }]);
    expect(run.thinking()).toEqual(["worker", "a"]);
    run.says("worker", "Done.");
    expect(run.thinking()).toEqual(["a", "b"]);
  });

  test("in wave mode return after a rework too, and can be stopped", () => {
    const run = lead();
    const proceed = (action = "continue") => run.calls("lead", ["continue_plan", { action }]);
    run.calls("lead", ["plan", { mode: "wave", steps: [step("code"), step("review", { reviews: ["code"] })] }]);
    run.says("code", "V1");
    proceed();
    run.calls("review", ["review", { verdict: "rework", feedback: "Too slow." }]);
    expect(run.thinking()).toEqual(["lead"]);
    expect(run.news("lead")).toMatch(/code: sent back[\s\S]*Too slow/);
    proceed();
    run.says("code", "V2");
    proceed("stop");
    expect(run.statuses()).toEqual({ lead: "running", code: "completed", review: "skipped" });
  });
});

test.each(["text", "finish"])("a lead that ends by %s first hears of a person's rework between waves", (way) => {
  const run = lead();
  run.calls("lead", ["plan", { mode: "wave", steps: [step("a"), step("b", { needs: ["a"] })] }]);
  run.says("a", "V1");
  run.order({ type: "rework", step: "a", feedback: "WRONG-YEAR" });
  if (way === "text") run.says("lead", "It is V1.");
  else run.calls("lead", ["finish", { result: "It is V1." }]);
  expect(run.news("lead")).toContain("a: WRONG-YEAR");
  run.calls("lead", ["continue_plan", { action: "continue" }]);
  run.says("a", "V2");
  run.says("lead", "It is V2.");
  expect(run.summary().output).toBe("It is V2.");
});

describe("a wave whose failure costs the steps that were left", () => {
  const afterFailure = () => {
    const run = lead();
    run.calls("lead", ["plan", { mode: "wave", steps: [step("a"), step("b"), step("c", { needs: ["a", "b"] })] }]);
    run.says("a", "RESULT-A");
    run.calls("b", ["give_up", { reason: "No source." }]);
    return run;
  };

  test("lets the lead replace them, and build on what succeeded", () => {
    const run = afterFailure();
    run.calls("lead", ["continue_plan", { action: "continue", steps: [step("c", { needs: ["a"] })] }]);
    expect(run.prompt("c")).toContain("RESULT-A");
    run.says("c", "RESULT-C");
    expect(run.news("lead")).toMatch(/The plan has ended[\s\S]*RESULT-C/);
  });

  test.each(["continue", "stop"])("ends on a bare %s", (action) => {
    const run = afterFailure();
    run.calls("lead", ["continue_plan", { action }]);
    expect(run.news("lead")).toContain("The plan has ended");
  });

  test("does not stand in the way of a new plan", () => {
    const run = afterFailure();
    run.calls("lead", ["plan", { mode: "wave", steps: [step("d")] }]);
    run.says("d", "RESULT-D");
    run.says("lead", "Done.");
    expect(run.summary().status).toBe("completed");
    expect(run.all("plan.ended")).toHaveLength(2);
  });
});

describe("a question to an agent", () => {
  const pair = () => {
    const run = lead();
    run.calls("lead", ["plan", { steps: [step("a"), step("b")] }]);
    return run;
  };

  test("waits for the addressee's turn to end, and is answered with reading tools only", () => {
    const run = pair();
    run.calls("a", ["ask_agent", { to: "b", question: "Which port?", wait: true }]);
    expect(run.thinking()).toEqual(["b"]);
    run.says("b", "Result of b.");
    const [side = ""] = run.thinking();
    run.calls(side, ["ask_agent", { to: "a", question: "Why?" }]);
    expect(run.news(side)).toContain("you can only read");
    run.says(side, "8080");
    expect(run.news("a")).toContain("8080");
    expect(run.prompt("b")).not.toContain("Which port?");
  });

  test("cannot deadlock when two ask each other", () => {
    const run = pair();
    run.calls("a", ["ask_agent", { to: "b", question: "You?", wait: true }]);
    run.calls("b", ["ask_agent", { to: "a", question: "And you?", wait: true }]);
    for (const side of run.thinking()) run.says(side, "Fine.");
    expect(run.thinking()).toEqual(["a", "b"]);
  });

  test("is undeliverable when the side turn fails, and the addressee's result stands", () => {
    const run = pair();
    run.says("b", "Result of b.");
    run.calls("a", ["ask_agent", { to: "b", question: "Why?" }]);
    run.says("a", "Hasty.");
    run.model(run.thinking()[0] ?? "", { kind: "fatal", message: "401." });
    expect(run.news("a")).toContain("undeliverable");
    expect(run.statuses()).toMatchObject({ a: "running", b: "completed" });
  });
});

test("cancel reaches every descendant, closes every question, and owns up to a once call", () => {
  const roles = { lead: { delegates: ["worker"] }, worker: { tools: ["pay", "ask_user"] } };
  const run = story({ lead: "lead", roles, tools });
  run.calls("lead", ["plan", { steps: [step("a"), step("b"), step("c", { needs: ["a"] })] }]);
  run.calls("a", ["pay"]);
  run.calls("b", ["ask_user", { question: "Which?" }]);
  const events = types(run.order({ type: "cancel" }));
  expect(events).toEqual(expect.arrayContaining(["tool.in_doubt a", "person.released b"]));
  expect(events.at(-1)).toBe("run.cancelled");
  expect(new Set(Object.values(run.statuses()))).toEqual(new Set(["cancelled"]));
  expect(run.effects()).toEqual([]);
});
