import { describe, expect, test } from "vitest";
import { step, story, teamOf, tool, types } from "../../story.fixture.ts";

const alone = (role = {}, rest = {}) => story({ lead: "a", roles: { a: role }, ...rest });

describe("a result", () => {
  const output = { type: "object", required: ["n"] };

  test.each([
    ["a think block", "<think>Hmm.</think>\nYes.", "Yes."],
    ["a think block that the template opened", "Hmm.</think>\n\nYes.", "Yes."],
    ["a fence around JSON", '```json\n{"n": 1}\n```', '{"n": 1}'],
    ["nothing, around code", "```js\nrun()\n```\n", "```js\nrun()\n```\n"],
    ["nothing, where a tag is only mentioned", "Use `<think>` and `</think>`.", "Use `<think>` and `</think>`."],
  ])("loses %s", (_, said, kept) => {
    const run = alone();
    run.says("a", said);
    expect(run.summary().output).toBe(kept);
  });

  test.each([
    '<tool_call>{"name": "finish", "arguments": {}}</tool_call>',
    '{"name": "finish", "arguments": {"result": "x"}}',
    'I will call it:\n```json\n{"name": "give_up", "parameters": {}}\n```',
    '[{"type": "function", "function": {"name": "finish", "arguments": "{}"}}]',
    'finish(result="x")',
    'I am done.\n{\n  "name": "finish",\n  "arguments": {"result": "x"}\n}',
    '{"name": "give_up", "arguments": {}}\n{"name": "finish", "arguments": {}}',
    'Here:\n```tool_call\n{"name": "finish", "arguments": {"result": "Run ```ls```."}}\n```',
  ])("is never the printed call %s", (text) => {
    const run = alone();
    run.says("a", text);
    expect(run.news("a")).toContain("tool call as text");
  });

  test("of finish keeps its think tags", () => {
    const run = alone();
    run.calls("a", ["finish", { result: "<think>An example.</think>\nThe parser drops these." }]);
    expect(run.summary().output).toBe("<think>An example.</think>\nThe parser drops these.");
  });

  test.each([
    ["It printed <function total at 0x7f>, so call it.", "completed"],
    ["<function=finish>{}</function>", "running"],
  ])("%s leaves the run %s", (text, status) => {
    const run = alone();
    run.says("a", text);
    expect(run.summary().status).toBe(status);
  });

  test("goes back twice, and then fails the task", () => {
    const run = alone({ output });
    run.says("a", "");
    run.calls("a", ["finish", { result: {} }]);
    expect(run.news("a")).toContain("required property 'n'");
    run.says("a", "Not JSON.");
    expect(run.summary().error?.code).toBe("invalid_output");
  });

  test("that was cut off is continued, and joined", () => {
    const run = alone({ output });
    run.reply("a", { text: '{"n": "one ', finish: "length" });
    run.says("a", 'two"}');
    expect(run.summary().output).toEqual({ n: "one two" });
  });

  test("does not count if a call beside it failed unseen", () => {
    const run = alone({ tools: ["write_file"] });
    run.calls("a", ["finish", { result: "Written." }], ["write_file", { path: "a", content: "" }]);
    run.toolReturns("a", { status: "failed", output: "Protected." });
    expect(run.news("a")).toMatch(/Not yet[\s\S]*Protected/);
  });
});

describe("a failed model call", () => {
  const broken = { kind: "transient", message: "503." } as const;

  test("is retried after a doubling delay that is in the log, and then fails the task", () => {
    const run = alone({ retries: 2, backoff: "1s" });
    const dueTimes = [1, 2].map(() => {
      run.model("a", broken);
      run.crash();
      const failedMs = run.env.nowMs;
      expect(types(run.waitsOut())).toContain("task.continued a");
      return run.env.nowMs - failedMs;
    });
    expect(dueTimes).toEqual([1125, 2250]);
    run.model("a", broken);
    expect(run.summary().error).toMatchObject({
      code: "model_error",
      message: expect.stringContaining("tried 3 times"),
    });
  });
});

