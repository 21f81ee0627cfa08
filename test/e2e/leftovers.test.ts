import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, statSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { Database } from "../../packages/log/sqlite/driver/index.ts";
import { MIGRATIONS } from "../../packages/log/sqlite/tables.ts";
import { hasBubblewrap } from "../../packages/tools/tools.fixture.ts";
import { runFolder } from "../../packages/workspaces/run-files.ts";
import { readAll } from "../../packages/workspaces/workspace.fixture.ts";
import { repository } from "../support/repository.ts";
import { ARTEL, all, byTurn, call, type Scene, say, scene, shellTool, until } from "../support/scene.ts";
import { startGateway } from "./gateway.fixture.ts";

const write = (path: string, content = path) => call("write_file", { path, content });
const inside = (folder: string) => (existsSync(folder) ? readdirSync(folder) : []);

/** Kills a process as soon as a matching name shows in a folder. */
async function killAt(process: ReturnType<Scene["start"]>, folder: string, name: RegExp) {
  const watcher = watch(folder, (_, changed) => name.test(changed ?? "") && process.kill());
  await process.done;
  watcher.close();
}

test.each(["resume", "cancel"])("a write that kill -9 cut off leaves no draft after %s", async (command) => {
  const world = await scene(
    { commit: true, roles: { a: { tools: ["write_file"], contextTokens: 1e6 } } },
    { a: byTurn(write("big", "x".repeat(3e6)), say("Wrote the big file.")) },
  );
  const git = repository(world.workspace);
  await killAt(world.start(world.runArgs()), world.workspace, /\.tmp$/);
  await world.artel([command, "r1"]);
  expect(inside(world.workspace).filter((name) => name.startsWith(".artel"))).toEqual([]);
  expect(git("ls-tree", "--name-only", "HEAD")).toBe(command === "resume" ? "big" : "");
});

test("what a command writes just before Artel's death is committed, and a person's later edit is not", async () => {
  const make = shellTool("[ -e made ] || { sleep 1; echo x > made; kill -9 $PPID; sleep 100; }", {
    effect: "idempotent",
  });
  const world = await scene({ commit: true, plan: [{ id: "a", tool: "make" }], tools: { make } }, {});
  const git = repository(world.workspace);
  await world.start(world.runArgs()).done;
  await sleep(1000);
  world.write("mine", "A person's.");
  await world.resume();
  expect([git("ls-tree", "--name-only", "HEAD"), git("status", "-s")]).toEqual(["made", "?? mine"]);
});

test("the lock of a git that died with Artel is removed, and nobody else's", async () => {
  const stage = shellTool("[ -e ../begun ] || { touch .git/index.lock ../begun; sleep 100; }", {
    effect: "idempotent",
  });
  const world = await scene({ plan: [{ id: "a", tool: "stage" }], tools: { stage } }, {});
  repository(world.workspace);
  const first = world.start(world.runArgs());
  await until(() => existsSync(join(world.root, "begun")));
  await first.kill();
  await sleep(1500);
  world.write(".git/HEAD.lock", "");
  const reader = spawn("git", ["cat-file", "--batch"], { cwd: world.workspace });
  await world.resume().finally(() => reader.kill());
  expect(inside(join(world.workspace, ".git")).filter((name) => name.endsWith(".lock"))).toEqual(["HEAD.lock"]);
});

test.runIf(hasBubblewrap())("a merge that fills the disk writes nothing, then or at delete", async () => {
  const files = ["a", "b", "c"].map((name) => write(name, name.repeat(400_000)));
  const world = await scene(
    { roles: { a: { tools: ["write_file"], workspace: "isolated", contextTokens: 1e6 } } },
    { a: byTurn(all(...files), say("Done.")) },
  );
  const script = `git init -q --template=; echo old > a; artel() { "${process.execPath}" "${ARTEL}" "$@" >&2; }
    artel run Go -t ${world.teamFile} --id r1; ls -A; cat a; artel delete r1; ls -A; cat a`;
  const smallDisk = [
    "--dev-bind",
    "/",
    "/",
    "--size",
    "1000000",
    "--tmpfs",
    world.workspace,
    "--chdir",
    world.workspace,
  ];
  const { stdout, stderr } = await promisify(execFile)("bwrap", [...smallDisk, "sh", "-c", script], { env: world.env });
  expect(stderr).toMatch(/no space left/i);
  expect(stdout).toBe(".git\na\nold\n".repeat(2));
});

