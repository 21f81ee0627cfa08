import { expect, test } from "vitest";
import { story } from "../story.fixture.ts";

const files = [{ path: "pay/AGENTS.md", text: "WHOLE-CENTS" }];
const read = (path) => ["read_file", { path }];
const agent = (role = {}) => story({ lead: "a", roles: { a: { tools: ["read_file"], ...role } } });
const instructed = (run) => run.effect("a", "tool").work(run.env).invocation.instructed;

test("a subfolder's instructions follow the turn's results once, and are the same after a crash", () => {
  const run = agent();
  run.calls("a", read("pay/a.js"), read("pay/b.js"));
  run.toolReturns("a", { status: "ok", output: "A", files });
  run.toolReturns("a", { status: "ok", output: "B", files });
  const request = run.request("a");
  expect(request.messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "tool", "user"]);
  expect(run.prompt("a").match(/WHOLE-CENTS/g)).toHaveLength(1);
  run.crash();
  expect(run.request("a")).toEqual(request);
  run.calls("a", read("pay/c.js"));
  expect(instructed(run).known).toEqual(["pay/AGENTS.md"]);
});

test("they outlast compaction", () => {
  const run = agent({ contextTokens: 8000 });
  run.calls("a", read("pay/a.js"));
  run.toolReturns("a", { status: "ok", output: "FIRST-RESULT", files });
  for (let turn = 0; run.all("context.compacted").length === 0; turn += 1) {
    run.calls("a", read(`${turn}.js`));
    if (run.effects().some(({ kind }) => kind === "tool"))
      run.toolReturns("a", { status: "ok", output: "x ".repeat(3000) });
  }
  expect(run.prompt("a")).toContain("WHOLE-CENTS");
  expect(run.prompt("a")).not.toContain("FIRST-RESULT");
});

test("a role that includes nothing hears of no subfolder", () => {
  const run = agent({ include: [] });
  run.calls("a", read("pay/a.js"));
  expect(instructed(run)).toBeUndefined();
});