describe("limits", () => {
  test("a deadline leaves out waits and downtime", () => {
    const run = alone({ deadline: "10s", tools: ["ask_user"] });
    run.env.nowMs = 3000;
    run.calls("a", ["ask_user", { question: "Which?" }]);
    run.env.nowMs = 100_000;
    run.person({ text: "This." });
    run.env.nowMs = 200_000;
    run.crash();
    expect(run.effect("a", "deadline").work()).toMatchObject({ dueMs: 207_000 });
    run.when({ type: "due", effect: run.effect("a", "deadline") });
    expect(run.summary().error?.code).toBe("deadline_exceeded");
  });

  test("a spent budget lets calls in flight finish, and a raised one loses no child's work", () => {
    const file = { lead: "a", roles: { a: { delegates: ["b"] }, b: { tools: ["list_files"] } } };
    const run = story({ ...file, limits: { tokens: 200 } });
    run.calls("a", ["delegate", { role: "b", task: "One." }], ["delegate", { role: "b", task: "Two." }]);
    run.calls("b", ["list_files"]);
    run.toolReturns("b", { status: "ok", output: "THE-FILES" });
    expect(run.thinking()).toEqual(["b-3"]);
    run.says("b-3", "Two.");
    expect(run.summary().error?.code).toBe("budget_exceeded");
    run.order({ type: "resume", team: teamOf(file) });
    expect(run.thinking()).toEqual(["b"]);
    expect(run.news("b")).toBe("THE-FILES");
  });

  test("cost counts cached tokens at their own price", () => {
    const run = alone({}, { prices: { "openai/m": { input: 3, output: 15, cachedInput: 0.3 } } });
    run.reply("a", { text: "Done.", usage: { inputTokens: 2e6, cachedInputTokens: 1e6, outputTokens: 1e6 } });
    expect(run.summary().usage.cost).toBe(18.3);
  });

  test("usage that is not reported is estimated", () => {
    const run = alone();
    run.reply("a", { text: "x".repeat(400), usage: undefined });
    expect(run.all("model.replied")[0]?.data.usage).toMatchObject({ estimated: true, outputTokens: 100 });
  });
});

describe("a long conversation", () => {
  const read = (run: ReturnType<typeof story>, output: string) => {
    run.calls("a", ["read_file", { path: "f" }]);
    const events = run.toolReturns("a", { status: "ok", output });
    // These are about what stays whatever the agent's summary says, so it gives none.
    return events.at(-1)?.data.summaryOf ? [...events, ...run.says("a", "")] : events;
  };

  test("loses its oldest exchanges whole, and keeps the brief and the task", () => {
    const run = alone({ tools: ["read_file"], contextTokens: 4000 });
    for (let index = 0; index < 12; index++) read(run, `PART-${index}.${"x".repeat(2000)}`);
    expect(run.all("context.compacted").length).toBeGreaterThan(0);
    expect(run.prompt("a")).toMatch(/The request\.[\s\S]*Carry out the brief[\s\S]*PART-11\./);
    expect(run.prompt("a")).not.toContain("PART-0.");
    expect(
      run
        .request("a")
        .messages.slice(0, 4)
        .map(({ role }) => role),
    ).toEqual(["user", "user", "assistant", "tool"]);
  });

  test("keeps what a person answered or refused, which cannot be read again", () => {
    const tools = { send: tool("once", { approval: true }) };
    const run = alone({ tools: ["read_file", "ask_user", "send"], contextTokens: 4000 }, { tools });
    run.calls("a", ["ask_user", { question: "Which separator?" }]);
    run.person({ text: "SEMICOLONS" });
    run.calls("a", ["send"]);
    run.person({ approve: false, reason: "NEVER-ON-FRIDAYS" });
    for (let index = 0; index < 20; index++) read(run, "x".repeat(2000));
    expect(run.all("context.compacted").length).toBeGreaterThan(1);
    expect(run.prompt("a")).toMatch(/Which separator\?[\s\S]*SEMICOLONS[\s\S]*NEVER-ON-FRIDAYS/);
  });

  test("is compacted when the service says that it overflows, and fails when nothing is left to drop", () => {
    const run = alone({ tools: ["read_file"] });
    read(run, "One.");
    read(run, "Two.");
    const overflow = { kind: "overflow", message: "Too long." } as const;
    expect(types(run.model("a", overflow))).toEqual(["model.failed a", "context.compacted a", "model.requested a"]);
    run.model("a", overflow);
    expect(run.summary().error?.code).toBe("context_overflow");
  });

  test("has results that together pass the context cut further, and can read on in each", () => {
    const run = alone({ tools: ["read_file"], contextTokens: 8000 });
    run.calls("a", ...[0, 1, 2, 3].map((n): [string, object] => ["read_file", { path: `f${n}` }]));
    for (const n of [0, 1, 2, 3])
      run.toolReturns("a", { status: "ok", output: `START-${n}${"x".repeat(9000)}END-${n}` });
    expect(run.news("a")).toMatch(/START-0[\s\S]*START-3/);
    expect(run.prompt("a").length).toBeLessThan(16_000);
    run.calls("a", ["read_result", /read_result with (\{.*\})/.exec(run.news("a"))?.[1]]);
    expect(run.news("a")).toMatch(/x+END-0$/);
  });

  test("has a needed result cut only if it cannot fit, and never the brief", () => {
    const plan = [step("a"), step("b", { needs: ["a"] })];
    const run = story({ roles: { worker: { contextTokens: 8000 } }, plan }, { request: "R".repeat(9000) });
    run.says("a", `${"x".repeat(50_000)}THE-END`);
    expect(run.prompt("b")).toMatch(/R{9000}[\s\S]*x{1000}[\s\S]*Cut at/);
    run.calls("b", ["read_result", { task: "a", offset: 50_000 }]);
    expect(run.news("b")).toBe("THE-END");
  });

  test("leaves a lead its children, and their results", () => {
    const run = story({
      lead: "a",
      roles: { a: { delegates: ["b"], tools: ["read_file"], contextTokens: 4000 }, b: {} },
    });
    run.calls(
      "a",
      ["delegate", { role: "b", task: "Count the north." }],
      ["delegate", { role: "b", task: "Count the south." }],
    );
    run.says("b", "STOCK-1");
    run.says("b-3", "STOCK-2");
    for (let index = 0; index < 20; index++) read(run, "x".repeat(2000));
    expect(run.prompt("a")).toContain("- b (b: Count the north.): completed\n- b-3 (b: Count the south.): completed");
    run.calls("a", ["read_result", { task: "b-3" }]);
    expect(run.news("a")).toBe("STOCK-2");
  });

  test("keeps each earlier message as the same object, so that its bytes stay the same", () => {
    const run = alone({ tools: ["read_file"] });
    read(run, "One.");
    const before = run.request("a");
    read(run, "Two.");
    const after = run.request("a");
    for (const [index, message] of before.messages.entries()) expect(after.messages[index]).toBe(message);
    expect([after.system, after.tools]).toEqual([before.system, before.tools]);
  });

  test("shows a long result in part, and the rest by offset", () => {
    const run = alone({ tools: ["fetch_url"] });
    run.calls("a", ["fetch_url", { url: "https://example.com" }]);
    run.toolReturns("a", { status: "ok", output: `${"x".repeat(30_000)}THE-REST` });
    expect(run.news("a")).not.toContain("THE-REST");
    run.calls("a", ["read_result", /read_result with (\{.*\})/.exec(run.news("a"))?.[1]]);
    expect(run.news("a")).toBe("THE-REST");
  });
});

