import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { chmodSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lines, readAll, setUp, writeAll } from "../workspace.fixture.ts";
import { History, stepsOf } from "./history.ts";
import { netOf } from "./net.ts";

function undoing(setting?: Parameters<typeof setUp>[0]) {
  const world = setUp(setting);
  const a = world.task("a", "exclusive");
  const steps = (...tasks: string[]) => stepsOf(world.data, "nonce", [], tasks.length > 0 ? tasks : undefined);
  return {
    ...world,
    a,
    steps,
    shell: (command: string) => a.work((cwd) => execFileSync("sh", ["-ec", command], { cwd })),
    modes: (...paths: string[]) =>
      paths.map((path) => (statSync(join(world.workspace, path)).mode & 0o777).toString(8)),
    changed: async (...tasks: string[]) =>
      (await netOf((await world.port().anyFilesOf(world.run)).store, steps(...tasks))).changes.map(({ path }) => path),
  };
}

const many = Object.fromEntries(Array.from({ length: 1100 }, (_, n) => [`many/${n}`, ""]));

test.each([
  ["a repository", { files: {} }],
  ["a plain folder", {}],
  ["a large repository", { files: many }],
])("in %s, undo and redo restore modes", async (_, setting) => {
  const { workspace, shell, modes, undo, redo } = undoing(setting);
  writeAll(workspace, { key: "k", opened: "o", closed: "c", "vault/in": "i" });
  for (const path of ["key", "opened", "vault/in"]) chmodSync(join(workspace, path), 0o600);
  chmodSync(join(workspace, "vault"), 0o700);
  const before = modes("key", "opened", "closed", "vault", "vault/in");
  await shell("echo one > first");
  await shell("rm key; chmod 666 opened; chmod 400 closed; mv vault safe; echo n > new; chmod 640 new");
  await undo();
  expect(modes("key", "opened", "closed", "vault", "vault/in")).toEqual(before);
  await redo();
  expect(modes("opened", "closed", "safe", "safe/in", "new")).toEqual(["666", "400", "700", "600", "640"]);
});

test("a mode that a person has set since the run stays", async () => {
  const { workspace, shell, modes, undo } = undoing({ files: { f: "f" } });
  await shell("echo more >> f; chmod 640 f");
  chmodSync(join(workspace, "f"), 0o600);
  await undo();
  expect([readAll(workspace), modes("f")]).toEqual([{ f: "f" }, ["600"]]);
});

test("a private file that an isolated task removed comes back private", async () => {
  const { workspace, task, modes, undo } = undoing({ files: { key: "k" } });
  chmodSync(join(workspace, "key"), 0o600);
  const b = task("b", "isolated");
  await b.work({ key: null });
  await b.land();
  await undo();
  expect(modes("key")).toEqual(["600"]);
});

test.each([
  ["/server/uploads/", ["mv server backend"]],
  ["uploads/", ["mv server backend"]],
  ["*.pdf", ["mv server backend", "mkdir apps; mv backend apps/api"]],
  ["/server/uploads/", ["mv server backend", "echo more >> backend/uploads/a.pdf", "mv backend api"]],
  ["/server/uploads/", ["mv server backend", "rm -r backend"]],
  ["/server/uploads/", ["mv server/uploads/a.pdf shown.pdf"]],
  ["uploads*/", ["mv server/uploads server/uploads-old; mkdir server/uploads"]],
  ["/server/uploads/", ["mv server backend; echo /backend/uploads/ > .gitignore"]],
])("with %s ignored, undo moves back what %j moved, and redo moves it again", async (pattern, commands) => {
  const { workspace, shell, undo, redo } = undoing({ files: { ".gitignore": `${pattern}\n`, "server/app.js": "app" } });
  writeAll(workspace, { "server/uploads/a.pdf": "ONLY-A", "server/uploads/deep/b.pdf": "ONLY-B" });
  const before = readAll(workspace);
  for (const command of commands) await shell(command);
  const after = readAll(workspace);
  for (const _ of [1, 2]) {
    await undo();
    expect(readAll(workspace)).toEqual(before);
    await redo();
    expect(readAll(workspace)).toEqual(after);
  }
});

test("an ignored file is not moved back over one that has taken its place", async () => {
  const { workspace, shell, undo } = undoing({ files: { ".gitignore": "/local\n" } });
  writeAll(workspace, { local: "first" });
  await shell("mv local shown");
  writeAll(workspace, { local: "second" });
  await undo();
  expect(readAll(workspace)).toMatchObject({ local: "second", shown: "first" });
});

test("a file that a command moved in from outside stays, and one that it renamed and edited does not", async () => {
  const { root, workspace, shell, undo } = undoing({ files: { old: "old\n" } });
  writeAll(root, { outside: "ONLY" });
  await shell("mv ../outside inside; mv old new; echo more >> new");
  await undo();
  expect(readAll(workspace)).toEqual({ inside: "ONLY", old: "old\n" });
});

