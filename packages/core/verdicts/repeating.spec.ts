import { describe, expect, test } from "vitest";
import { RunState } from "../index.ts";
import { forkOf, step } from "../story.fixture.ts";
import { keepsFolder } from "./folder-turn.ts";
import { accepts, attempts, check, FAILS, leaves, polished, repo, running, works, writes } from "./verdicts.fixture.ts";

const ship = { id: "ship", ask: "Ship it?", needs: ["polish"] };
const push = { id: "push", tool: "push", needs: ["polish"] };
const review = (id: string, rest = {}) => step(id, { reviews: ["code"], ...rest });

describe("a check whose files have changed", () => {
  test.each([
    ["the run completes", [], "completed"],
    ["a person is asked", [ship], "waiting"],
  ])("runs again before %s, and its pass invalidates nothing", (_, later, status) => {
    const run = polished(later);
    expect([running(run), run.summary().status]).toEqual([["test"], "running"]);
    run.toolReturns("test");
    expect([run.summary().status, run.all("task.invalidated")]).toEqual([status, []]);
    expect(attempts(run)).toMatchObject({ code: 1, test: 2, polish: 1 });
  });

  test("runs again before a guarded step, and once for a whole list of them", () => {
    const run = polished([{ ...push, each: [1, 2] }]);
    expect(running(run)).toEqual(["test"]);
    run.toolReturns("test");
    leaves(run, "push.1", "pushed.log");
    expect(running(run)).toEqual(["push.2"]);
    leaves(run, "push.2", "pushed.log");
    run.toolReturns("test");
    expect([run.summary().status, attempts(run).test]).toEqual(["completed", 3]);
  });

  test("sends the work back if it now fails, and says who changed what", () => {
    const run = polished([push]);
    run.toolReturns("test", FAILS);
    expect(run.news("code")).toMatch(/"polish" changed "b\.js".*not ok - adds/s);
    expect(run.statuses()).toMatchObject({ polish: "pending", push: "pending" });
    works(run, "code", "b.js");
    run.toolReturns("test");
    expect(run.prompt("polish")).toMatch(/sent back.*"polish" changed/s);
  });

  test("only tells a writer that has no reworks left, if that has yet to begin anew", () => {
    const later = [step("polish", { needs: ["test"] }), step("notes", { needs: ["polish"] })];
    const roles = { worker: { instructions: "Work.", tools: ["bash", "push"] } };
    const run = repo([step("code"), check, ...later], { roles, limits: { reworks: 0 } });
    works(run, "code", "a.js");
    run.toolReturns("test");
    run.says("polish", "Done.");
    writes(run, "notes", "b.js");
    run.order({ type: "rework", step: "polish", feedback: "Push it." });
    run.calls("polish", ["push"]);
    run.toolReturns("test", FAILS);
    expect(run.all("task.sent_back").at(-1)).toMatchObject({ task: "notes", data: { by: "test", counted: false } });
    expect(run.summary().error?.code).toBe("rework_limit");
  });

  test("runs again before an agent makes a call that cannot be made twice", () => {
    const roles = { worker: { instructions: "Work.", tools: ["bash", "push"] } };
    const run = repo([step("code"), check, step("polish", { needs: ["test"] })], { roles });
    works(run, "code", "a.js");
    run.toolReturns("test");
    writes(run, "polish", "a.js");
    run.calls("polish", ["push"]);
    expect(running(run)).toEqual(["test"]);
    run.toolReturns("test");
    expect(running(run)).toEqual(["polish"]);
  });

  test.each([
    [["a.js"], "test"],
    [["a.snap"], "test"],
    [[], "push"],
  ])("looks at the folder after a wait, and with changes to %j goes on with %s", (paths, next) => {
    const run = repo([step("code"), check, { ...ship, needs: ["test"] }, { ...push, needs: ["ship"] }]);
    works(run, "code", "a.js");
    const result = { status: "ok", output: "", snapshot: "tree" } as const;
    run.when({ type: "tool", effect: run.effect("test", "tool"), result, changed: { paths: ["a.snap"], count: 1 } });
    run.person({ approve: true });
    expect([running(run), run.summary().status]).toEqual([[], "running"]);
    run.when({ type: "compared", effect: run.effect("test", "compare"), changed: { paths, count: paths.length } });
    expect(running(run)).toEqual([next]);
  });

  test("fails the run if it cannot be run, keeps all results, and is tried again by resume", () => {
    const run = polished();
    run.toolReturns("test", { status: "broken", output: "No such program." });
    expect(run.summary().error?.message).toMatch(/"test" had to be done again.*No such program/);
    expect(run.statuses()).toEqual({ code: "completed", test: "failed", polish: "completed" });
    run.order({ type: "resume" });
    run.toolReturns("test");
    expect([run.summary().status, attempts(run).polish]).toEqual(["completed", 1]);
  });

  test("goes on after a crash, and ends with a cancel", () => {
    const run = polished();
    run.crash();
    expect(running(run)).toEqual(["test"]);
    run.order({ type: "cancel" });
    expect([run.summary().status, run.all("task.invalidated")]).toEqual(["cancelled", []]);
  });

  test("counts a command that a crash cut off as a change", () => {
    const run = repo([step("code"), check, step("polish", { needs: ["test"] })]);
    works(run, "code", "a.js");
    run.toolReturns("test");
    run.calls("polish", ["bash", { command: "sed" }]);
    run.crash();
    if (running(run).length > 0) run.toolReturns("polish");
    run.says("polish", "Done.");
    expect(running(run)).toEqual(["test"]);
  });

  test("is not outdated by what checks write", () => {
    const run = repo([step("code"), check, { ...check, id: "format", args: { fix: true }, needs: ["test"] }]);
    works(run, "code", "a.js");
    leaves(run, "test", "a.snap");
    leaves(run, "format", "a.js");
    expect(run.summary().status).toBe("completed");
  });

  test("runs again in a fork whose folder has its parent's later work", () => {
    const run = repo([step("code"), check, step("polish", { needs: ["test"] })]);
    works(run, "code", "a.js");
    run.toolReturns("test");
    const at = run.log.length;
    works(run, "polish", "b.js");
    const fork = forkOf(run, at);
    fork.order({ type: "resume" });
    fork.says("polish", "Nothing to do.");
    expect(running(fork)).toEqual(["test"]);
  });
});

