import { describe, expect, test } from "vitest";
import { step, story, tool, types } from "../story.fixture.ts";

const alone = { lead: "worker", roles: { worker: {} } };
const pair = { roles: { worker: {} }, plan: [step("a"), step("b"), step("c", { needs: ["a", "b"] })] };
const withTool = (effect: string, rest = {}) => ({
  lead: "worker",
  roles: { worker: { tools: ["pay"] } },
  tools: { pay: tool(effect, rest) },
});

describe("an amendment", () => {
  test("cancels nothing, and reaches agents at work and those that start later, in order", () => {
    const run = story(pair);
    expect(types(run.order({ type: "tell", text: "In French." }))).toEqual(["run.told"]);
    run.order({ type: "tell", text: "No, in German." });
    for (const id of ["a", "b"]) {
      run.says(id, "Hello.");
      expect(run.news(id)).toMatch(/In French.*No, in German/s);
      run.says(id, "Hallo.");
    }
    expect(run.prompt("c")).toMatch(/The request.*In French.*No, in German/s);
    expect(run.summary().amendments).toEqual(["In French.", "No, in German."]);
  });

  test("holds back a call with an effect, and costs the agent none of its turns", () => {
    const run = story({ ...withTool("once"), roles: { worker: { tools: ["pay"], turns: 1 } } });
    run.order({ type: "tell", text: "Do not pay." });
    run.calls("worker", ["pay"]);
    expect(run.all("tool.started")).toEqual([]);
    run.says("worker", "Not paid.");
    expect(run.summary().output).toBe("Not paid.");
  });

  test.each([
    ["idempotent", 1],
    ["none", 2],
  ])("during the wait for a retry leaves a call whose effect is %s at %i tries", (effect, tries) => {
    const run = story(withTool(effect, { retries: 1 }));
    run.calls("worker", ["pay"]);
    run.toolReturns("worker", { status: "failed", output: "Busy." });
    run.order({ type: "tell", text: "Do not pay." });
    run.waitsOut();
    expect(run.all("tool.started")).toHaveLength(tries);
    if (tries === 1) expect(run.news("worker")).toMatch(/may have taken effect.*Do not pay/s);
  });

  test("withdraws the approval of the call that it holds back, while another question stays open", () => {
    const run = story({ ...withTool("once", { approval: true }), roles: { worker: { tools: ["pay", "ask_user"] } } });
    run.calls("worker", ["ask_user", { question: "Which?" }], ["pay"]);
    expect(run.summary().questions).toHaveLength(2);
    run.order({ type: "tell", text: "Do not pay." });
    expect(run.summary().questions).toMatchObject([{ topic: "question" }]);
  });

  test("is one more requirement for the verifier", () => {
    const run = story({ ...alone, roles: { worker: {}, judge: {} }, verify: "judge" });
    run.says("worker", "Hello.");
    run.order({ type: "tell", text: "In French." });
    run.calls("verify", ["verify", { checks: [{ id: "R1", met: true, evidence: "Seen." }] }]);
    expect(run.news("verify")).toContain("R2: In French.");
  });
});

test("a word for one task reaches no other", () => {
  const run = story(pair);
  run.order({ type: "tell", text: "Be brief.", to: "a" });
  run.says("a", "Long.");
  run.says("b", "Long.");
  expect(run.thinking()).toEqual(["a"]);
  run.says("a", "Short.");
  expect(run.prompt("c")).not.toContain("Be brief.");
  expect(() => run.order({ type: "tell", text: "More.", to: "a" })).toThrow("would stop c");
});

describe("a follow-up", () => {
  test("goes on with the conversation that gave the result", () => {
    const run = story(alone);
    run.says("worker", "Hello.");
    run.order({ type: "tell", text: "In French." });
    run.crash();
    expect(run.prompt("worker")).toMatch(/Hello.*In French/s);
    run.says("worker", "Bonjour.");
    expect(run.summary()).toMatchObject({ status: "completed", output: "Bonjour." });
  });

  test("is refused where no agent gave the result, and names the steps that can be reopened", () => {
    const run = story({
      ...alone,
      lead: undefined,
      tools: { send: tool() },
      plan: [step("a"), { id: "send", tool: "send", needs: ["a"] }],
    });
    run.says("a", "Hello.");
    run.toolReturns("send");
    expect(() => run.order({ type: "tell", text: "In French." })).toThrow(/no agent.*reopen: a/s);
    run.order({ type: "tell", text: "In French.", to: "a" });
    expect(run.news("a")).toContain("In French.");
  });
});

describe("what a person said is not lost", () => {
  const chain = { roles: { worker: {} }, plan: [step("a"), step("b", { needs: ["a"] })] };
  const completed = () => {
    const run = story(chain);
    for (const id of ["a", "b"]) run.says(id, "Done.");
    return run;
  };

  test("feedback that is newer than an amendment says so", () => {
    const run = completed();
    run.order({ type: "tell", text: "Use commas." });
    run.says("b", "With commas.");
    run.order({ type: "rework", step: "a", feedback: "Use tabs after all." });
    expect(run.news("a")).toMatch(/tabs after all.*latest word.*Use commas/s);
  });

  test("a task that starts afresh still has what it was told", () => {
    const run = completed();
    run.order({ type: "tell", text: "Sign it.", to: "b" });
    run.says("b", "Signed.");
    run.order({ type: "rework", step: "a", feedback: "Again." });
    run.says("a", "Other.");
    expect(run.prompt("b")).toContain("Sign it.");
  });

  test("an amendment that no agent would hear is refused", () => {
    const run = story({ ...chain, plan: [step("a"), { id: "ok", ask: "Send it?", needs: ["a"] }] });
    run.says("a", "Done.");
    expect(() => run.order({ type: "tell", text: "In French." })).toThrow(/reopen: a/);
  });

  test("the finished items of a step are told too", () => {
    const run = story({ ...chain, plan: [step("port", { each: ["x", "y"] })] });
    run.says("port.1", "Done.");
    run.order({ type: "tell", text: "In French.", to: "port" });
    expect(run.news("port.1")).toContain("In French.");
  });

  test("a `when` that reads into prose fails its step", () => {
    const run = story({ ...chain, plan: [step("a"), step("b", { when: { $from: "a", path: "/ok" } })] });
    run.says("a", "I think so.");
    expect(run.summary().error).toMatchObject({ code: "invalid_input", message: expect.stringContaining("not JSON") });
  });
});
