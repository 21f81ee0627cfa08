import { execFileSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lines, readAll, setUp, writeAll } from "../workspace.fixture.ts";

const landed = expect.not.objectContaining({ conflict: expect.anything() });
const conflict = (path: string) => ({ conflict: expect.stringContaining(`- ${path}`) });

test("worktrees start from the uncommitted files, and merge without touching index, stash or branch", async () => {
  const { task, workspace, git, data } = setUp({ files: { f: lines(), staged: "1", gone: "1", "old/x": "x" } });
  writeAll(workspace, { staged: "2" });
  git("add", "staged");
  writeAll(workspace, { f: lines([0, "user"]), untracked: "u", gone: null });
  const repository = () => [git("ls-files", "-s"), git("for-each-ref"), git("worktree", "list")];
  const before = repository();
  const a = task("a", "isolated");
  const b = task("b", "isolated");
  expect(readAll(await a.folder())).toEqual(readAll(workspace));
  expect(git("-C", await a.folder(), "diff", "--name-only")).toBe("f\ngone\nstaged");
  await a.work({ f: lines([0, "user"], [5, "a"]), old: null });
  await b.work({ f: lines([0, "user"], [10, "b"]), "new/b": "b" });
  expect(await Promise.all([a.land(), b.land()])).toEqual([landed, landed]);
  expect(readAll(workspace)).toEqual({
    f: lines([0, "user"], [5, "a"], [10, "b"]),
    staged: "2",
    untracked: "u",
    "new/b": "b",
  });
  expect(repository()).toEqual(before);
  // The run's folder, and the index against which its commands would be recorded.
  expect(readdirSync(join(data, "worktrees"), { recursive: true })).toEqual([
    expect.stringMatching(/^\w+$/),
    expect.stringMatching(/\.index$/),
  ]);
});

test("a conflict merges nothing, and goes back with markers until they are gone", async () => {
  const { task, workspace, restart } = setUp({ files: { f: lines() } });
  const b = task("b", "isolated");
  await b.work({ f: lines([3, "b"]), own: "b" });
  writeAll(workspace, { f: lines([3, "user"]), other: "user" });
  expect(await b.land()).toEqual(conflict("f"));
  expect(readAll(workspace)).toEqual({ f: lines([3, "user"]), other: "user" });
  expect(readAll(await b.folder())).toEqual({
    f: lines([3, "<<<<<<< workspace\nuser\n=======\nb\n>>>>>>> yours"]),
    own: "b",
    other: "user",
  });
  restart();
  expect(await b.land()).toEqual(conflict("f"));
  await b.work({ f: lines([3, "both"]) });
  expect(await b.land()).toEqual(landed);
  expect(readAll(workspace)).toEqual({ f: lines([3, "both"]), own: "b", other: "user" });
});

test.each([
  ["binary files", { f: "\0mine" }, { f: "\0theirs" }, "f"],
  ["an edit of a deleted file", { f: "mine" }, { f: null }, "f"],
  ["a deletion of an edited file", { f: null }, { f: "theirs" }, "f"],
  ["a file where a folder came", { n: "mine" }, { "n/x": "theirs" }, "n"],
  ["a folder where a file came", { "n/x": "mine" }, { n: "theirs" }, "n/x"],
])("with %s the workspace's side stands, and the agent is told first", async (_, mine, theirs, path) => {
  const { task, workspace } = setUp({ files: { f: "base" } });
  const a = task("a", "isolated");
  await a.work(mine);
  writeAll(workspace, theirs);
  const expected = readAll(workspace);
  // The first word of it is lost, as in a crash.
  expect(await a.land()).toEqual(conflict(path));
  const [own] = Object.values(mine);
  expect(readAll(await a.folder())).toEqual({ ...expected, ...(own && { [`.artel-yours/${path}`]: own }) });
  await a.holding(async () => expect([await a.landHeld(), await a.landHeld()]).toEqual([conflict(path), landed]));
  expect(readAll(workspace)).toEqual(expected);
});

test("modes, links, odd names, nested repositories and changes of kind are merged", async () => {
  const { task, workspace } = setUp({ files: { script: "s", secret: "1", "dir/x": "x", file: "f" } });
  chmodSync(join(workspace, "secret"), 0o600);
  const a = task("a", "isolated");
  const added = { secret: "2", dir: "now a file", "file/y": "y", "-a *\n:ü": "odd", "lib/code": "c" };
  await a.work((folder) => {
    writeAll(folder, { dir: null, file: null });
    writeAll(folder, added);
    chmodSync(join(folder, "script"), 0o755);
    symlinkSync("script", join(folder, "link"));
    execFileSync("git", ["init", "-q", "lib"], { cwd: folder });
  });
  expect(await a.land()).toEqual(landed);
  expect(readAll(workspace)).toEqual({ ...added, script: "s", link: "s" });
  const modeOf = (path: string) => statSync(join(workspace, path)).mode;
  expect([modeOf("script") & 0o100, modeOf("secret") & 0o777]).toEqual([0o100, 0o600]);
  expect([readlinkSync(join(workspace, "link")), existsSync(join(workspace, "lib/.git"))]).toEqual(["script", false]);
});

