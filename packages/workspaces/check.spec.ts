import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createWorkspaces } from "./index.ts";
import { setUp, writeAll } from "./workspace.fixture.ts";

const isolated = { roles: { a: { instructions: "Work.", workspace: "isolated" } } };
const refusal = (text: RegExp) => ({ code: "workspace_unusable", message: expect.stringMatching(text) });

test.each([
  ["a missing folder", {}, "gone", /does not exist.*Create/],
  ["commit without a repository", { team: { commit: true } }, "", /"commit: true" needs a git repository.*git init/],
  ["isolation without a repository", { team: isolated }, "", /of role a needs a git repository/],
  ["an ignored folder", { team: isolated, files: { ".gitignore": "out\n" }, subfolder: "out" }, "", /ignores that/],
])("%s is refused with a remedy", async (_, setting, under, text) => {
  const { port, run, workspace } = setUp(setting);
  await expect(port().check(run.team, join(workspace, under))).rejects.toMatchObject(refusal(text));
});

test("commit wants the workspace clean, but for the team file and the data folder", async () => {
  const { port, run, workspace, top } = setUp({ files: { "app/a": "a" }, subfolder: "app", team: { commit: true } });
  const team = { ...run.team, file: join(workspace, "artel.yaml") };
  writeAll(top, { "app/artel.yaml": "", "app/.artel/log": "", outside: "" });
  await port().check(team, workspace);
  writeAll(workspace, { "notes.txt": "Mine." });
  await expect(port().check(team, workspace)).rejects.toMatchObject(refusal(/"app\/notes.txt"\. Commit or stash/));
});

test("a server's workspace gets a repository of its own, and is no part of one around it", async () => {
  const { run, workspace, root, git } = setUp({ files: {}, subfolder: "r1", team: { commit: true } });
  const server = createWorkspaces({ data: join(root, "data"), sharedAcrossProcesses: false });
  writeAll(workspace, { starter: "text" });
  await expect(server.check(run.team, workspace)).rejects.toMatchObject(refusal(/there is none/));
  await server.prepare(run.team, workspace);
  await server.prepare(run.team, workspace);
  await server.check(run.team, workspace);
  expect(git("-C", workspace, "log", "--name-only", "--format=")).toBe("starter");
});

test("a server's copy of a repository gets its uploads committed, and never writes to the original", async () => {
  const { run, top, root, git } = setUp({ files: { starter: "text" }, team: { commit: true } });
  const server = createWorkspaces({ data: join(root, "data"), sharedAcrossProcesses: false });
  const copy = join(root, "copy");
  const linked = join(root, "linked");
  cpSync(top, copy, { recursive: true });
  writeAll(linked, { ".git": `gitdir: ${top}/.git` });
  for (const folder of [copy, linked]) {
    writeAll(folder, { upload: "text" });
    await server.prepare(run.team, folder);
    await server.check(run.team, folder);
  }
  expect([top, copy, linked].map((folder) => git("-C", folder, "rev-list", "--count", "HEAD"))).toEqual([
    "1",
    "2",
    "1",
  ]);
});
