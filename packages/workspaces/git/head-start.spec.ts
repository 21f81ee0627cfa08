import { chmodSync, cpSync, readdirSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createWorkspaces } from "../index.ts";
import { never, readAll, setUp, writeAll } from "../workspace.fixture.ts";
import { IndexFile } from "./index-file.ts";

const MANY = 600;
const many = (prefix = "", ending = "\n") =>
  Object.fromEntries(Array.from({ length: MANY }, (_, at) => [`${prefix}src/${at % 7}/ü${at}`, `text ${at}${ending}`]));

type World = ReturnType<typeof setUp>;

/** Makes git trust what its index says of the files, as it does a second after it wrote them. */
function age({ top, git }: World) {
  for (const path of git("ls-files", "-z").split("\0").filter(Boolean)) utimesSync(join(top, path), 1e9, 1e9);
  git("add", "-u");
}

const looseObjects = ({ data }: World) =>
  readdirSync(join(data, "snapshots/objects"), { recursive: true }).filter((name) => /^..\/.{38}$/.test(`${name}`));

/** The first snapshot, as it is restored once the repository is gone. */
async function restored({ task, port, run, top, root }: World) {
  const { capturing, release } = await port().acquire(task("a", "exclusive").claim, never);
  const snapshot = (await capturing) ?? "";
  await release();
  await port().tidy(run, "completed");
  rmSync(join(top, ".git"), { recursive: true });
  await (await port().anyFilesOf(run)).store.checkOut(snapshot, join(root, "copy"));
  return readAll(join(root, "copy"));
}

test.each([
  ["loose objects", "", []],
  ["packed objects", "", ["gc", "-q"]],
  ["an index of version 4, and a subfolder", "app", ["update-index", "--index-version", "4"]],
])("with %s, the first snapshot stores only what git has not, and outlasts it", async (_, subfolder, command) => {
  const prefix = subfolder && `${subfolder}/`;
  const own = ["edited", "staged", "gone", "assumed", "skipped", "script"].map((name) => [prefix + name, "old"]);
  const world = setUp({ files: { ...many(prefix), ...Object.fromEntries(own), outside: "o" }, subfolder });
  const { workspace, git, root } = world;
  age(world);
  git("update-index", "--assume-unchanged", `${prefix}assumed`);
  git("update-index", "--skip-worktree", `${prefix}skipped`);
  writeAll(workspace, { edited: "new", staged: "new", gone: null, assumed: "new", skipped: "new", a: "a", b: "b" });
  chmodSync(join(workspace, "script"), 0o755);
  symlinkSync("a", join(workspace, "link"));
  git("add", `${prefix}staged`, `${prefix}link`);
  git("add", "-N", `${prefix}a`);
  if (command.length > 0) git(...command);
  expect(await restored(world)).toEqual(readAll(workspace));
  expect(statSync(join(root, "copy/script")).mode & 0o100).toBe(0o100);
  expect(looseObjects(world).length).toBeLessThan(20);
});

test.each<[string, (world: World) => unknown]>([
  ["an attribute for line endings", ({ top }) => writeAll(top, { ".gitattributes": "* text=auto\n", odd: "a\r\n" })],
  ["autocrlf", ({ top, git }) => [git("config", "core.autocrlf", "input"), writeAll(top, { odd: "a\r\n" })]],
  [
    "a filter that keeps the size",
    ({ top, git }) => [
      git("config", "filter.up.clean", "tr a-z A-Z"),
      writeAll(top, { ".gitattributes": "odd filter=up\n", odd: "lower" }),
    ],
  ],
])("with %s, a snapshot has the file's bytes and not git's", async (_, convert) => {
  const world = setUp({ files: many() });
  convert(world);
  world.git("add", "-A");
  age(world);
  expect(await restored(world)).toEqual(readAll(world.workspace));
  expect(looseObjects(world).length).toBeLessThan(20);
});

test.each<[string, (world: World) => unknown]>([
  ["a split index", ({ git }) => git("update-index", "--split-index")],
  ["a conversion that is no longer set", ({ git }) => git("config", "--unset", "core.autocrlf")],
])("with %s, the files are read", async (_, then) => {
  const world = setUp({ files: {} });
  world.git("config", "core.autocrlf", "true");
  writeAll(world.top, many("", "\r\n"));
  world.git("add", "-A");
  age(world);
  then(world);
  expect(await restored(world)).toEqual(many("", "\r\n"));
});

test("what the first command replaced is the store's own when it is recorded, and goes with the run", async () => {
  const world = setUp({ files: many() });
  const { task, port, run, data, git, top } = world;
  age(world);
  const a = task("a", "exclusive");
  await a.work({ "src/0/ü0": "new\n", "src/1/ü1": null });
  git("gc", "-q");
  await port().tidy(run, "completed");
  rmSync(join(top, ".git"), { recursive: true });
  expect(await port().diff({ ...a.claim, reviewed: ["a"] })).toMatch(/-text 0\n\+new.*-text 1\n/s);
  await port().forget(run);
  expect([readdirSync(join(data, "snapshots/objects/pack")), looseObjects(world)]).toEqual([[], []]);
});

test("a repository that lacks an object costs one snapshot, and then the files are read", async () => {
  const world = setUp({ files: many() });
  age(world);
  const id = world.git("rev-parse", "HEAD:src/1/ü1");
  rmSync(join(world.top, ".git/objects", id.slice(0, 2), id.slice(2)));
  await world.task("first", "exclusive").land();
  expect(await restored(world)).toEqual(many());
});

test.each([2, 3, 4])("an index of version %i is read as git reads it", (version) => {
  const { top, git } = setUp({ files: { [`${"long/".repeat(40)}a`]: "a", "long/b": "b", m: "m", "n o": "n" } });
  if (version === 3) git("update-index", "--skip-worktree", "m");
  git("update-index", "--index-version", `${version}`);
  const index = new IndexFile(join(top, ".git/index"));
  const lines = index.entries.map((entry) => `${index.versionOf(entry)} 0\t${entry.path}`);
  expect(lines.join("\n")).toBe(git("ls-files", "-s"));
});

test("a first snapshot whose copying a crash cut off is made whole by the run's next owner", async () => {
  const world = setUp({ files: many() });
  const { task, port, run, data, root, top, workspace } = world;
  age(world);
  const { capturing, release } = await port().acquire(task("a", "exclusive").claim, never);
  const snapshot = (await capturing) ?? "";
  const afterCrash = join(root, "after-crash");
  cpSync(data, afterCrash, { recursive: true, filter: (path) => !path.includes("objects/pack") });
  await release();
  await port().tidy(run, "cancelled");
  const next = createWorkspaces({ data: afterCrash });
  await next.tidy(run, "cancelled");
  rmSync(join(top, ".git"), { recursive: true });
  await (await next.anyFilesOf(run)).store.checkOut(snapshot, join(root, "copy"));
  expect(readAll(join(root, "copy"))).toEqual(readAll(workspace));
});
