import { describe, expect, test } from "vitest";
import { Playbook } from "../../../../schemas/playbook.ts";
import { step, story } from "../../story.fixture.ts";

describe("an agent is told why it lacks a tool", () => {
  test("at the depth limit", () => {
    const run = story({ lead: "a", roles: { a: { delegates: ["a"] } }, limits: { depth: 1 } });
    run.calls("a", ["delegate", { role: "a", task: "Help." }]);
    const [child = ""] = run.thinking();
    run.calls(child, ["delegate", { role: "a", task: "Help." }]);
    expect(run.news(child)).toMatch(/Valid choices: read_result, finish, give_up[\s\S]*limits\.depth is 1/);
  });

  test("as a reviewer", () => {
    const run = story({ roles: { worker: {} }, plan: [step("a"), step("b", { reviews: ["a"] })] });
    run.says("a", "Done.");
    run.calls("b", ["finish", { result: "Fine." }]);
    expect(run.news("b")).toContain("Your task ends with review.");
  });
});

test("a side turn is asked for text, and can open the results that its conversation lists", () => {
  const plan = [step("a"), step("b", { needs: ["a"] }), step("c", { needs: ["b"] }), step("d", { needs: ["c"] })];
  const run = story({ roles: { worker: { tools: ["ask_agent"], output: {} } }, plan });
  for (const id of ["a", "b", "c"]) run.says(id, `RESULT-${id}`);
  run.calls("d", ["ask_agent", { to: "c", question: "Why?", wait: true }]);
  const [side = ""] = run.thinking();
  // It reads the cache of the agent that it answers for.
  const [own, agents] = [run.request(side), run.request("c")];
  expect([own.system, own.tools]).toEqual([agents.system, agents.tools]);
  expect(run.news(side)).toContain("Reply with the answer as text");
  run.calls(side, ["read_result", { task: "a" }], ["finish", { result: "Because." }]);
  expect(run.news(side)).toMatch(/RESULT-a[\s\S]*Reply with the answer as text/);
});

describe("with a playbook", () => {
  const steps = [
    { id: "write", goal: "Write.", tools: ["write_file"] },
    { id: "read", goal: "Read.", tools: ["read_file"] },
  ];
  const led = (role = {}) => {
    const run = story({ lead: "a", roles: { a: { playbook: "p", tools: ["write_file", "read_file"], ...role } } });
    const equipment = { tools: [], playbook: Playbook.parse({ name: "p", steps }) };
    run.when({ type: "equipped", effect: run.effect("a", "prepare"), equipment });
    return run;
  };

  test("no work starts before the approach is approved, and the agent is told so", () => {
    const run = led({ approvePlans: true });
    run.calls("a", ["write_file", { path: "f", content: "" }]);
    expect(run.news("a")).toContain("Reply in text with how you will go about the steps");
  });

  test("a step stays open when a call beside step_done has failed unseen", () => {
    const run = led();
    run.when({ type: "memories", effect: run.effect("a", "prepare"), memories: [] });
    run.calls("a", ["write_file", { path: "f", content: "" }], ["step_done", { evidence: "Written." }]);
    run.toolReturns("a", { status: "failed", output: "The disk is full." });
    expect(run.news("a")).toMatch(/disk is full[\s\S]*Not yet/);
    run.calls("a", ["read_file", { path: "f" }]);
    expect(run.news("a")).toContain('The playbook step "write" does not name it.');
  });
});

test("a step's keys that came later are not in the plan tool of a stored run, whose cache they would void", () => {
  const run = story({ lead: "a", roles: { a: { delegates: ["a"] } } });
  Object.assign(run.log[0].data, { wording: undefined });
  run.crash();
  const { parameters } = run.request("a").tools.find(({ name }) => name === "plan");
  expect(Object.keys(parameters.properties.steps.items.properties).sort().join(" ")).toBe(
    "args ask each id input needs reviews role task tool when",
  );
});