test("a merge writes no protected path, follows no link, and keeps a file that has become ignored", async () => {
  const { task, workspace, root } = setUp({ files: { "tools/t": "t" }, team: { protect: ["./tools/**"] } });
  writeAll(workspace, { notes: "Mine." });
  mkdirSync(join(root, "outside"));
  const a = task("a", "isolated");
  await a.work({ "tools/t": "x", "tools/new": "x", ".env": "x", ".artel/x": "x", "out/x": "x", ".gitignore": "notes" });
  symlinkSync(join(root, "outside"), join(workspace, "out"));
  await a.holding(async () => expect([await a.landHeld(), await a.landHeld()]).toEqual([conflict("out/x"), landed]));
  const written = ["tools/new", ".env", ".artel/x", "out/x", "notes", ".gitignore"];
  expect(written.filter((path) => existsSync(join(workspace, path)))).toEqual(["notes", ".gitignore"]);
  expect(readAll(join(workspace, "tools"))).toEqual({ t: "t" });
});

test("the .git file of a worktree is not followed", async () => {
  const { task, workspace, root, git } = setUp({ files: {} });
  git("init", "-q", join(root, "other"));
  git("-C", join(root, "other"), "config", "core.fsmonitor", `touch ${root}/ran`);
  writeAll(root, { "other/.git/info/exclude": "*" });
  const a = task("a", "isolated");
  await a.work({ ".git": `gitdir: ${root}/other/.git`, a: "a" });
  await a.land();
  expect([readAll(workspace), existsSync(join(root, "ran"))]).toEqual([{ a: "a" }, false]);
});

test("a child merges into its isolated parent, in a subfolder of the repository", async () => {
  const files = { ".gitignore": "*.log\n", "app/a": "a", "other/o": "o" };
  const { task, top, git } = setUp({ files, subfolder: "app" });
  const parent = task("p", "isolated");
  const child = task("c", "isolated", ["p"]);
  await parent.work({ p: "p" });
  await child.work({ c: "c", "debug.log": "ignored" });
  expect(git("-C", await child.folder(), "status", "--porcelain")).toBe("?? app/c\n?? app/p");
  await child.land();
  expect([readAll(await parent.folder()), readAll(top)]).toEqual([{ a: "a", p: "p", c: "c" }, files]);
  await parent.land();
  expect(readAll(top)).toEqual({ ...files, "app/p": "p", "app/c": "c" });
});

test("a worktree stays put within an attempt, and catches up for the next", async () => {
  const { task, workspace } = setUp({ files: { input: "1" } });
  const a = task("a", "isolated");
  await a.work({ own: "a" });
  writeFileSync(join(workspace, "input"), "2");
  await a.work((folder) => expect(readAll(folder)).toEqual({ input: "1", own: "a" }));
  a.claim.attempt = 2;
  await a.work((folder) => expect(readAll(folder)).toEqual({ input: "2", own: "a" }));
});

test("a failed run keeps its worktrees, and any other end removes them", async () => {
  const team = { roles: { a: { instructions: "Work.", workspace: "isolated" } } };
  const { task, port, run, data, git } = setUp({ files: {}, team });
  const a = task("a", "isolated");
  await a.work({ draft: "d" });
  await port().tidy(run, "failed");
  expect([readAll(await a.folder()), git("status", "--porcelain")]).toEqual([{ draft: "d" }, ""]);
  await port().tidy(run, "cancelled");
  expect(readdirSync(join(data, "worktrees"))).toEqual([]);
});

test("a conflict, and a child's work, outlast the worktrees", async () => {
  const { task, port, run, workspace } = setUp({ files: { f: "\0base" } });
  const parent = task("p", "isolated");
  const child = task("c", "isolated", ["p"]);
  await parent.work({ f: "\0mine" });
  writeAll(workspace, { f: "\0theirs" });
  expect(await parent.land()).toEqual(conflict("f"));
  await child.work({ c: "c" });
  await port().tidy(run, "cancelled");
  expect(await child.land()).toEqual(landed);
  expect(readAll(await parent.folder())).toEqual({ f: "\0theirs", ".artel-yours/f": "\0mine", c: "c" });
  expect(await parent.land()).toEqual(conflict("f"));
});

test("a task keeps its place while it resolves a conflict, until it lets go, and holds up only the same files", async () => {
  const { task, workspace } = setUp({ files: { f: "0\n" } });
  const a = task("a", "isolated");
  const b = task("b", "isolated");
  const other = task("other", "isolated");
  await a.work({ f: "a\n" });
  await b.work({ f: "user\n", b: "b" });
  await other.work({ other: "other" });
  writeAll(workspace, { f: "user\n" });
  const { behind } = await a.holding(async () => {
    expect(await a.landHeld()).toEqual(conflict("f"));
    const behind = b.land();
    expect(await other.land()).toEqual(landed);
    expect(readAll(workspace)).toEqual({ f: "user\n", other: "other" });
    return { behind };
  });
  expect(await behind).toEqual(landed);
});
