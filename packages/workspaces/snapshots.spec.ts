import { rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { filesAt } from "./changes/index.ts";
import { never, readAll, setUp, writeAll } from "./workspace.fixture.ts";

test("a snapshot restores every byte, even once the repository is gone", async () => {
  const files = { ".gitignore": "*.log\n", ".gitattributes": "* text=auto\n", "a.txt": "old" };
  const { task, port, workspace, run, root, git } = setUp({ files });
  const changes = { "a.txt": "one\r\ntwo\r\n", "new/ü.txt": "untracked" };
  writeAll(workspace, { ...changes, "debug.log": "ignored" });
  const refs = git("for-each-ref");
  const { capturing, release } = await port().acquire(task("a", "exclusive").claim, never);
  const snapshot = (await capturing) ?? "";
  await release();
  expect(git("for-each-ref")).toBe(refs);
  rmSync(join(workspace, ".git"), { recursive: true });
  await filesAt(await port().anyFilesOf(run), [], { snapshot, steps: [] }, join(root, "copy"));
  expect(readAll(join(root, "copy"))).toEqual({ ...files, ...changes });
});

test("a huge file costs the snapshot, not the task", async () => {
  const { task, port, workspace } = setUp({ files: {} });
  writeFileSync(join(workspace, "huge"), "");
  truncateSync(join(workspace, "huge"), 2 ** 30);
  const { capturing, release } = await port().acquire(task("a", "exclusive").claim, never);
  const snapshot = await capturing;
  await release();
  expect(snapshot).toBeUndefined();
});
