import { describe, expect, test } from "vitest";
import { checkTeam } from "../index.ts";
import { step, story, teamOf, tool, types } from "../story.fixture.ts";

describe("an agent that starts afresh", () => {
  /** "a" has mailed, itself or through a child, and is then invalidated. */
  function invalidated({ delegating = false, link = "needs" } = {}) {
    const run = story({
      plan: [step("first"), step("a", { [link]: ["first"] })],
      roles: { worker: { tools: ["mail", "bash"], delegates: ["helper"] }, helper: { tools: ["mail"] } },
      tools: { mail: tool("once", { parameters: { type: "object", properties: { to: {} } } }) },
    });
    run.says("first", "Done.");
    if (delegating) run.calls("a", ["delegate", { role: "helper", task: "Mail." }]);
    const [mailer = ""] = run.thinking();
    run.calls(mailer, ["mail", { to: "Ada" }]);
    run.toolReturns(mailer);
    run.calls(mailer, ["bash", { command: "ls" }]);
    if (!delegating) run.toolReturns(mailer);
    run.order({ type: "rework", step: "first", feedback: "Again." });
    run.says("first", "Changed.");
    return run;
  }

  test.each([false, true])(
    "is told of its once calls, and repeats one only with approval (child: %s)",
    (delegating) => {
      const run = invalidated({ delegating });
      expect(run.prompt("a")).toMatch(/mail with {"to":"Ada"}, by "\w+". It succeeded./);
      expect(types(run.calls("a", ["mail", { to: "Bob" }]))).not.toContain("tool.started a");
      expect(run.summary().questions[0]?.text).toContain('mail with {"to":"Ada"}');
      expect(types(run.person({ approve: true }))).toContain("tool.started a");
    },
  );

  test("cannot get around that through a new child", () => {
    const run = invalidated();
    run.calls("a", ["delegate", { role: "helper", task: "Mail." }]);
    run.calls(run.thinking()[0] ?? "", ["mail", { to: "Ada" }]);
    expect(run.summary().status).toBe("waiting");
  });

  test("needs no approval for bash, but does for a mail even as a reviewer", () => {
    expect(types(invalidated().calls("a", ["bash", { command: "ls" }]))).toContain("tool.started a");
    expect(types(invalidated({ link: "reviews" }).calls("a", ["mail", { to: "Ada" }]))).toContain("person.asked a");
  });
});

describe("a tool's retries", () => {
  const flaky = tool("idempotent", { retries: 2, backoff: "2s" });
  const failure = { status: "failed", output: "Busy." } as const;

  test("go under one key, after a pause that doubles and outlives a crash", () => {
    const run = story({ plan: [{ id: "a", tool: "flaky" }], tools: { flaky } });
    for (const result of [failure, { status: "unknown", output: "Timed out." } as const]) {
      run.toolReturns("a", result);
      run.crash();
      run.waitsOut();
    }
    run.toolReturns("a", failure);
    const pauses = run.all("tool.retrying").map(({ at, data }) => Date.parse(data.retryAt) - Date.parse(at));
    expect(pauses).toEqual([2250, 4500]);
    expect(run.all("tool.started")).toHaveLength(3);
    expect(new Set(run.all("tool.started").map(({ data }) => data.key)).size).toBe(1);
    expect(run.summary().status).toBe("failed");
  });

  test("are for a check that could not run, not for its verdict", () => {
    const plan = [step("a"), { id: "check", tool: "flaky", reviews: ["a"] }];
    const run = story({ plan, roles: { worker: {} }, tools: { flaky } });
    run.says("a", "Done.");
    run.toolReturns("check", { status: "broken", output: "No such program." });
    run.waitsOut();
    expect(types(run.toolReturns("check", failure))).toContain("task.sent_back a");
    expect(run.all("tool.retrying")).toHaveLength(1);
  });

  test("are a mistake on a once tool", () => {
    const team = teamOf({ plan: [{ id: "a", tool: "pay" }], tools: { pay: tool("once", { retries: 1 }) } });
    expect([...checkTeam(team)]).toMatchObject([{ path: ["tools", "pay", "retries"] }]);
  });
});
