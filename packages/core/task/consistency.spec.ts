import { describe, expect, test } from "vitest";
import { Decider } from "../run/decider.ts";
import { step, story, teamOf, tool, types } from "../story.fixture.ts";

const roles = { worker: {} };
const rework = (feedback = "Mend it.", steps?: string[]): [string, object] => [
  "review",
  { verdict: "rework", feedback, steps },
];
const accept: [string, object] = ["review", { verdict: "accept", feedback: "Fine." }];

describe("rework", () => {
  const plan = [
    step("study"),
    step("code", { needs: ["study"] }),
    step("docs", { needs: ["code"] }),
    step("review", { reviews: ["code"] }),
  ];

  test("invalidates what rests on the result, stops it if it runs, and leaves the rest", () => {
    const run = story({ roles, plan });
    run.says("study", "Notes.");
    run.says("code", "V1");
    expect(types(run.calls("review", rework("Off by one.")))).toEqual([
      "model.replied review",
      "task.completed review",
      "task.sent_back code",
      "task.invalidated review",
      "task.invalidated docs",
      "task.started code",
      "model.requested code",
    ]);
    expect(run.prompt("code")).toMatch(/V1[\s\S]*Off by one/);
    run.says("code", "V2");
    expect(run.thinking()).toEqual(["docs", "review"]);
    expect(run.prompt("docs")).toContain("V2");
    expect(run.prompt("review")).not.toMatch(/V1|Off by one/);
  });

  test("counts a late reply of a stopped attempt for cost, and for nothing else", () => {
    const run = story({ roles, plan });
    run.says("study", "Notes.");
    run.says("code", "V1");
    const late = run.effect("docs", "model");
    run.calls("review", rework());
    run.says("code", "V2");
    const result = {
      kind: "reply",
      text: "Docs of V1.",
      calls: [],
      finish: "stop",
      usage: { inputTokens: 7, outputTokens: 0 },
    } as const;
    expect(types(run.when({ type: "model", effect: late, result }))).toEqual(["model.discarded docs"]);
    expect(run.summary().usage).toMatchObject({ modelCalls: 4, inputTokens: 407 });
  });

  test("has a step that is both sent back and downstream wait, and then continue with the new result", () => {
    const run = story({
      roles,
      plan: [step("api"), step("ui", { needs: ["api"] }), step("review", { reviews: ["api", "ui"] })],
    });
    run.says("api", "API-1");
    run.says("ui", "UI-1");
    run.calls("review", rework("Both."));
    expect(run.thinking()).toEqual(["api"]);
    run.says("api", "API-2");
    expect(run.prompt("ui")).toContain("UI-1");
    expect(run.news("ui")).toMatch(/API-2[\s\S]*Both/);
  });

  test("fails the step at the limit, and resume gives it fresh reworks and the last feedback", () => {
    const run = story({ roles, plan: [step("code"), step("review", { reviews: ["code"] })], limits: { reworks: 0 } });
    run.says("code", "V1");
    run.calls("review", rework("Still wrong."));
    expect(run.summary().error?.code).toBe("rework_limit");
    expect(run.statuses()).toEqual({ code: "failed", review: "skipped" });
    run.order({ type: "resume" });
    expect(run.news("code")).toContain("Still wrong.");
    run.says("code", "V2");
    run.calls("review", accept);
    expect(run.summary().status).toBe("completed");
  });

  test("asks before a once step runs again, but not before a check does", () => {
    const steps = [
      step("code"),
      { id: "test", tool: "check", reviews: ["code"] },
      { id: "ship", tool: "act", needs: ["test"] },
    ];
    const run = story({ roles, plan: steps, tools: { check: tool(), act: tool() } });
    for (const version of ["V1", "V2"]) {
      run.says("code", version);
      run.toolReturns("test");
      if (version === "V2") break;
      run.toolReturns("ship");
      run.order({ type: "rework", step: "code", feedback: "Again." });
    }
    expect(run.summary()).toMatchObject({ status: "waiting", questions: [{ kind: "approval", task: "ship" }] });
    run.person({ approve: true });
    const keys = run.all("tool.started").map(({ data }) => data.key);
    expect(new Set(keys).size).toBe(4);
  });

  test("does not blame the reviewed step for a check that could not be run", () => {
    const run = story({
      roles,
      plan: [step("code"), { id: "test", tool: "act", reviews: ["code"] }],
      tools: { act: tool() },
    });
    run.says("code", "V1");
    run.toolReturns("test", { status: "broken", output: "No such program." });
    expect(run.statuses()).toEqual({ code: "completed", test: "failed" });
  });

  test("by a person's ask step is not counted", () => {
    const run = story({
      roles,
      plan: [step("code"), { id: "ok", ask: "Ship it?", reviews: ["code"] }],
      result: "code",
      limits: { reworks: 0 },
    });
    run.says("code", "V1");
    expect(run.summary().questions[0]?.text).toMatch(/Ship it\?[\s\S]*V1/);
    run.person({ text: "Shorter." });
    run.says("code", "V2");
    run.person({ approve: true });
    expect(run.summary().output).toBe("V2");
  });

  test("of a lead's child, after the run has ended, reaches the run's result", () => {
    const run = story({ lead: "lead", roles: { ...roles, lead: { delegates: ["worker"] } } });
    run.calls("lead", ["plan", { steps: [step("draft"), step("other")] }]);
    run.says("draft", "Draft 1");
    run.says("other", "Other");
    run.says("lead", "Final 1");
    run.order({ type: "rework", step: "draft", feedback: "Warmer." });
    expect(run.thinking()).toEqual(["draft"]);
    run.says("draft", "Draft 2");
    expect(run.news("lead")).toContain("Draft 2");
    run.says("lead", "Final 2");
    expect(run.summary().output).toBe("Final 2");
  });

  test("of a grandchild waits for its parent, which a paused wave holds back", () => {
    const run = story({ lead: "worker", roles: { worker: { delegates: ["worker"] } } });
    run.calls("worker", ["plan", { mode: "wave", steps: [step("a"), step("b", { needs: ["a"] })] }]);
    run.calls("a", ["plan", { steps: [step("part")] }]);
    run.says("part", "Part 1");
    run.says("a", "A1");
    run.order({ type: "rework", step: "part", feedback: "Again." });
    expect(run.thinking()).toEqual(["worker"]);
    run.calls("worker", ["continue_plan", { action: "continue" }]);
    expect(run.thinking()).toEqual(["part"]);
    run.says("part", "Part 2");
    expect(run.news("a")).toContain("Part 2");
  });

  test("takes the assumptions of an invalidated parent's children with it", () => {
    const run = story({ plan: [step("a"), step("b", { needs: ["a"] })], roles: { worker: { delegates: ["worker"] } } });
    run.says("a", "A1");
    run.calls("b", ["delegate", { role: "worker", task: "Part." }]);
    run.calls("worker", ["finish", { result: "Part.", assumptions: ["From A1."] }]);
    expect(run.summary().assumptions).toHaveLength(1);
    run.order({ type: "rework", step: "a", feedback: "Again." });
    expect(run.summary().assumptions).toEqual([]);
  });
});

