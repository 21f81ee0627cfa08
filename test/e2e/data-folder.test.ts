import { chmodSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repository } from "../support/repository.ts";
import { byTurn, call, say, scene } from "../support/scene.ts";

const isPrivate = (path: string) => (statSync(path).mode & 0o077) === 0;

/** The files that another user could reach and read. */
const openFiles = (folder: string): string[] =>
  readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.name === ".git" || isPrivate(path)) return [];
    return entry.isDirectory() ? openFiles(path).map((inner) => `${entry.name}/${inner}`) : entry.name;
  });

test("the data folder that `eval` makes is private, and ignored by git", async () => {
  const world = await scene({}, { agent: say("Done.") });
  const cases = join(world.root, "cases.json");
  writeFileSync(cases, JSON.stringify({ team: world.teamFile, cases: [{ name: "a", request: "Go.", expect: {} }] }));
  const git = repository(world.workspace);
  await world.artel(["eval", cases, "--data", "state"]);
  expect([isPrivate(join(world.workspace, "state")), git("status", "-s")]).toEqual([true, ""]);
});

test("so is one that was there before", async () => {
  const world = await scene({}, { agent: say("Done.") });
  const git = repository(world.workspace);
  mkdirSync(join(world.workspace, "state"), { mode: 0o755 });
  await world.artel([...world.runArgs(), "--data", "state"]);
  expect([isPrivate(join(world.workspace, "state")), git("status", "-s")]).toEqual([true, ""]);
});

test.each([".", "my [own] files"])("in the user's folder %j, only what Artel stores is", async (name) => {
  const agent = byTurn(call("write_file", { path: "note.txt", content: "Hello." }), say("Done."));
  const world = await scene({ roles: { agent: { tools: ["write_file"] } } }, { agent });
  const folder = join(world.workspace, name);
  const elsewhere = join(world.root, "elsewhere");
  world.write(join(name, ".gitignore"), "dist\n");
  const git = repository(world.workspace);
  mkdirSync(elsewhere);
  repository(elsewhere);
  world.write(join(name, "traces/mine.txt"), "Mine.");
  const before = git("status", "-suall");
  const expectKeptApart = () => {
    expect(git("status", "-suall")).toBe(before);
    expect([isPrivate(folder), openFiles(folder)]).toEqual([false, [".gitignore", "traces/mine.txt"]]);
  };
  await world.artel([...world.runArgs(), "--data", name, "--workspace", elsewhere]);
  expectKeptApart();

  // As earlier releases left it.
  chmodSync(join(folder, "log.db"), 0o644);
  writeFileSync(join(world.workspace, ".git/info/exclude"), "");
  await world.artel(["runs", "--data", name]);
  expectKeptApart();
});

test("a folder of the user's that becomes a repository later has Artel's files ignored", async () => {
  const world = await scene({}, { agent: say("Done.") });
  await world.artel([...world.runArgs(), "--data", "."]);
  world.write("mine.txt", "Mine.");
  expect(repository(world.workspace)("ls-files")).toBe(".gitignore\nmine.txt");
});
