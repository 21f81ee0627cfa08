import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { type Asked, byTurn, call, type Scene, say, scene, until } from "../support/scene.ts";

const done = say("Done.");
const bash = (command: string) => call("bash", { command });
const role = { tools: ["bash", "write_file", "ask_user"], workspace: "isolated" };
const plan = [{ id: "coder", role: "agent", task: "Work." }];
const has = ({ workspace }: Scene, path: string) => existsSync(join(workspace, path));

function start(world: Scene, files: Record<string, string>) {
  for (const [path, content] of Object.entries(files)) world.write(path, content);
  execFileSync("git", ["init", "-q"], { cwd: world.workspace });
}

test("what a cancelled task had not merged is named and printed, and is there again when it goes on", async () => {
  const agent = byTurn(
    bash("echo DRAFT > draft.txt; sed -i 1s/1/one/ f; rm gone; mkdir out; echo REPORT > out/report"),
    call("write_file", { path: "out/named", content: "NAMED" }),
    call("ask_user", { question: "Go on?" }),
    bash("cat out/report"),
    done,
  );
  const world = await scene({ plan, roles: { agent: role } }, { agent });
  start(world, { ".gitignore": "out/\n", f: "1\n2\n3\n4\n", gone: "x" });
  await world.run(3);
  await world.artel(["cancel", "r1"]);
  const ofRun = await world.artel(["changes", "r1"]);
  expect([ofRun.stdout, ofRun.stderr]).toEqual(["", expect.stringMatching(/draft\.txt.*artel changes r1 coder/)]);
  expect((await world.artel(["changes", "r1", "coder"])).stdout).toMatch(/\+DRAFT.*\+one.*\+NAMED.*\+REPORT/s);
  expect([has(world, "draft.txt"), readdirSync(join(world.data, "worktrees"))]).toEqual([false, []]);

  world.write("f", "1\n2\n3\nfour\n");
  await world.artel(["rework", "r1", "coder", "Go on."]);
  await world.resume();
  expect(world.requests().some(({ latest }) => latest.includes("REPORT"))).toBe(true);
  expect(["draft.txt", "f", "out/named"].map(world.read)).toEqual(["DRAFT\n", "one\n2\n3\nfour\n", "NAMED"]);
  expect(has(world, "gone")).toBe(false);
  expect((await world.artel(["changes", "r1"])).stderr).toMatch(/files: "out\/report"\./);
});

test("a task is told once which of its files will not be merged, and they are kept", async () => {
  const writes = [
    "mkdir -p reports __pycache__ && echo FINDINGS > reports/audit.md && touch __pycache__/a.pyc",
    "echo PATCHED > node_modules/old/index.js && echo EDITED > tools/t && echo code > code",
    "mkdir build && cd build && seq 1001 | xargs touch",
  ];
  const agent = byTurn(bash(writes.join(" && ")), done);
  const team = { plan, sandbox: "none", protect: ["tools/**"], roles: { agent: { ...role, turns: 2 } } };
  const world = await scene(team, { agent });
  const ignored = "reports/\nbuild/\nnode_modules/\n__pycache__/\n";
  start(world, { ".gitignore": ignored, "tools/t": "t\n", "node_modules/old/index.js": "old\n", "reports/mine": "" });
  await world.run();
  const requests = world.requests();
  expect([requests.length, requests[0]?.text]).toEqual([3, expect.stringContaining("You work in a copy")]);
  expect(requests[2]?.latest.match(/^- .*/gm)).toEqual([
    "- tools/t: it is protected, or may hold secrets",
    "- 1001 files under build/: git ignores it",
    "- node_modules/old/index.js: it lies among installed packages",
    "- reports/audit.md: git ignores it",
  ]);
  const { stdout, stderr } = await world.artel(["changes", "r1", "coder"]);
  expect(stdout).toMatch(/\+code.*-old\n\+PATCHED.*\+FINDINGS.*-t\n\+EDITED/s);
  expect(stderr).toMatch(/"reports\/audit\.md".*too much to keep whole: "build\/"/s);
  expect(stdout.match(/^diff --git a\/build\//gm)).toHaveLength(1000);
  await world.artel(["undo", "r1"]);
  expect([has(world, "code"), world.read("node_modules/old/index.js")]).toEqual([false, "old\n"]);
});

test("the work of a task that failed is printed too", async () => {
  const agent = byTurn(bash("echo DRAFT > draft.txt"), call("give_up", { reason: "Stuck." }));
  const world = await scene({ plan, roles: { agent: role } }, { agent });
  start(world, {});
  await world.run(1);
  expect((await world.artel(["changes", "r1", "coder"])).stdout).toContain("+DRAFT");
});

test("a kill in the middle of a command, and then a cancel, lose nothing", async () => {
  const agent = bash('echo DRAFT > draft.txt; touch "$HOME/began"; until test -e "$HOME/end"; do sleep 0.05; done');
  const world = await scene({ plan, sandbox: "none", roles: { agent: role } }, { agent });
  start(world, {});
  const dying = world.start(world.runArgs(), { HOME: world.root });
  await until(() => has(world, "../began"));
  await dying.kill();
  world.write("../end", "");
  await world.artel(["cancel", "r1"]);
  expect((await world.artel(["changes", "r1", "coder"])).stdout).toContain("+DRAFT");
});

test("32 items that add a line to one file each meet at most one conflict", { timeout: 240_000 }, async () => {
  const items = Array.from({ length: 32 }, (_, index) => `item-${index}`);
  const agent = ({ text, turn }: Asked) => {
    const add = bash(`echo ${/<item>\n(.*)/.exec(text)?.[1]} >> list`);
    return [add, done, bash("sed -i '/^[<=>]/d' list"), done][turn] ?? call("give_up", { reason: "Overtaken." });
  };
  const world = await scene(
    { plan: [{ ...plan[0], each: items }], roles: { agent: role }, limits: { tasks: 100, children: 32 } },
    { agent },
  );
  start(world, { list: "" });
  await world.run();
  expect(world.read("list").trimEnd().split("\n").sort()).toEqual(items.toSorted());
});