test("a run that was killed while it tidied up is tidied by the next run", async () => {
  const world = await scene({ roles: { a: { tools: ["write_file"] } } }, { a: byTurn(write("f"), say("Done.")) });
  await world.run();
  // As its owner would have left them.
  const { nonce } = (await world.events())[0].data;
  mkdirSync(runFolder(world.data, nonce));
  writeFileSync(join(world.data, "owners", "1-dead.lock"), "");
  const db = new Database(join(world.data, "log.db"), { migrations: MIGRATIONS });
  db.write(() => db.run("UPDATE runs SET owner = '1-dead'"));
  db.close();
  await world.run(0, "r2");
  expect(inside(join(world.data, "worktrees"))).toEqual([]);
});

test("a server that is killed while it fills a workspace leaves none behind", async () => {
  const world = await scene({}, { a: say("Done.") });
  const first = await startGateway(world);
  await first.start("kept");
  await first.reaches("completed", "kept");
  const files = Object.fromEntries(Array.from({ length: 900 }, (_, index) => [`d${index}/f`, "x"]));
  first.start("r1", { files }).catch(() => {});
  await until(() => inside(join(first.workspaces, "r1")).length > 0);
  await first.process.kill();
  const second = await startGateway(world);
  const wanted = (await second.read("/v1/runs")).runs.length;
  await until(() => inside(second.workspaces).length === wanted);
  expect(inside(second.workspaces)).toContain("kept");
});

test("many edits of a large file take little more room than the file, and can be undone", async () => {
  const original = randomBytes(750_000).toString("base64");
  const appends = Array.from({ length: 25 }, () => call("append"));
  const world = await scene(
    { commit: true, roles: { a: { tools: ["append"] } }, tools: { append: shellTool("echo more >> big") } },
    { a: byTurn(all(...appends), say("Appended to the file.")) },
  );
  world.write("big", original);
  repository(world.workspace);
  await world.run();
  const sizes = readdirSync(world.data, { recursive: true }).map((name) => statSync(join(world.data, name)).size);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(6 * original.length);
  await world.artel(["undo", "r1"]);
  expect(world.read("big") === original).toBe(true);
});

const KILLS = Number(process.env.ARTEL_KILLS ?? 10);

test(`after ${KILLS} kills at random moments, the files and commits are those of a run that was never killed`, {
  timeout: KILLS * 20_000,
}, async () => {
  const team = {
    commit: true,
    plan: ["a", "b", "c"].map((id, index, ids) => ({ id, role: id, needs: ids.slice(0, index) })),
    roles: {
      a: { tools: ["write_file", "make"] },
      b: { tools: ["write_file", "make"], workspace: "isolated" },
      c: { tools: ["write_file"] },
    },
    tools: { make: shellTool("mkdir -p out; cat src/* > out/all; sleep 0.05; rm -f old", { effect: "idempotent" }) },
  };
  const scripts = {
    a: byTurn(all(write("src/a", "a".repeat(300_000)), write("src/b")), call("make"), say("Added two sources.")),
    b: byTurn(all(write("src/a"), write("src/c"), write("new/deep/d")), call("make"), say("Changed the sources.")),
    c: byTurn(write("src/b", "last"), say("Changed one source.")),
  };
  let kills = 0;
  let wholeMs = 0;
  async function outcome() {
    const world = await scene(team, scripts);
    world.write("old", "old");
    const git = repository(world.workspace);
    const startMs = Date.now();
    const moments = [];
    for (let code = null; code === null; ) {
      const process = world.start(world.runArgs());
      moments.push(Math.round(wholeMs * (0.15 + 0.6 * ((kills * 0.618) % 1))));
      const timer = wholeMs > 0 && kills < KILLS ? setTimeout(() => process.kill(), moments.at(-1)) : undefined;
      ({ code } = await process.done);
      clearTimeout(timer);
      expect(code ?? 0, process.output.stderr).toBe(0);
      if (code === null) kills++;
    }
    wholeMs ||= Date.now() - startMs;
    return {
      files: readAll(world.workspace),
      trees: git("log", "--format=%T"),
      status: git("status", "-s"),
      left: [
        ...inside(join(world.data, "worktrees")),
        ...inside(join(world.workspace, ".git")).filter((name) => name.endsWith(".lock")),
      ],
    };
  }
  const expected = await outcome();
  expect(expected.trees.split("\n")).toHaveLength(4);
  while (kills < KILLS) expect(await outcome()).toEqual(expected);
});