test("the ignored files that a command removed are noted, and not those that it made anew", async () => {
  const { workspace, shell, steps } = undoing({ files: { ".gitignore": "data/\ncache/\ndist/\n" } });
  writeAll(workspace, { "data/a": "a", "data/b": "b", "cache/c": "c", "dist/d": "d" });
  await shell("rm -r data/a cache dist; mkdir dist; echo d > dist/d");
  expect(steps()[0]?.lost).toEqual(["cache", "data/a"]);
});

test.each([
  [["echo dist > .gitignore; echo k >> cfg.local"], { "cfg.local": "MINE\nk\n" }],
  [["echo dist > .gitignore; sed -i s/UP/up/ server/up/u"], { "server/up/u": "up\n" }],
  [["mv ../outside .; echo m >> outside"], { outside: "OUT\nm\n" }],
  [["mv server backend; sed -i s/old/new/ backend/key"], { "backend/key": "KEY new\n" }],
  [["mv server backend; sed -i s/UP/up/ backend/up/u"], { "server/up/u": "up\n" }],
  [["cp -r server backend", "rm -r server"], { "backend/key": "KEY old\n", "backend/up/u": "UP\n" }],
  [["cp cfg.local saved", "echo other > cfg.local"], { saved: "MINE\n" }],
])("after %j, undo keeps the last copy", async (commands, kept) => {
  const files = { ".gitignore": "*.local\n/server/key\n/server/up\n", "server/app": "app" };
  const { root, workspace, shell, undo } = undoing({ files });
  writeAll(workspace, { "cfg.local": "MINE\n", "server/key": "KEY old\n", "server/up/u": "UP\n" });
  writeAll(root, { outside: "OUT\n" });
  for (const command of commands) await shell(`${command}; echo the run wrote this > made`);
  await undo();
  const left = readAll(workspace);
  expect(left).toMatchObject({ ...files, ...kept });
  expect([left.made, left["backend/app"]]).toEqual([undefined, undefined]);
});

test("a new file beside ignored ones is removed", async () => {
  const { workspace, shell, undo } = undoing({ files: { ".gitignore": "*.local\n" } });
  writeAll(workspace, { "config/a.local": "MINE" });
  const before = readAll(workspace);
  await shell("echo new > config/new");
  await undo();
  expect(readAll(workspace)).toEqual(before);
});

test("a file that is older than the run stays, though an earlier release noted it as added", async () => {
  const { workspace, data, a, steps, undo } = undoing({ files: { ".gitignore": "/local\n" } });
  writeAll(workspace, { local: "ONLY" });
  const runStartMs = statSync(join(workspace, "local")).birthtimeMs + 1;
  await a.work((cwd) => execFileSync("sh", ["-c", "mv local shown; echo new > made"], { cwd }));
  const old = steps().map(({ task, seq, changes }) => ({ task, seq, changes }));
  rmSync(join(data, "snapshots", "changes"), { recursive: true });
  for (const step of old) new History(data, "nonce").add(step);
  await undo(0, runStartMs);
  expect(readAll(workspace)).toEqual({ ".gitignore": "/local\n", shown: "ONLY" });
});

test("an undo while the work is stashed does not count, and the line endings that git then gives are no edit", async () => {
  const { workspace, git, shell, undo } = undoing({ files: { f: "a\n" } });
  git("config", "core.autocrlf", "true");
  await shell("echo b >> f; echo n > n");
  git("stash", "-u");
  git("config", "core.autocrlf", "false");
  writeAll(workspace, { f: "a\n" });
  expect(await undo()).toEqual([]);
  git("config", "core.autocrlf", "true");
  git("checkout", "f");
  git("stash", "pop");
  expect(readAll(workspace).n).toBe("n\r\n");
  await undo();
  expect(readAll(workspace)).toEqual({ f: "a\n" });
});

test("the ignored files that a command wrote over are noted, and not a build's output", async () => {
  const { workspace, shell, steps } = undoing({ files: { ".gitignore": "*.local\n*.log\ndist/\n", new: "new" } });
  writeAll(workspace, { "a.local": "a", "b.local": "b", "c.local": "c", "d.local": "d", "x.log": "x", "dist/d": "d" });
  await shell("cp new a.local; mv new b.local; sed -i s/c/C/ c.local; echo more | tee x.log dist/d");
  expect(steps()[0]?.overwritten).toEqual(["a.local", "b.local", "c.local"]);
});

