import { describe, expect, test } from "vitest";
import { step, story, teamOf, tool } from "../../../story.fixture.ts";

const log = (middle: string) =>
  `${"ok - a case\n".repeat(9000)}${middle}\n${"ok - a case\n".repeat(9000)}# THE-SUMMARY`;
const patch = (path: string, added: string) =>
  `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n+${added}\n`;

function reviewed() {
  const plan = [
    step("code", { role: "coder" }),
    { id: "test", tool: "suite", reviews: ["code"] },
    step("review", { needs: ["test"], reviews: ["code"] }),
  ];
  const run = story({ plan, roles: { coder: { tools: ["write_file"] }, worker: {} }, tools: { suite: tool("none") } });
  run.says("code", "Written.");
  return run;
}

describe("a check's log", () => {
  test("that failed reaches the coder with the failure, and the rest can be searched", () => {
    const run = reviewed();
    const output = log("not ok - SUMS\n  actual: -1\nok - next\n# SEED 42").replaceAll("ok - a case", "# a case\nok");
    run.toolReturns("test", { status: "failed", output });
    expect(run.news("code")).toMatch(/not ok - SUMS\n {2}actual: -1[\s\S]*THE-SUMMARY/);
    expect(run.news("code")).not.toContain("SEED");
    run.calls("code", ["read_result", { task: "test", pattern: "(?i)seed" }]);
    const [, offset] = /(\d+): # SEED 42$/.exec(run.news("code")) ?? [];
    run.calls("code", ["read_result", { task: "test", offset }]);
    expect(run.news("code")).toMatch(/^# SEED 42\n# a case/);
  });

  test("that failed loses only its passes, where that is enough", () => {
    const run = reviewed();
    run.toolReturns("test", { status: "failed", output: log("a stray print\nok - next\nnot ok - SUMS") });
    expect(run.news("code")).toContain(
      "ok - a case\na stray print\nnot ok - SUMS\nok - a case\n# THE-SUMMARY\n[17999 lines",
    );
  });

  test("that passed is only its end to the reviewer, who gets the diff", () => {
    const run = reviewed();
    run.workspace.diff = patch("sum.js", "a + b");
    run.toolReturns("test", { status: "ok", output: log("ok - MIDDLE") });
    expect(run.prompt("review")).toMatch(/THE-SUMMARY[\s\S]*\+a \+ b\n<\/diff>[\s\S]*<task>/);
    expect(run.prompt("review").length).toBeLessThan(2000);
    run.calls("review", ["read_result", { task: "test", pattern: "MIDDLE" }]);
    expect(run.news("review")).toContain("ok - MIDDLE");
  });

  test.each([
    ["(", "Unterminated group"],
    ["^(a+)+$", "too long"],
  ])("is not searched with the pattern %s", (pattern, cause) => {
    const run = reviewed();
    run.toolReturns("test", { status: "ok", output: log(`${"a".repeat(80)}!`) });
    run.calls("review", ["read_result", { task: "test", pattern }]);
    expect(run.news("review")).toContain(cause);
  });
});

test("a verifier is told which checks passed", () => {
  const plan = [step("code"), { id: "test", tool: "suite", reviews: ["code"] }];
  const run = story({ plan, result: "code", verify: "worker", roles: { worker: {} }, tools: { suite: tool("none") } });
  run.says("code", "Written.");
  run.toolReturns("test");
  expect(run.prompt("verify")).toContain("- test: suite (accepted code)");
});

test("a long diff names the files past its cut, which can be read", () => {
  const run = reviewed();
  run.workspace.diff = patch("lock.json", "x".repeat(40_000)) + patch("src/sum.js", "THE-FIX");
  run.toolReturns("test");
  const [, offset] = /- src\/sum\.js, at offset (\d+)/.exec(run.prompt("review")) ?? [];
  run.calls("review", ["read_result", { task: "(diff)", offset }]);
  expect(run.news("review")).toBe(patch("src/sum.js", "THE-FIX"));
});

test("an included file is given once, and again only when it has changed", () => {
  const plan = [step("first", { role: "plain" }), step("a", { needs: ["first"] })];
  const run = story({ plan, roles: { plain: {}, worker: { tools: ["read_file"] } } });
  run.workspace.files = [{ path: "AGENTS.md", text: "USE-TABS" }];
  run.says("first", "Go.");
  expect(run.prompt("a")).toContain('<file of="AGENTS.md">\nUSE-TABS');
  run.says("a", "Done.");
  run.order({ type: "rework", step: "a", feedback: "Again." });
  expect(run.news("a")).not.toContain("AGENTS.md");
  run.says("a", "Done.");
  run.workspace.files = [{ path: "AGENTS.md", text: "USE-SPACES" }];
  run.order({ type: "rework", step: "a", feedback: "Again." });
  expect(run.news("a")).toContain("USE-SPACES");
});

test.each([
  [{ tools: ["bash"] }, ["AGENTS.md"]],
  [{ tools: ["fetch_url"] }, undefined],
  [{ tools: ["read_file"], playbook: "book" }, undefined],
  [{ tools: ["read_file"], include: [] }, []],
])("the role %j includes %j", (a, include) => {
  expect(teamOf({ lead: "a", roles: { a } }).roles.a?.include).toEqual(include);
});

test.each([
  [{ tools: [] }, {}, /The run started on 1970-01-01 \(UTC\)\.$/],
  [{ tools: ["bash"] }, { protect: ["ci/**"] }, /no network[\s\S]*Read-only: ci\/\*\*/],
  [{ tools: ["bash"] }, { sandbox: { network: true } }, /has the network/],
  [{ tools: ["bash"] }, { sandbox: "none" }, /no sandbox/],
])("the role %j in the team %j is told %s", (a, team, told) => {
  expect(story({ lead: "a", roles: { a }, ...team }).request("a").system).toMatch(told);
});

test("a new team has an agent's MCP tools listed again, and so does a server's word", () => {
  const file = (tools: string[]) => ({ lead: "a", mcp: { far: { command: ["far"] } }, roles: { a: { tools } } });
  const remote = (name: string) =>
    ({
      kind: "mcp",
      name: `far__${name}`,
      server: "far",
      remoteName: name,
      description: "",
      parameters: {},
      effect: "none",
    }) as const;
  const run = story(file(["far.one"]));
  const equip = (...names: string[]) =>
    run.when({ type: "equipped", effect: run.effect("a", "prepare"), equipment: { tools: names.map(remote) } });
  equip("one");
  run.order({ type: "resume", team: teamOf(file(["far.*"])) });
  run.calls("a", ["far__one"]);
  run.toolReturns("a");
  equip("one", "two");
  expect(run.tools("a")).toEqual(["far__one", "far__two", "read_result", "finish", "give_up"]);
  run.calls("a", ["far__two"]);
  run.toolReturns("a", { status: "ok", output: "Done.", mcpTools: [remote("three")] });
  expect(run.tools("a")).toEqual(["far__three", "read_result", "finish", "give_up"]);
});

test("a reviewer, and no other step, is told what the user answered to the agent whose work it judges", () => {
  const plan = [step("code"), step("review", { reviews: ["code"] }), step("docs", { needs: ["code"] })];
  const run = story({ plan, result: "code", roles: { worker: { tools: ["ask_user"] } } });
  run.calls("code", ["ask_user", { question: "Lists too?" }]);
  run.person({ text: "Only plain flags." });
  run.says("code", "Written.");
  expect(run.prompt("review")).toMatch(/Go by their answers.*Lists too\?.*Only plain flags\./s);
  run.calls("review", ["review", { verdict: "accept", feedback: "Good." }]);
  expect(run.prompt("docs")).not.toContain("Only plain flags.");
});
