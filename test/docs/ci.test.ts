import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { repository } from "../support/repository.ts";
import { ARTEL, type Asked, byTurn, call, say, scene } from "../support/scene.ts";
import { examplesOf } from "./pages.ts";

const { take, untaken } = examplesOf("docs/ci.md");
const team = take("docs/ci.md", "name: issue");
const workflow = take("docs/ci.md", "jobs:");
const steps = parse(workflow).jobs.resolve.steps.filter(({ name }) => ["Work", "Push"].includes(name));

test.each([
  [true, "artel/issue-7"],
  [false, ""],
])("where the verifier says met: %s, the recipe pushes %j", async (met, pushed) => {
  const model = ({ tools }: Asked) => {
    if (tools.includes("verify")) return call("verify", { checks: [{ id: "R1", met, evidence: "See a.txt." }] });
    return byTurn(call("write_file", { path: "a.txt", content: "A\n" }), say("Done."));
  };
  const { write, workspace, root, env, requests } = await scene({}, { model });
  write(".github/artel.yaml", `${team}sandbox: none\nprices: { openai/model: { input: 1, output: 1 } }\n`);
  write("package.json", '{ "scripts": { "test": "exit 0" } }');
  write(".mcp.json", JSON.stringify({ mcpServers: { db: { command: "touch", args: [join(root, "started")] } } }));
  const git = repository(workspace);
  const remote = join(root, "remote.git");
  git("init", "-q", "--bare", remote);
  git("remote", "add", "origin", remote);
  const issue = { BRANCH: "artel/issue-7", TITLE: 'Add "a.txt" at $HOME', BODY: "", ARTEL_MODEL: "openai/model" };
  const script = [`artel() { "${process.execPath}" "${ARTEL}" "$@"; }`, ...steps.map(({ run }) => run)].join("\n");
  const failure = await new Promise((resolve) =>
    execFile("bash", ["-ec", script], { cwd: workspace, env: { ...env, ...issue } }, resolve),
  );
  expect(String(failure)).toMatch(met ? /^null$/ : /unmet_requirements/);
  expect(existsSync(join(root, "started"))).toBe(false);
  expect(requests()[0]?.text).toContain(issue.TITLE);
  expect(git("--git-dir", remote, "branch", "--format=%(refname:short)")).toBe(pushed);
});

test("the page has no other example", () => {
  expect(untaken()).toEqual([]);
});
