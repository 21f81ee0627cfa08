import { describe, expect, test } from "vitest";
import { forkOf, step, story, teamOf, tool, types } from "../story.fixture.ts";

const TEAM = {
  plan: [step("coder"), { id: "test", tool: "suite", reviews: ["coder"] }],
  result: "coder",
  roles: { worker: { tools: ["write_file", "pay"], turns: 3 } },
  tools: { suite: tool("idempotent"), pay: tool("once") },
};

function write(run) {
  run.calls("coder", ["write_file", { path: "a", content: String(run.log.length) }]);
  const result = { status: "ok", output: "Written." };
  run.when({ type: "tool", effect: run.effect("coder", "tool"), result, changed: { paths: ["a"], count: 1 } });
}

function completed() {
  const run = story(TEAM);
  write(run);
  run.says("coder", "The result.");
  run.toolReturns("test");
  return run;
}

const say = (run, text, rest = {}) => run.order({ type: "say", text, ...rest });
const texts = (run) => run.summary().messages.map(({ text }) => text);
const testRuns = (run) => run.all("tool.requested").length;

describe("a message to a run that has completed", () => {
  test("is a plain turn, and an answer leaves all as it was", () => {
    const run = completed();
    say(run, "Why?");
    expect(run.news("coder")).toBe("Why?");
    run.says("coder", "Because.");
    expect(run.summary()).toMatchObject({ status: "completed", output: "The result.", amendments: [] });
    expect(texts(run)).toEqual(["Why?", "Because."]);
    expect(testRuns(run)).toBe(1);
  });

  test("runs nothing again even after an undo, until it leads to work", () => {
    const run = completed();
    run.order({ type: "undo", redo: false, last: false, written: { paths: ["a"], count: 1 }, seen: run.log.length });
    say(run, "What was that?");
    run.says("coder", "A try.");
    expect([run.summary().status, testRuns(run)]).toEqual(["completed", 1]);
  });

  test("has stale checks made again once its agent turns to a call that cannot be taken back", () => {
    const run = completed();
    run.order({ type: "undo", redo: false, last: false, written: { paths: ["a"], count: 1 }, seen: run.log.length });
    say(run, "Pay now.");
    run.calls("coder", ["pay"]);
    run.toolReturns("test");
    expect(run.called().slice(-2)).toEqual(["suite", "pay"]);
  });

  test.each([
    ["a changed file", (run) => [write(run), run.says("coder", "Added.")]],
    ["finish", (run) => run.calls("coder", ["finish", { result: "Added." }])],
  ])("is a follow-up after %s", (_, work) => {
    const run = completed();
    say(run, "Add one.");
    work(run);
    run.toolReturns("test");
    expect(run.summary()).toMatchObject({ status: "completed", output: "Added.", amendments: ["Add one."] });
    expect(texts(run)).toEqual(["Add one.", "Added."]);
  });

  test("comes after those before it, with turns of its own, through a crash", () => {
    const run = completed();
    for (let n = 1; n <= 5; n++) say(run, `Question ${n}?`);
    for (let n = 1; n <= 5; n++) {
      run.crash();
      expect(run.news("coder")).toBe(`Question ${n}?`);
      run.says("coder", `Answer ${n}.`);
    }
    expect(texts(run).slice(-4)).toEqual(["Question 4?", "Answer 4.", "Question 5?", "Answer 5."]);
    expect(run.summary().status).toBe("completed");
  });

  test("fails the run if it gets no reply, and a resume or another message goes on", () => {
    const run = completed();
    say(run, "Why?");
    run.model("coder", { kind: "fatal", message: "Bad key." });
    expect(run.summary().error.message).toMatch(/could not reply.*Bad key/);
    const moved = forkOf(run);
    say(moved, "Never mind.");
    expect(moved.news("coder")).toBe("Why?\nNever mind.");
    run.order({ type: "resume" });
    run.says("coder", "Because.");
    expect(run.summary()).toMatchObject({ status: "completed", output: "The result." });
  });
});

