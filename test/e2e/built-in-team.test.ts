import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { repository } from "../support/repository.ts";
import { ARTEL, type Asked, byTurn, call, type Script, say, scene } from "../support/scene.ts";

const NO_KEYS = { ARTEL_MODEL: "", OPENAI_API_KEY: "", GEMINI_API_KEY: "" };
const UNCONFINED = ["--sandbox", "none"];

const isReviewer = ({ tools }: Asked) => tools.includes("review");
const sum = (sign: string) =>
  call("write_file", { path: "sum.js", content: `module.exports = (a, b) => a ${sign} b;\n` });

async function project(coder: Script) {
  const accept = call("review", { verdict: "accept", feedback: "Fine." });
  const world = await scene({}, { model: (asked) => (isReviewer(asked) ? accept : coder) });
  Object.assign(world.env, { ARTEL_MODEL: "openai/model", ARTEL_DATA: "" });
  world.write("README.md", "# Sums\n");
  world.write("package.json", JSON.stringify({ scripts: { test: "node test/check.js" } }));
  world.write("test/check.js", 'require("node:assert").equal(require("../sum.js")(1, 2), 3, "WRONG" + "-SUM");\n');
  world.write("sum.js", "module.exports = () => 3;\n");
  const git = repository(world.workspace);
  const inFolder = async (folder: string, ...args: string[]) => {
    const options = { cwd: join(world.workspace, folder), env: world.env };
    return (await promisify(execFile)(process.execPath, [ARTEL, ...args], options)).stdout;
  };
  const statuses = async () => JSON.parse(await inFolder(".", "show", "--json")).tasks.map(({ status }) => status);
  return { ...world, git, inFolder, statuses };
}

test("a request from a subfolder is coded, tested and reviewed at the top, and is then the newest run", async () => {
  const { inFolder, requests, git, workspace } = await project(
    byTurn(sum("-"), say("Done."), sum("+"), say("Mended.")),
  );
  expect(await inFolder("test", ...UNCONFINED, "Make sum add.")).toBe("Mended.\n");
  expect(requests()[0]?.text).toContain("The user wrote the brief in the subfolder test\n");
  expect(requests()[2]?.latest).toContain("WRONG-SUM");
  expect(requests().findLast(isReviewer)?.text).toContain("+module.exports = (a, b) => a + b;");
  expect([git("status", "--porcelain"), existsSync(join(workspace, ".artel"))]).toEqual([" M sum.js", true]);
  expect(await inFolder("test", "changes")).toContain("a + b");
  expect(await inFolder("test", "log")).toContain("run.completed");
  expect(await inFolder("test", "resume")).toBe("Mended.\n");
  expect(await inFolder("test", "undo")).not.toContain("--data");
  expect(git("status", "--porcelain")).toBe("");
});

test("a question costs one call, and a follow-up that changes a file is tested and reviewed", async () => {
  const { artel, requests, statuses } = await project(byTurn(say("It gives 3."), sum("+"), say("It adds.")));
  await artel(["What does sum do?", "--id", "r1", ...UNCONFINED]);
  expect([requests().length, await statuses()]).toEqual([1, ["completed", "skipped", "skipped"]]);
  await artel(["say", "r1", "Make it add."]);
  expect(await statuses()).toEqual(["completed", "completed", "completed"]);
});

test("the coder cannot write the team that the next run would obey", async () => {
  const { artel, git } = await project(byTurn(call("write_file", { path: "artel.yaml", content: "a" }), say("No.")));
  await artel(["Write a team file."]);
  expect(git("status", "--porcelain")).toBe("");
});

test("a mistyped command, an option's value and a missing key start nothing", async () => {
  const { artel, requests, workspace } = await project(say("Done."));
  for (const args of [["stauts"], ["stauts "], ["shwo", "a run"], ["fix", "the", "bug"], ["Fix it.", "now"], ["show"]])
    await artel(args, 2);
  expect((await artel(["--data", "my runs", "runs", "--json"])).stdout.trim()).toBe("[]");
  expect((await artel(["Fix it."], 2, NO_KEYS)).stderr).toMatch(/ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY/);
  expect([requests(), existsSync(join(workspace, ".artel"))]).toEqual([[], false]);
});

test("check and doctor know the team, and need no key for that", async () => {
  const { artel } = await project(say("Done."));
  expect((await artel(["check"], 0, NO_KEYS)).stdout).toMatch(/built-in team.*npm test/);
  expect((await artel(["doctor", ...UNCONFINED], 0, NO_KEYS)).stdout).toMatch(/warning +team: No key/);
});

test("init code writes that team at the top, on the model of the key, and nothing else", async () => {
  const { inFolder, git, read, env, statuses } = await project(byTurn(sum("+"), say("Done.")));
  Object.assign(env, { ARTEL_MODEL: "" });
  await inFolder("test", "init", "code");
  expect(git("status", "--porcelain")).toBe("?? artel.yaml");
  expect(read("artel.yaml")).toMatch(/^model: openai\//m);
  await inFolder("test", "Make sum add.", "--model", "openai/model", ...UNCONFINED);
  expect(await statuses()).toEqual(["completed", "completed", "completed"]);
});

test("a template leaves the repository's README alone", async () => {
  const { artel, read } = await project(say("Done."));
  expect((await artel(["init", "feature"])).stdout).toContain("README.artel.md says how");
  expect(read("README.md")).toBe("# Sums\n");
});