describe("before the run is settled", () => {
  const sendBack = { type: "rework", id: "back", run: "r", step: "a", feedback: "Again." } as const;

  test("a person's rework has already invalidated what built on the step, and started nothing", () => {
    const run = story({
      plan: [step("a"), step("b", { needs: ["a"] }), { id: "ok", ask: "Well?", needs: ["b"] }],
      roles,
    });
    run.says("a", "A1");
    run.says("b", "B1");
    expect(types(new Decider(run.log).accept(sendBack, run.env))).toEqual([
      "task.sent_back a",
      "task.invalidated b",
      "task.invalidated ok",
      "person.released ok",
    ]);
  });

  test("a reply to a task that has just been stopped is refused", () => {
    const run = story({ plan: [step("a")], roles: { worker: { tools: ["ask_user"] } } });
    run.calls("a", ["ask_user", { question: "Well?" }]);
    const question = run.summary().questions[0]?.id ?? "";
    run.when(sendBack);
    const decider = new Decider(run.log.slice(0, run.all("task.sent_back")[0]?.seq));
    const reply = { type: "reply", id: "late", run: "r", question, reply: { text: "Yes." } } as const;
    expect(() => decider.accept(reply, run.env)).toThrow(/no longer needed/);
  });
});

describe("verify", () => {
  const checks = (...met: boolean[]): [string, object] => [
    "verify",
    { checks: met.map((ok, index) => ({ id: `R${index + 1}`, met: ok, evidence: "Seen." })) },
  ];

  test("checks each paragraph, item and constraint, and keeps the output of a run that falls short", () => {
    const brief = { request: "Export it.\n\nIt has:\n- a filter\n- a header", constraints: ["UTF-8"] };
    const run = story({ lead: "worker", verify: "worker", roles, limits: { reworks: 0 } }, brief);
    run.calls("worker", ["finish", { result: "The export.", assumptions: ["Dates are UTC."] }]);
    expect(run.prompt("verify")).toMatch(
      /Dates are UTC[\s\S]*R1: Export it\.\nR2: It has:\nR3: a filter\nR4: a header\nR5: UTF-8/,
    );
    run.calls("verify", checks(true, true));
    expect(run.news("verify")).toContain("Missing: R3, R4, R5");
    run.calls("verify", checks(true, true, false, true, true));
    expect(run.summary()).toMatchObject({
      status: "failed",
      output: "The export.",
      error: { code: "unmet_requirements" },
    });
  });
});