describe("a hand-off", () => {
  test("gives the needed results whole, lists those further up, and marks every assumption", () => {
    const plan = [step("a"), step("b", { needs: ["a"] }), step("c", { needs: ["b"] }), step("other")];
    const run = story({ roles: { worker: {} }, plan });
    run.calls("a", ["finish", { result: "RESULT-A", assumptions: ["UTC."] }]);
    run.says("other", "RESULT-OTHER");
    run.says("b", "B".repeat(50_000));
    expect(run.prompt("c")).toMatch(/B{50000}[\s\S]*- a: Do a\.[\s\S]*<unconfirmed_assumptions>\n- a: UTC\./);
    expect(run.prompt("c")).not.toContain("RESULT-A");
    run.calls("c", ["read_result", { task: "a" }], ["read_result", { task: "other" }]);
    expect(run.news("c")).toContain("RESULT-A");
    expect(run.news("c")).not.toContain("RESULT-OTHER");
  });

  test("shows a child's assumptions even when its result is cut", () => {
    const run = story({ lead: "a", roles: { a: { delegates: ["b"] }, b: {} } });
    run.calls("a", ["delegate", { role: "b", task: "Write." }]);
    run.calls("b", ["finish", { result: "x".repeat(40_000), assumptions: ["DATES-ARE-UTC"] }]);
    expect(run.news("a")).toContain("DATES-ARE-UTC");
  });

  test("fills in $from, and fails the step where a path leads nowhere", () => {
    const args = { body: { $from: "a", path: "/items/1" }, about: [{ $from: "request" }] };
    const plan = [step("a"), { id: "send", tool: "act", args }, step("lost", { input: { $from: "a", path: "/none" } })];
    const run = story({ roles: { worker: {} }, plan, tools: { act: tool() } });
    run.says("a", '{"items": ["x", "y"]}');
    expect(run.all("tool.requested")[0]?.data.call.arguments).toBe('{"body":"y","about":["The request."]}');
    expect(run.summary().tasks[2]?.error).toMatchObject({
      code: "invalid_input",
      message: expect.stringContaining("/none"),
    });
  });
});

test("a plan that awaits approval is refused as soon as others have used up the tasks that it needs", () => {
  const run = story({
    roles: { worker: { delegates: ["helper"] }, careful: { delegates: ["helper"], approvePlans: true }, helper: {} },
    limits: { tasks: 3 },
    plan: [step("a", { role: "careful" }), step("b")],
  });
  const plan = { steps: [{ id: "help", role: "helper", task: "Help." }] };
  run.calls("a", ["plan", plan]);
  expect(run.summary().questions).toHaveLength(1);
  run.calls("b", ["plan", plan]);
  expect([run.summary().questions, run.thinking()]).toEqual([[], ["a", "help"]]);
});