describe("a check in a lead's plan", () => {
  const planned = (id: string) => ({ steps: [step(id), { id: `${id}-test`, tool: "suite", reviews: [id] }] });
  function led() {
    const run = repo(undefined);
    run.calls("lead", ["plan", planned("one")]);
    works(run, "one", "a.js");
    run.toolReturns("one-test");
    return run;
  }

  test("runs again on the lead's own edit, and a failure reaches the child and then the lead", () => {
    const run = led();
    works(run, "lead", "a.js");
    run.toolReturns("one-test", FAILS);
    expect(run.news("one")).toContain('"lead" changed "a.js"');
    works(run, "one", "a.js");
    run.toolReturns("one-test");
    expect(run.news("lead")).toContain('"one-test" sent back "one"');
    run.says("lead", "Mended.");
    expect(run.summary()).toMatchObject({ status: "completed", output: "Mended." });
  });

  test("is covered by a later check that makes the same call", () => {
    const run = led();
    run.calls("lead", ["plan", planned("two")]);
    works(run, "two", "b.js");
    run.toolReturns("two-test");
    run.says("lead", "Done.");
    expect([run.summary().status, attempts(run)["one-test"]]).toEqual(["completed", 1]);
  });
});

describe("a review", () => {
  function reviewed(...paths: string[]) {
    const run = repo([step("code"), review("review"), step("polish", { needs: ["review"] })]);
    works(run, "code", "a.js");
    writes(run, "review", "a.js");
    accepts(run, "review");
    run.workspace.diff = "+polished";
    works(run, "polish", ...paths);
    return run;
  }

  test("stands if only its reviewer changed its diff", () => {
    expect(reviewed("NOTES.md").summary().status).toBe("completed");
  });

  test("is made again, with the new diff, if another task has", () => {
    const run = reviewed("a.js");
    expect(run.news("review")).toMatch(/\+polished.*"polish" changed "a\.js"/s);
    accepts(run, "review");
    expect([run.summary().status, attempts(run).polish]).toEqual(["completed", 1]);
  });

  test("by a person is asked for again after the checks, unless the diff is as it was", () => {
    const after = (diff: string) => {
      const plan = [step("code"), check, { ...ship, needs: ["test"], reviews: ["code"] }];
      const run = repo([...plan, step("polish", { needs: ["ship"] })]);
      run.workspace.diff = "+first";
      works(run, "code", "a.js");
      run.toolReturns("test");
      run.person({ approve: true });
      run.workspace.diff = diff;
      works(run, "polish", "a.js");
      expect(run.summary().questions).toEqual([]);
      run.toolReturns("test");
      return run.summary();
    };
    expect(after("+second").questions[0]?.text).toMatch(/accepted this before.*"polish" changed.*\+second/s);
    expect(after("+first").status).toBe("completed");
  });

  test("does not go back and forth for ever between two reviewers who write", () => {
    const run = repo([step("code"), review("ann"), review("bob", { needs: ["ann"] })], { limits: { reworks: 1 } });
    works(run, "code", "a.js");
    for (let turns = 0; turns < 20 && run.thinking().length > 0; turns++) {
      const [reviewer = ""] = run.thinking();
      writes(run, reviewer, "a.js");
      accepts(run, reviewer);
    }
    expect(run.summary().error).toMatchObject({ code: "rework_limit", message: /keep changing/ });
  });
});