describe("a failed step", () => {
  const plan = [step("a"), step("b", { needs: ["a"] }), step("free")];

  test("has its dependents skipped while other branches go on, and resume redoes only those", () => {
    const run = story({ roles, plan });
    run.calls("a", ["give_up", { reason: "No data." }]);
    expect(run.statuses()).toEqual({ a: "failed", b: "skipped", free: "running" });
    run.says("free", "Done.");
    expect(run.summary().error).toEqual({ code: "gave_up", message: '"a" failed: No data.' });
    run.order({ type: "resume" });
    expect(run.statuses()).toEqual({ a: "running", b: "pending", free: "completed" });
  });

  test("takes a new team's steps on resume, unless that team lacks one that has started", () => {
    const run = story({ roles, plan: plan.slice(0, 2) });
    run.calls("a", ["give_up", { reason: "No." }]);
    expect(() => run.order({ type: "resume", team: teamOf({ roles, plan: [step("b")] }) })).toThrow(
      /lacks the step "a"/,
    );
    run.order({ type: "resume", team: teamOf({ roles, plan: [step("a"), step("c", { needs: ["a"] })] }) });
    run.says("a", "A");
    run.says("c", "C");
    expect(run.summary()).toMatchObject({ status: "completed", output: "C" });
  });
});

describe("resume, after an outage that failed the lead", () => {
  const outage = { kind: "fatal", message: "401." } as const;
  const led = () => story({ lead: "lead", roles: { ...roles, lead: { delegates: ["worker"] } } });
  const steps = [step("a"), step("b", { needs: ["a"] }), step("c", { needs: ["b"] })];

  test("goes on with the children that it failed first", () => {
    const run = led();
    run.calls("lead", ["plan", { steps }]);
    run.says("a", "A");
    run.model("b", outage);
    run.model("lead", outage);
    run.order({ type: "resume" });
    expect(run.thinking()).toEqual(["b"]);
    run.says("b", "B");
    run.says("c", "RESULT-C");
    expect(run.news("lead")).toContain("RESULT-C");
  });

  test("leaves a child whose failure the lead had dealt with", () => {
    const run = led();
    run.calls("lead", ["delegate", { role: "worker", task: "One way." }]);
    run.model("worker", outage);
    run.calls("lead", ["delegate", { role: "worker", task: "Another way." }]);
    run.says("worker-3", "Done.");
    run.model("lead", outage);
    run.order({ type: "resume" });
    expect(run.thinking()).toEqual(["lead"]);
  });

  test("keeps a plan that was between waves", () => {
    const run = led();
    run.calls("lead", ["plan", { mode: "wave", steps }]);
    run.says("a", "A");
    run.model("lead", outage);
    expect(run.statuses()).toEqual({ lead: "failed", a: "completed", b: "skipped", c: "skipped" });
    run.order({ type: "resume" });
    run.calls("lead", ["continue_plan", { action: "continue" }]);
    expect(run.thinking()).toEqual(["b"]);
  });
});
