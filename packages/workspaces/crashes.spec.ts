import { cpSync, rmSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { lines, readAll, setUp, writeAll } from "./workspace.fixture.ts";

/** Counts each git command and each file that is moved or removed. Once it runs out, all of them fail, as if dead. */
const life = vi.hoisted(() => {
  const state = { steps: Number.POSITIVE_INFINITY };
  const mortal =
    (step: (...args: never[]) => unknown, counts = (..._: never[]) => true) =>
    (...args: never[]) => {
      if (state.steps < 0 || (counts(...args) && --state.steps < 0)) throw new Error("Crashed.");
      return step(...args);
    };
  return { state, mortal };
});
vi.mock("node:fs", async (original) => {
  const fs = await original<typeof import("node:fs")>();
  const isLasting = (from: unknown) => !String(from).includes("scratch-");
  return { ...fs, renameSync: life.mortal(fs.renameSync, isLasting), rmSync: life.mortal(fs.rmSync) };
});
vi.mock("node:child_process", async (original) => {
  const processes = await original<typeof import("node:child_process")>();
  const changesRepository = (_: unknown, args: string[]) =>
    args.includes("update-ref") || args.includes("--index-info");
  return { ...processes, spawn: life.mortal(processes.spawn, changesRepository) };
});

/** Puts everything back as it was, crashes `act` one step later each time, and lets `verify` go on from there. */
async function atEveryStep(world: ReturnType<typeof setUp>, act: () => Promise<unknown>, verify: () => Promise<void>) {
  cpSync(world.top, `${world.top}-saved`, { recursive: true });
  let steps = 0;
  for (let hasCrashed = true; hasCrashed; steps++) {
    rmSync(world.top, { recursive: true, maxRetries: 5 });
    cpSync(`${world.top}-saved`, world.top, { recursive: true });
    life.state.steps = steps;
    await act().catch((error) => expect(error.message).toBe("Crashed."));
    hasCrashed = life.state.steps < 0;
    life.state.steps = Number.POSITIVE_INFINITY;
    world.restart();
    await verify();
  }
  expect(steps).toBeGreaterThan(3);
}

test("a crash at any step of a merge and its commit leaves all or nothing, and one commit", async () => {
  const world = setUp({ files: { f: lines(), old: "o" }, team: { commit: true } });
  const { task, workspace, commits, git } = world;
  const a = task("a", "isolated");
  await a.work({ f: lines([9, "a"]), "new/a": "a", old: null });
  writeAll(workspace, { f: lines([0, "user"]) });
  const before = readAll(workspace);
  const after = { f: lines([0, "user"], [9, "a"]), "new/a": "a" };
  await atEveryStep(world, a.land, async () => {
    await task("next", "exclusive").holding(async () => expect([before, after]).toContainEqual(readAll(workspace)));
    await a.land();
    expect([readAll(workspace), commits(), git("status", "-s")]).toEqual([after, [["f", "new/a", "old"]], " M f"]);
  });
}, 300_000);

test("a crash at any step of sending a conflict back neither merges markers nor doubles them", async () => {
  const world = setUp({ files: { f: "base\n" } });
  const a = world.task("a", "isolated");
  await a.work({ f: "a\n" });
  writeAll(world.workspace, { f: "user\n", g: "g" });
  await atEveryStep(world, a.land, async () => {
    expect(await a.land()).toHaveProperty("conflict");
    expect(readAll(await a.folder())).toEqual({ f: "<<<<<<< workspace\nuser\n=======\na\n>>>>>>> yours\n", g: "g" });
    expect(readAll(world.workspace)).toEqual({ f: "user\n", g: "g" });
  });
});

test("a file that the user edits after a crash in mid-merge is not overwritten", async () => {
  const world = setUp({ files: { f: "base\n", g: "base\n" } });
  const a = world.task("a", "isolated");
  await a.work({ f: "a\n", g: "a\n" });
  await atEveryStep(world, a.land, async () => {
    writeAll(world.workspace, { g: "user\n" });
    await a.land();
    expect(readAll(world.workspace).g).toBe("user\n");
  });
});

test("the edits of a call that a crash cut off are its task's, whoever gets the folder next", async () => {
  const world = setUp({ files: {}, team: { commit: true } });
  const a = world.task("a", "exclusive");
  const b = world.task("b", "exclusive");
  const dying = a.work((folder) => {
    writeAll(folder, { a: "a" });
    life.state.steps = -1;
  });
  await expect(dying).rejects.toThrow("Crashed.");
  life.state.steps = Number.POSITIVE_INFINITY;
  await b.work({ b: "b" });
  await b.land();
  await a.land();
  expect(world.commits()).toEqual([["b"], ["a"]]);
});

test.each(["undo", "redo", "work"] as const)(
  "after a crash at any step of an undo, the next %s finds all or nothing, and no draft",
  async (next) => {
    const before = { f: "old", gone: "g" };
    const after = { f: "new", "new/a": "a" };
    const world = setUp({ files: before });
    const a = world.task("a", "exclusive");
    await a.work({ f: "new", gone: null, "new/a": "a" });
    await atEveryStep(world, world.undo, async () => {
      await (next === "work" ? a.work({}) : world[next]());
      expect({ undo: [before], redo: [after], work: [before, after] }[next]).toContainEqual(readAll(world.workspace));
      await world.redo();
      expect(readAll(world.workspace)).toEqual(after);
    });
  },
);
