import { expect, test } from "vitest";
import { Decider, summarize } from "../../index.ts";
import { forkOf, step, story, teamOf, tool } from "../../story.fixture.ts";

const roles = { worker: {} };
const chain = (last = {}, ...more: object[]) => ({
  roles,
  tools: { pay: tool() },
  plan: [step("port", { each: ["a", "b", "c"] }), ...more, step("check", { each: { $from: "port" }, ...last })],
});

test("an item goes on down a chain of lists by itself, and the results keep their order", () => {
  const run = story({ roles, plan: [...chain().plan, step("sum", { each: { $from: "check" } })] });
  run.says("port.3", "same");
  run.says("check.3", "third");
  expect(run.thinking()).toEqual(["port.1", "port.2", "sum.3"]);
  run.crash();
  run.says("port.1", "first");
  run.says("port.2", "same");
  for (const id of ["check.2", "check.1", "sum.1", "sum.2", "sum.3"]) run.says(id, id);
  expect(run.summary()).toMatchObject({ status: "completed", output: ["sum.1", "sum.3", "sum.2"] });
  expect(run.all("model.replied")).toHaveLength(9);
});

test("other needs, a condition and a guarded tool are waited for", () => {
  const gated = story(chain({ needs: ["ok"] }, { id: "ok", ask: "Go on?" }));
  gated.says("port.1", "x");
  expect(gated.thinking()).toEqual(["port.2", "port.3"]);
  gated.person({ approve: true });
  expect(gated.thinking()).toContain("check.1");

  const unwanted = story(chain({ when: { $from: "flag" } }, step("flag")));
  unwanted.says("flag", "no");
  unwanted.says("port.1", "x");
  expect(unwanted.thinking()).toEqual(["port.2", "port.3"]);

  for (const [eager, called] of [
    [undefined, []],
    [true, ["pay"]],
  ]) {
    const paying = story(chain({ role: undefined, task: undefined, tool: "pay", eager }));
    paying.says("port.1", "x");
    expect(paying.called()).toEqual(called);
  }
});

test("when the list fails, the items that were done early are kept for its resume", () => {
  const run = story(chain());
  run.says("port.3", "x");
  run.says("check.3", "kept");
  run.says("port.2", "y");
  run.calls("port.1", ["give_up", { reason: "No." }]);
  expect([run.summary().status, run.thinking()]).toEqual(["failed", []]);
  run.order({ type: "resume" });
  for (const id of ["port.1", "check.1", "check.2"]) run.says(id, id);
  expect(run.summary().output).toEqual(["check.1", "check.2", "kept"]);
});

test("an item whose source is sent back is stopped, and done on the new result", () => {
  const run = story(chain());
  run.says("port.1", "old");
  run.order({ type: "rework", step: "port.1", feedback: "Again." });
  expect(run.thinking()).toEqual(["port.1", "port.2", "port.3"]);
  for (const id of ["port.1", "port.2", "port.3"]) run.says(id, `new ${id}`);
  expect(run.thinking().map((id) => /<item>\n(.*)/.exec(run.prompt(id))?.[1])).toEqual([
    "new port.1",
    "new port.2",
    "new port.3",
  ]);
});

test.each([
  ["lacks", [], 'lacks the step "check"'],
  ["makes another kind of", [step("check", { needs: ["port"] })], "another kind of step"],
])("a team that %s a step whose items have begun does not fit", (_, rest, problem) => {
  const run = story(chain());
  run.says("port.1", "x");
  const team = teamOf({ ...chain(), plan: [chain().plan[0], ...rest] });
  expect(() => run.order({ type: "resume", team })).toThrow(problem);
});

test("a run whose log ends before an item's head start does not count as waiting", () => {
  const run = story({ ...chain(), roles: { worker: { tools: ["ask_user"] } } });
  for (const id of ["port.2", "port.3"]) run.calls(id, ["ask_user", { question: "Which?" }]);
  run.says("port.1", "x");
  const { seq } = run.all("task.completed")[0];
  expect(summarize(new Decider(run.log.slice(0, seq)).state).status).toBe("running");
});

test("a question for all of a list's early items still holds once their step has started", () => {
  const plan = [
    step("port", { each: ["a", "b", "c"] }),
    step("all", { each: { $from: "port" }, role: "payer", eager: true }),
  ];
  const run = forkOf(story({ roles: { ...roles, payer: { tools: ["pay"] } }, tools: { pay: tool() }, plan }));
  run.order({ type: "resume" });
  for (const id of ["port.1", "port.2"]) run.says(id, id);
  for (const id of ["all.1", "all.2"]) run.calls(id, ["pay"]);
  run.says("port.3", "last");
  run.person({ approve: true });
  expect([run.called(), run.summary().questions]).toEqual([["pay", "pay"], []]);
});

test("an item that joins a list which has ended is never called skipped", () => {
  const run = story(chain());
  run.says("port.3", "x");
  run.says("check.3", "kept");
  run.says("port.2", "y");
  run.says("check.2", "kept too");
  run.calls("port.1", ["give_up", { reason: "No." }]);
  run.order({ type: "resume" });
  run.says("port.1", "z");
  expect(run.thinking()).toEqual(["check.1"]);
  expect(run.all("task.skipped").map(({ task }) => task)).not.toContain("check.1");
});
