import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bench } from "../tools/tools.fixture.ts";
import { describeFolder } from "./describe.ts";
import { openRepository } from "./git/repository.ts";

test("a folder is described without what is ignored, secret or Artel's, and no filter runs", async () => {
  const { workspace, data, write, has } = bench();
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@b", ...args], { cwd: workspace });
  const described = async (folder) => describeFolder(folder, await openRepository(workspace, folder), data);
  git("init", "-qb", "fix/rows");
  expect((await described(workspace)).branch).toBe("fix/rows");
  write(".gitignore", "dist\n");
  write("app/old.js", "1");
  git("add", ".");
  git("commit", "-qm", "Start");
  git("config", "filter.x.clean", "touch ran; cat");
  write(".git/info/attributes", "* filter=x");
  for (const path of ["app/old.js", "né.md", "dist/a", ".env", ".artel/log"]) write(path, "2");
  expect(await described(workspace)).toEqual({
    path: workspace,
    branch: "fix/rows",
    uncommitted: { names: ["app/old.js", "né.md"], count: 2 },
    top: { names: ["app/", "artel.yaml", "né.md", ".gitignore"], count: 4 },
  });
  expect((await described(join(workspace, "app"))).uncommitted.names).toEqual(["old.js"]);
  expect(has("ran")).toBe(false);
});
