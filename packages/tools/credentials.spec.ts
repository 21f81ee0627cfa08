import { mkdirSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { repository } from "../../test/support/repository.ts";
import { bench, hasBubblewrap } from "./tools.fixture.ts";

const UNTRACKED = ["prod.env", ".npmrc", "api/.pypirc", "api/.netrc", "lib/.npmrc", "keys/npm"];
const SETTINGS = [
  ".git/config",
  ".git/store",
  ".git/modules/vendor/lib/config",
  ".git/worktrees/other/config.worktree",
];

/** A repository with a submodule and a linked worktree, and a credential wherever one is commonly kept. */
function withCredentials(team = {}) {
  const world = bench(team);
  const { root, workspace, write } = world;
  write("../lib/ci.env", "PLAIN");
  repository(join(root, "lib"));
  write("web/.npmrc", "PLAIN");
  write(".gitignore", ".artel\n.netrc\n");
  const git = repository(workspace);
  git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "--name", "vendor/lib", "../lib", "lib");
  git("commit", "-qm", "Add lib");
  git("worktree", "add", "-q", "../other");
  git("config", "extensions.worktreeConfig", "true");
  git("-C", "../other", "config", "--worktree", "http.extraHeader", "Authorization: SECRET");
  git("-C", "lib", "remote", "set-url", "origin", "https://SECRET@example.com/lib.git");
  git("remote", "add", "origin", "https://kim:SECRET@example.com/shop.git?token=SECRET");
  git("config", "url.https://SECRET@example.com/.insteadOf", "https://example.com/");
  git("config", "http.https://example.com/.extraheader", "Authorization: SECRET");
  git("config", "credential.helper", "!echo password=SECRET");
  git("config", "user.name", 'Kim "K" \\ #1');
  write(".git/config", `${world.read(".git/config")}# SECRET\n`);
  for (const path of [...UNTRACKED, ".git/store"]) write(path, "https://kim:SECRET@example.com\n");
  symlinkSync("keys/npm", join(workspace, ".pypirc"));
  write("tools.env/notes", "PLAIN");
  return { ...world, git };
}

describe("file tools", () => {
  test("reach no credentials, but do reach what git tracks", async () => {
    const { call } = withCredentials();
    for (const path of [...UNTRACKED, ...SETTINGS])
      expect((await call("read_file", { path })).output, path).toContain("may hold secrets");
    expect((await call("write_file", { path: "new.env", content: "x" })).output).toContain("may hold secrets");
    for (const path of [".", ".git", "api"])
      expect((await call("search_files", { pattern: "SECRET", path })).output).toContain("No line matches");
    expect((await call("search_files", { pattern: "PLAIN" })).output).toBe(
      "lib/ci.env:1: PLAIN\ntools.env/notes:1: PLAIN\nweb/.npmrc:1: PLAIN",
    );
    const listed = (await call("list_files", {})).output.split("\n");
    expect(listed.filter((name) => /rc$|\.env$/.test(name))).toEqual(["lib/ci.env", "web/.npmrc"]);
    expect((await call("read_file", { path: ".git/HEAD" })).output).toContain("ref:");
  });

  test("follow what git tracks from call to call", async () => {
    const { call, git } = withCredentials();
    const statuses = async () => [
      (await call("read_file", { path: "prod.env" })).status,
      (await call("read_file", { path: "web/.npmrc" })).status,
    ];
    expect(await statuses()).toEqual(["failed", "ok"]);
    git("add", "prod.env");
    git("rm", "-q", "--cached", "web/.npmrc");
    expect(await statuses()).toEqual(["ok", "failed"]);
  });

  test("reach no settings in a git folder of another name", async () => {
    const { call, workspace, write } = bench();
    repository(workspace)("config", "http.extraheader", "SECRET");
    renameSync(join(workspace, ".git"), join(workspace, ".bare"));
    write(".git", "gitdir: .bare\n");
    expect((await call("read_file", { path: ".bare/config" })).output).toContain("may hold secrets");
  });
});

describe.runIf(hasBubblewrap())("a sandboxed command", () => {
  const LOOK = "grep -rs SECRET . $(git rev-parse --git-common-dir); git remote get-url origin; git config user.name";
  const SEEN = 'https://example.com/shop.git\nKim "K" \\ #1';

  test("sees no credentials, and git works", async () => {
    const { call, write, read } = withCredentials({ sandbox: "bubblewrap" });
    write("lib/ci.env", "CHANGED");
    const command = `${LOOK}; cat web/.npmrc; echo; git status -suno; git -C lib status -suno; git log -1 --format=%s`;
    expect((await call("bash", { command })).output).toBe(`${SEEN}\nPLAIN\n m lib\n M ci.env\nAdd lib`);
    expect(read(".git/config")).toContain("SECRET");
  });

  test("sees none from a linked worktree, or in a repository inside the workspace", async () => {
    const { call, root } = withCredentials({ sandbox: "bubblewrap" });
    const folder = join(root, "other");
    mkdirSync(join(folder, "inner"));
    repository(join(folder, "inner"))("config", "http.extraheader", "SECRET");
    expect((await call("bash", { command: LOOK }, { folder })).output).toBe(SEEN);
  });

  test("sees those that the team mounts", async () => {
    const { call } = withCredentials({ sandbox: { kind: "bubblewrap", mounts: [".npmrc", ".git/config"] } });
    expect((await call("bash", { command: "grep -rls SECRET . | sort" })).output).toBe("./.git/config\n./.npmrc");
  });
});