test("a gate is asked again if its diff changed while it was open", () => {
  const run = repo([step("code"), step("other"), { ...ship, needs: ["code"] }, { ...push, needs: ["ship"] }]);
  works(run, "code", "a.js");
  run.workspace.diff = "+other";
  works(run, "other", "a.js");
  run.person({ approve: true });
  expect(run.summary().questions[0]?.text).toMatch(/changed while this question was open.*\+other/s);
  run.person({ approve: true });
  expect(running(run)).toEqual(["push"]);
});

test("a run keeps its folder from a change until its checks pass, but not while it waits for a person", () => {
  const run = repo([
    step("code"),
    { id: "go", ask: "Go?", needs: ["code"] },
    { ...check, needs: ["go"] },
    step("tell", { needs: ["test"] }),
  ]);
  const keeps = () => keepsFolder(RunState.from(run.log));
  const seen = [keeps()];
  for (const next of [
    () => writes(run, "code", "a.js"),
    () => run.says("code", "Done."),
    () => run.person({ approve: true }),
    () => run.toolReturns("test"),
    () => writes(run, "tell", "b.js"),
  ]) {
    next();
    seen.push(keeps());
  }
  expect(seen).toEqual([false, true, false, true, false, true]);
});

describe("an agent that hears a message, and makes a call that must wait for verdicts", () => {
  function asked(to: string) {
    const roles = { worker: { instructions: "Work.", tools: ["bash", "push"] } };
    const plan = [step("code"), review("judge"), step("polish", { needs: ["judge"] }), { id: "pause", wait: "1d" }];
    const run = repo(plan, { roles, limits: { children: 1 } });
    works(run, "code", "a.js");
    accepts(run, "judge");
    works(run, "polish", "a.js");
    run.order({ type: "say", to, text: "Push it." });
    run.calls(to, ["push"]);
    return run;
  }

  test("leaves room for them to be made again", () => {
    expect(asked("polish").thinking()).toEqual(["judge"]);
  });

  test("does not wait for its own", () => {
    expect(running(asked("judge"))).toEqual(["judge"]);
  });
});

test("a message that becomes a follow-up withdraws the result of a review that is being made again", () => {
  const run = repo([step("code"), review("judge"), step("polish", { needs: ["judge"] })]);
  works(run, "code", "a.js");
  accepts(run, "judge");
  works(run, "polish", "a.js");
  run.order({ type: "say", text: "Mind the tabs.", to: "judge" });
  run.calls("judge", ["bash", { command: "look" }]);
  accepts(run, "judge");
  expect(run.all("task.followed_up")).toHaveLength(1);
  expect(run.all("task.invalidated").map(({ task }) => task)).toEqual(["polish"]);
});