test("redo writes a file where it has just moved an ignored one away", async () => {
  const { workspace, a, shell, undo, redo } = undoing({ files: { ".gitignore": "/local\n" } });
  writeAll(workspace, { local: "MINE" });
  await shell("mv local saved; echo other > .gitignore");
  await a.work({ local: "RUN" });
  await undo();
  expect(readAll(workspace)).toEqual({ ".gitignore": "/local\n", local: "MINE" });
  await redo();
  expect(readAll(workspace)).toMatchObject({ local: "RUN", saved: "MINE" });
});

test("a nested repository's history is moved back, or noted as lost", async () => {
  const { workspace, git, shell, steps, undo } = undoing({ files: {} });
  writeAll(workspace, { "lib/l": "l", "other/o": "o" });
  for (const name of ["lib", "other"]) git("init", "-q", join(workspace, name));
  await shell("mv lib vendor; rm -rf other");
  await undo();
  expect(["lib/.git/HEAD", "vendor"].map((path) => existsSync(join(workspace, path)))).toEqual([true, false]);
  expect(steps()[0]?.lost).toEqual(["other/.git"]);
});

test("a commit leaves out the ignored files that a move brought into view", async () => {
  const files = { ".gitignore": "/server/up\n", "server/app": "app" };
  const { workspace, a, git, shell } = undoing({ files, team: { commit: true } });
  writeAll(workspace, { "server/up/u": "PRIVATE" });
  await shell("mv server backend");
  await shell("mv backend api");
  await a.land();
  expect(git("ls-tree", "-r", "--name-only", "HEAD")).toBe(".gitignore\napi/app");
});

test("redo works after later work in the same file, and each task's changes follow", async () => {
  const { workspace, a, task, undo, redo, changed } = undoing({ files: { f: lines() } });
  await a.work({ f: lines([0, "a"]), own: "a" });
  await undo();
  await task("b", "exclusive").work({ f: lines([9, "b"]) });
  expect([await changed(), await changed("a")]).toEqual([["f"], []]);
  await redo();
  expect(readAll(workspace)).toEqual({ f: lines([0, "a"], [9, "b"]), own: "a" });
  expect([await changed("a"), await changed("b")]).toEqual([["f", "own"], ["f"]]);
  await undo();
  expect([readAll(workspace), await changed()]).toEqual([{ f: lines() }, []]);
});

test("a file that the run made, a person edited and the run then removed comes back as the person left it", async () => {
  const { workspace, a, undo } = undoing({ files: {} });
  await a.work({ f: "run\n" });
  writeAll(workspace, { f: "run\nmine\n" });
  await a.work({ f: null });
  await undo();
  expect(readAll(workspace)).toEqual({ f: "run\nmine\n" });
});

test("where the run wrote over a person's edit of its lines, the refusal says how to get that back", async () => {
  const { workspace, data, a, git, undo } = undoing({ files: { f: "old\n" } });
  await a.work({ f: "run\n" });
  writeAll(workspace, { f: "mine\n" });
  await a.work({ f: "run again\n" });
  const { message } = await undo().catch((error) => error);
  expect(git("-C", join(data, "snapshots"), "show", /([0-9a-f]{40}) for "f"/.exec(message)?.[1] ?? "")).toBe("mine");
});

test("undos are redone from the latest to the first", async () => {
  const { workspace, a, undo, redo } = undoing({ files: {} });
  await a.work({ f: "1" });
  await a.work({ f: "2" });
  const seen = [];
  for (const act of [() => undo(2), undo, redo, redo, redo]) {
    await act();
    seen.push(readAll(workspace).f);
  }
  expect(seen).toEqual(["1", undefined, "1", "2", "2"]);
});

test.each([
  ["whole", { f: "old", g: "old" }],
  ["cut short", { f: "old", g: "new" }],
])("an undo that an earlier release left %s can be repeated and redone", async (_, left) => {
  const { workspace, data, a, steps, undo, redo } = undoing({ files: { f: "old", g: "old" } });
  await a.work({ f: "new", g: "new" });
  const undoes = steps().flatMap(({ changes }) => changes.map((it) => ({ ...it, before: it.after, after: it.before })));
  const history = new History(data, "nonce");
  for (const line of [{ undoes }, { isRedone: true as const }, { undoes }]) history.add(line);
  writeAll(workspace, left);
  await undo();
  expect(readAll(workspace)).toEqual({ f: "old", g: "old" });
  await redo();
  expect(readAll(workspace)).toEqual({ f: "new", g: "new" });
});

test("a large file comes back byte for byte, with its mode", async () => {
  const { workspace, a, modes, undo, redo } = undoing({ files: {} });
  const file = join(workspace, "large");
  const first = randomBytes(9_000_000);
  const second = randomBytes(2_000_000);
  writeFileSync(file, first, { mode: 0o700 });
  await a.work(() => writeFileSync(file, second));
  await undo();
  expect([readFileSync(file).equals(first), modes("large")]).toEqual([true, ["700"]]);
  await redo();
  expect(readFileSync(file).equals(second)).toBe(true);
});
