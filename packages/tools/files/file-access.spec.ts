import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bench } from "../tools.fixture.ts";

function linked(protect = ["tools/**", "**/*.lock", "./deploy.sh", "vendor/", "shared/**"]) {
  const world = bench({ protect });
  for (const path of ["../outside.txt", ".env", ".artel/log", "tools/m.py", "src/real.py", "lib/x"])
    world.write(path, "KEPT");
  const links = {
    up: "..",
    dangling: "../new.txt",
    key: ".env",
    state: ".artel",
    alias: "tools",
    future: "tools/future.py",
    "tools/linked.py": "../src/real.py",
    shared: "lib",
    loop: "loop",
    code: "src",
  };
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(world.workspace, path));
  return world;
}

test.each([
  ["../outside.txt", "outside the workspace"],
  ["../workspace-2/x", "outside the workspace"],
  ["up/outside.txt", "outside the workspace"],
  ["dangling", "outside the workspace"],
  [".env", ".env files"],
  ["src/.env.production", ".env files"],
  ["key", ".env files"],
  [".artel/log", "data folder"],
  ["state/log", "data folder"],
  ["loop", "circle"],
])("%s can be neither read nor written", async (path, reason) => {
  const { call, has } = linked();
  for (const tool of ["read_file", "list_files", "search_files", "write_file", "edit_file"]) {
    const outcome = await call(tool, { path, pattern: "KEPT", content: "x", old: "KEPT", new: "x" });
    expect(outcome).toEqual({ status: "failed", output: expect.stringContaining(reason) });
  }
  expect(has("../new.txt")).toBe(false);
});

test.each([
  "tools/m.py",
  "tools/new/.hidden",
  "tools",
  "src/../tools/m.py",
  "alias/m.py",
  "future",
  "src/real.py",
  "lib/new",
  "a/b/yarn.lock",
  "deploy.sh",
  "vendor/a/b",
  ".git/hooks/pre-commit",
  "sub/.GIT/config",
  "artel.yaml",
])("%s is protected", async (path) => {
  expect(await linked().call("write_file", { path, content: "x" })).toEqual({
    status: "failed",
    output: expect.stringContaining("is protected"),
  });
});

test("what is only near a closed path is open, and protected files can be read", async () => {
  const { call, workspace, read } = linked();
  for (const path of [
    "toolsmith/a",
    "..dots",
    ".gitignore",
    "environment",
    "code/new.py",
    join(workspace, "absolute"),
  ]) {
    await call("write_file", { path, content: "x" });
    expect(read(path)).toBe("x");
  }
  expect((await call("read_file", { path: "alias/m.py" })).output).toBe("KEPT");
});

test("a search follows no link", async () => {
  expect((await linked().call("search_files", { pattern: "KEPT" })).output).toBe(
    "lib/x:1: KEPT\nsrc/real.py:1: KEPT\ntools/m.py:1: KEPT",
  );
});

test("a worktree inside the data folder is usable, and has the workspace's closed names", async () => {
  const { call, write, data, read } = linked();
  write(".artel/tree/a.txt", "");
  const folder = join(data, "tree");
  const status = async (path) => (await call("write_file", { path, content: "x" }, { folder })).status;
  expect([await status("a.txt"), read(".artel/tree/a.txt")]).toEqual(["ok", "x"]);
  for (const path of ["../log", "tools/m.py", "artel.yaml", ".artel/log", ".git"])
    expect(await status(path)).toBe("failed");
});