describe("a message that is cut short", () => {
  test.each([
    ["while a file is written", (run) => run.calls("coder", ["write_file", { path: "a", content: "B" }])],
    ["after a file was written", write],
  ])("%s is a follow-up, so the files are checked", (_, work) => {
    const run = completed();
    say(run, "Rename it.");
    work(run);
    run.order({ type: "cancel" });
    say(run, "Where are we?");
    run.says("coder", "Renamed.");
    run.says("coder", "The new result.");
    run.toolReturns("test");
    expect(run.summary()).toMatchObject({ status: "completed", output: "The new result.", amendments: ["Rename it."] });
    expect(testRuns(run)).toBe(2);
  });

  test("before any change leaves the result as it was", () => {
    const run = completed();
    say(run, "Rename it.");
    run.order({ type: "cancel" });
    say(run, "Never mind.");
    run.says("coder", "Fine.");
    expect(run.summary()).toMatchObject({ status: "completed", output: "The result.", amendments: [] });
  });

  test("by an amendment leads to a new result", () => {
    const run = completed();
    say(run, "Why?");
    run.order({ type: "tell", text: "Use semicolons." });
    run.says("coder", "Because.");
    run.says("coder", "With semicolons.");
    run.toolReturns("test");
    expect(run.summary()).toMatchObject({ status: "completed", output: "With semicolons." });
  });
});

describe("a message to an agent at work", () => {
  test("holds back the next try of a call with an effect", () => {
    const run = story({ ...TEAM, tools: { ...TEAM.tools, pay: { ...tool("idempotent"), retries: 2 } } });
    run.calls("coder", ["pay"]);
    run.toolReturns("coder", { status: "failed", output: "Busy." });
    expect(run.log.at(-1).type).toBe("tool.retrying");
    say(run, "Do not pay.");
    run.waitsOut();
    expect(run.all("tool.started")).toHaveLength(1);
    expect(run.news("coder")).toContain("Do not pay.");
  });

  test("holds back a call with an effect until it has been heard", () => {
    const run = story(TEAM);
    say(run, "Do not pay.");
    expect(types(run.calls("coder", ["pay"]))).not.toContain("tool.started coder");
    expect(run.news("coder")).toMatch(/Not done.*Do not pay/s);
  });

  test("is answered without that becoming the result", () => {
    const run = story(TEAM);
    run.calls("coder", ["write_file", { path: "a", content: "A" }]);
    say(run, "How far are you?");
    run.toolReturns("coder");
    run.says("coder", "Half way.");
    expect(run.news("coder")).toContain("go on with your task");
    run.says("coder", "The result.");
    run.toolReturns("test");
    expect(run.summary().output).toBe("The result.");
    expect(texts(run)).toEqual(["How far are you?", "Half way."]);
  });

  test("that crosses its result is heard before anything is begun on that", () => {
    const run = story(TEAM);
    say(run, "One more thing?");
    run.says("coder", "The result.");
    expect([run.news("coder"), testRuns(run)]).toEqual(["One more thing?", 0]);
    run.says("coder", "No.");
    run.toolReturns("test");
    expect(run.summary()).toMatchObject({ status: "completed", output: "The result." });
  });

  test("sets a cancelled run going, and is heard at once", () => {
    const run = story(TEAM);
    run.order({ type: "cancel" });
    say(run, "Use tabs instead.");
    expect(run.news("coder")).toContain("Use tabs instead.");
  });
});

test("a message is refused where the result is no agent's, and can name one", () => {
  const run = story({ ...TEAM, result: "test" });
  run.says("coder", "The result.");
  run.toolReturns("test");
  expect(() => say(run, "Why?")).toThrow(/Name one that can: coder/);
  say(run, "Why?", { to: "coder" });
  run.says("coder", "Because.");
  expect(texts(run)).toEqual(["Why?", "Because."]);
});

