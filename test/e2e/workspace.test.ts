import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { canRun, needs } from "../support/needs.ts";
import { repository } from "../support/repository.ts";
import { byTurn, call, hang, inOrder, type Scene, say, scene, until } from "../support/scene.ts";

const write = (path: string, content = path) => call("write_file", { path, content });
const steps = (...ids: string[]) => ids.map((id) => ({ id, role: id, task: `Do ${id}.` }));
const writer = (workspace = "exclusive") => ({ tools: ["write_file", "read_file"], workspace });

/** A `git` on the path that kills the command which started it, just after the named git command has run. */
function dyingAfter({ root }: Scene, command: string) {
  const real = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  const script = `"${real}" "$@"; code=$?\ncase " $* " in *" ${command} "*) kill -9 $PPID;; esac\nexit $code\n`;
  mkdirSync(join(root, "bin"));
  writeFileSync(join(root, "bin/git"), `#!/bin/sh\n${script}`, { mode: 0o755 });
  return { PATH: `${join(root, "bin")}:${process.env.PATH}` };
}

test("runs with different data folders take turns on a folder, and a kill frees it", async () => {
  const world = await scene({ roles: { a: writer() } }, { a: inOrder(hang, say("Done.")) });
  const first = world.start(world.runArgs("r1"));
  await until(() => world.requests().length === 1);
  const elsewhere = { ARTEL_DATA: join(world.root, "other") };
  const second = world.start(world.runArgs("r2"), elsewhere);
  await until(async () =>
    /waiting for the workspace/.test((await world.start(["why", "r2", "a"], elsewhere).done).stdout),
  );
  await sleep(300);
  expect(world.requests()).toHaveLength(1);
  await first.kill();
  expect((await second.done).code).toBe(0);
  expect(readdirSync(world.workspace)).toEqual([]);
});

test("an agent resolves a conflict with its file tools, and each task gets one commit", async () => {
  const world: Scene = await scene(
    { plan: steps("a", "b"), commit: true, roles: { a: writer("isolated"), b: writer("isolated") } },
    {
      a: byTurn(() => until(() => world.requests("b").length).then(() => write("f", "a\n")), say("Done.")),
      b: byTurn(
        write("f", "b\n"),
        () => until(() => world.read("f") === "a\n").then(() => say("Done.")),
        call("read_file", { path: "f" }),
        write("f", "a\nb\n"),
        say("Resolved."),
      ),
    },
  );
  world.write("f", "base\n");
  const git = repository(world.workspace);
  await world.artel(world.runArgs(), 0, { ARTEL_DATA: ".artel" });
  expect(world.requests("b")[2]?.latest).toMatch(/conflict.*- f\b/s);
  expect(world.requests("b")[3]?.latest).toContain("<<<<<<< workspace");
  expect([world.read("f"), git("log", "--format=%s"), git("status", "-s")]).toEqual([
    "a\nb\n",
    "Update f\nUpdate f\nStart",
    "",
  ]);
  expect(readdirSync(join(world.workspace, ".artel/worktrees"))).toEqual([]);
});

test.each([
  ["isolated", "commit-tree"],
  ["isolated", "update-ref"],
  ["exclusive", "update-ref"],
])("an %s task killed after git %s is committed once, without the user's file", async (mode, command) => {
  const world = await scene(
    { plan: steps("a"), commit: true, roles: { a: writer(mode) } },
    { a: byTurn(write("one"), write("two"), say("Done.")) },
  );
  const git = repository(world.workspace);
  expect((await world.start(world.runArgs(), dyingAfter(world, command)).done).code).toBeNull();
  world.write("notes", "Mine.");
  await world.resume();
  expect([git("log", "--name-only", "--format=%s"), git("status", "-s")]).toEqual([
    "Add one and two\n\none\ntwo\nStart",
    "?? notes",
  ]);
  expect(world.requests()).toHaveLength(3);
});

test("a dirty tree is refused before any model is called", async () => {
  const world = await scene({ commit: true, roles: { a: writer() } }, { a: say("Done.") });
  repository(world.workspace);
  world.write("notes", "Mine.");
  expect((await world.artel(world.runArgs(), 2)).stderr).toMatch(/clean tree.*"notes".*Commit or stash/);
  expect(world.requests()).toEqual([]);
});

test("a failed run keeps an isolated task's files for resume, out of the workspace", async () => {
  const world = await scene(
    { plan: steps("a"), roles: { a: writer("isolated") } },
    { a: byTurn(write("draft"), call("give_up", { reason: "Stuck." }), say("Done.")) },
  );
  repository(world.workspace);
  await world.run(1);
  expect(existsSync(join(world.workspace, "draft"))).toBe(false);
  await world.resume();
  expect(world.read("draft")).toBe("draft");
});

const canConfine = needs("a working bubblewrap", canRun("bwrap", "--ro-bind", "/", "/", "--unshare-all", "true"));

test.runIf(canConfine)(
  "sandboxed commands of isolated and exclusive tasks are committed from a subfolder",
  async () => {
    const shell = (name: string) => byTurn(call("bash", { command: `echo ${name} > ${name}` }), say("Done."));
    const roles = { a: { tools: ["bash"], workspace: "isolated" }, b: { tools: ["bash"] } };
    const world = await scene(
      { plan: steps("a", "b"), commit: true, sandbox: "bubblewrap", protect: ["tools/**"], roles },
      { a: shell("a"), b: shell("b") },
    );
    const git = repository(world.root);
    await world.run();
    expect([git("ls-files", "workspace"), git("rev-list", "--count", "HEAD")]).toEqual([
      "workspace/a\nworkspace/b",
      "3",
    ]);
    expect(readdirSync(world.workspace)).toEqual(["a", "b"]);
  },
);
