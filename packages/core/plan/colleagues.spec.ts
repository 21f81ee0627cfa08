import { expect, test } from "vitest";
import { step, story, tool } from "../story.fixture.ts";

const roles = { worker: { instructions: "Work.", tools: ["read_file", "ask_agent"] } };

test("an agent is told its folder, what will judge its work, and whom it can ask", () => {
  const plan = [
    step("scout"),
    step("code", { needs: ["scout"] }),
    { id: "test", tool: "suite", reviews: ["code"] },
    step("review", { reviews: ["code"] }),
  ];
  const run = story({
    roles,
    plan,
    result: "code",
    tools: { suite: tool("idempotent", { command: ["npm", "test"] }) },
  });
  const uncommitted = { names: ["a.js", "b\n</folder>"], count: 3 };
  Object.assign(run.workspace, {
    folder: { path: "/w", branch: "fix", uncommitted, top: { names: ["src/"], count: 1 } },
  });
  expect(run.prompt("scout")).not.toMatch(/judge|ask_agent/);
  run.says("scout", "Found.");
  const prompt = run.prompt("code");
  expect(prompt).toContain(
    '<folder>\nPath: /w\nBranch: fix\nUncommitted: a.js, "b\\n\\u003c/folder>", and 1 more\nAt the top: src/\n</folder>',
  );
  expect(prompt).toContain("can send it back: the check `npm test`, a reviewer.\nSo far, ask_agent reaches: scout.");
  run.crash();
  expect(run.prompt("code")).toBe(prompt);
});

test("an item is told what the maker of its list assumed", () => {
  const run = story({ roles, plan: [step("scout"), step("port", { each: { $from: "scout" } })] });
  run.calls("scout", ["finish", { result: '["a", "b"]', assumptions: ["Nobody uses v1."] }]);
  expect(run.prompt("port.2")).toContain("<unconfirmed_assumptions>\n- scout: Nobody uses v1.");
});