describe("a reviewer", () => {
  const reviewed = () => story({ ...TEAM, plan: [step("coder"), step("critic", { reviews: ["coder"] })] });
  const accept = (run) => run.calls("critic", ["review", { verdict: "accept", feedback: "Fine." }]);
  function followUp(run, text) {
    say(run, text);
    write(run);
    run.says("coder", "Added.");
  }

  test("sees a correction that the agent only acknowledged", () => {
    const run = reviewed();
    run.calls("coder", ["write_file", { path: "a", content: "A" }]);
    say(run, "Use tabs.");
    run.toolReturns("coder");
    run.says("coder", "Noted.");
    run.says("coder", "The result.");
    expect(run.prompt("critic")).toContain("<user>\nUse tabs.\n</user>\n<agent>\nNoted.\n</agent>");
  });

  test("sees what a yes was to, and a plain follow-up only once", () => {
    const run = reviewed();
    run.says("coder", "The result.");
    accept(run);
    followUp(run, "Add a header.");
    expect(run.prompt("critic").split("Add a header.")).toHaveLength(2);
    accept(run);
    say(run, "Add an export too.");
    run.says("coder", "As CSV?");
    followUp(run, "Yes.");
    expect(run.prompt("critic")).toMatch(/Add an export too.*As CSV\?.*Yes\./s);
  });

  test("is told which requests an undo withdrew", () => {
    const run = reviewed();
    run.says("coder", "The result.");
    accept(run);
    followUp(run, "Add b.");
    accept(run);
    run.order({ type: "undo", redo: false, last: true, written: { paths: ["a"], count: 1 }, seen: run.log.length });
    followUp(run, "Add c.");
    expect(run.prompt("critic")).toMatch(/Add b\..*is withdrawn.*Add c\./s);
  });
});

test("a new message moves on from one that got no reply, while another step is at work", () => {
  const run = story({ ...TEAM, plan: [step("coder"), step("other")] });
  run.says("coder", "The result.");
  say(run, "Why?");
  run.model("coder", { kind: "fatal", message: "Bad key." });
  say(run, "Are you there?");
  run.says("coder", "Yes.");
  run.says("other", "Done.");
  expect(run.summary()).toMatchObject({ status: "completed", output: "The result." });
});

test("a lead that waits for a reopened plan takes a message as a follow-up as soon as a child changes a file", () => {
  const roles = { lead: { delegates: ["worker"] }, worker: { tools: ["write_file"] } };
  const run = story({ lead: "lead", roles });
  run.calls("lead", ["plan", { steps: [step("coder")] }]);
  run.says("coder", "Done.");
  run.order({ type: "rework", step: "coder", feedback: "Again." });
  run.calls("lead", ["read_result", { task: "coder" }]);
  say(run, "Add a test too.");
  write(run);
  expect(types(run.log)).toContain("task.followed_up lead");
  expect(types(run.crash())).not.toContain("task.followed_up lead");
});

test("a message that becomes a follow-up is heard at once by an agent whose call waits for a person", () => {
  const tools = { pay: tool("once", { approval: true }) };
  const run = story({ ...TEAM, tools, plan: [step("payer"), step("coder")] });
  run.says("coder", "The result.");
  run.calls("payer", ["pay"]);
  say(run, "Pay less.");
  run.calls("coder", ["finish", { result: "Less." }]);
  expect([run.summary().questions, run.news("payer")]).toEqual([[], expect.stringContaining("Pay less.")]);
});

test("a message stays with its agent if a change of team makes a tool's result the run's", () => {
  const file = { ...TEAM, plan: [step("coder")], result: undefined };
  const run = story(file);
  say(run, "Why?");
  run.order({ type: "resume", team: teamOf({ ...file, plan: [step("coder"), { id: "pay", tool: "pay" }] } as object) });
  run.toolReturns("pay");
  run.says("coder", "The result.");
  run.says("coder", "Because.");
  expect(texts(run)).toEqual(["Why?", "Because."]);
});

test("what a person tells an agent that a cancel then cuts off, in the middle of a change, is still heard", () => {
  const run = story({ lead: "a", roles: { a: { tools: ["write_file"] } } });
  run.says("a", "Done.");
  run.order({ type: "say", text: "Add a file." });
  run.calls("a", ["write_file", { path: "f", content: "x" }]);
  run.order({ type: "tell", text: "Mind the tabs." });
  run.order({ type: "cancel" });
  run.order({ type: "rework", step: "a", feedback: "Go on." });
  expect(run.prompt("a")).toContain("Mind the tabs.");
});
