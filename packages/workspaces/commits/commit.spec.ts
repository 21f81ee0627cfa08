import { chmodSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { lines, readAll, setUp, writeAll } from "../workspace.fixture.ts";

const team = { commit: true };

test("each task gets one commit of its own files, over all its holds, and none without a change", async () => {
  const { task, commits, git } = setUp({ files: { old: "o" }, team });
  const a = task("a", "exclusive");
  const b = task("b", "isolated");
  await a.work({ a1: "1", passing: "p" });
  await b.work({ b: "b" });
  await b.land();
  await task("idle", "exclusive").land();
  await a.work({ "dir/ü": "2", old: null, passing: null });
  await a.land();
  await a.land();
  expect([commits(), git("status", "--porcelain")]).toEqual([[["b"], ["a1", "dir/ü", "old"]], ""]);
  expect(git("log", "-1", "--format=%an|%B")).toBe(
    "Artel|Add a1 and dir/ü; delete old\n\na: Work.\n\nArtel-Run: r1\nArtel-Task: a",
  );
});

test("what the user changes or stages meanwhile stays theirs, even in the same file", async () => {
  const { task, commits, git, workspace } = setUp({ files: { f: lines(), g: lines() }, team });
  const a = task("a", "exclusive");
  await a.work({ a: "a" });
  writeAll(workspace, { f: lines([0, "user"]), g: lines([0, "user"]), staged: "s", notes: "n" });
  git("add", "staged");
  await a.work({ f: lines([0, "user"], [9, "agent"]), g: lines([0, "user and agent"]) });
  await a.land();
  expect([commits(), `${git("show", "HEAD:f")}\n`]).toEqual([[["a", "f"]], lines([9, "agent"])]);
  expect(git("status", "--porcelain")).toBe(" M f\n M g\nA  staged\n?? notes");
  expect(git("log", "-1", "--format=%b")).toContain("Left uncommitted: g");
});

test("a file that a change of the ignore rules reveals is not swept in", async () => {
  const { task, commits, workspace } = setUp({ files: { ".gitignore": "private\n" }, team });
  writeAll(workspace, { private: "Mine." });
  const a = task("a", "exclusive");
  await a.work({ ".gitignore": "", a: "a" });
  await a.land();
  expect(commits()).toEqual([[".gitignore", "a"]]);
});

test("a child's edit of a line that its parent wrote is committed", async () => {
  const { task, commits, git } = setUp({ files: {}, team });
  const parent = task("p", "exclusive");
  const child = task("c", "exclusive");
  await parent.work({ f: "draft", p: "p" });
  await child.work({ f: "final" });
  await child.land();
  await parent.land();
  expect([commits(), git("status", "--porcelain")]).toEqual([[["f"], ["p"]], ""]);
});

test("commits follow the user's identity and line endings, from a subfolder with an empty .git", async () => {
  const files = { ".gitattributes": "* text=auto\n", "app/f": "one\r\n" };
  const { task, git, commits, workspace } = setUp({ files, team, subfolder: "app" });
  mkdirSync(join(workspace, ".git"));
  git("config", "user.name", "Configured");
  git("config", "user.email", "configured@example.com");
  const a = task("a", "exclusive");
  await a.work({ f: "one\r\ntwo\r\n" });
  await a.land();
  expect([commits(), git("show", "HEAD:app/f"), git("log", "-1", "--format=%an")]).toEqual([
    [["app/f"]],
    "one\ntwo",
    "Configured",
  ]);
});

test.each(["sha1", "sha256"])("a %s repository with no commit yet gets its first ones", async (format) => {
  const { task, git } = setUp({ team });
  git("init", "-q", `--object-format=${format}`);
  for (const files of [
    { a: "1", b: "1" },
    { a: "2", b: null },
  ]) {
    const a = task("a", "isolated");
    await a.work(files);
    await a.land();
  }
  expect([git("rev-list", "--count", "HEAD"), git("show", "HEAD:a"), git("status", "-s")]).toEqual(["2", "2", ""]);
});

test.each(["exclusive", "isolated"] as const)("no program that an %s agent wrote is run", async (mode) => {
  const { task, git, workspace, root, port, run } = setUp({ files: { f: lines() }, team });
  const script = `#!/bin/sh\ntouch ${root}/ran\n`;
  const program = join(workspace, "bin/git");
  const hooks = ["pre-commit", "post-commit", "reference-transaction", "post-index-change", "post-checkout"];
  const programs = [
    "core.fsmonitor",
    "gpg.program",
    "merge.x.driver",
    "filter.x.clean",
    "filter.x.smudge",
    "filter.lfs.process",
  ];
  const settings = { "core.hooksPath": "bin", "commit.gpgSign": "true", "filter.lfs.required": "true" };
  for (const [key, value] of [...programs.map((key) => [key, program]), ...Object.entries(settings)])
    git("config", key as string, value as string);
  const path = process.env.PATH;
  vi.stubEnv("PATH", `${workspace}/bin:bin:${path}`);
  const a = task("a", mode);
  const b = task("b", "isolated");
  await b.work({ f: lines([9, "b"]) });
  await a.work((folder) => {
    writeAll(folder, { ".gitattributes": "* filter=x merge=x\nbig filter=lfs\n", f: lines([0, "a"]), big: "raw" });
    for (const name of [...hooks, "git"]) {
      writeAll(folder, { [`bin/${name}`]: script });
      chmodSync(join(folder, "bin", name), 0o755);
    }
  });
  await a.land();
  await b.land();
  await expect(port().check(run.team, workspace)).rejects.toThrow(/changes: "big"\./);
  expect(existsSync(join(root, "ran"))).toBe(false);
  vi.stubEnv("PATH", path);
  expect(`${git("cat-file", "blob", "HEAD:f")}\n`).toBe(lines([0, "a"], [9, "b"]));
});

test("a repository that is busy is reported, and the commit is finished afterwards", async () => {
  const { task, commits, git, workspace } = setUp({ files: {}, team });
  const a = task("a", "exclusive");
  await a.work({ a: "a" });
  writeAll(workspace, { ".git/MERGE_HEAD": "", ".git/index.lock": "" });
  await expect(a.land()).rejects.toThrow(/middle of a merge/);
  rmSync(join(workspace, ".git/MERGE_HEAD"));
  await expect(a.land()).rejects.toThrow(/index\.lock/);
  rmSync(join(workspace, ".git/index.lock"));
  await a.land();
  expect([commits(), git("status", "-s"), readAll(workspace)]).toEqual([[["a"]], "", { a: "a" }]);
});
