import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { entryOf, RunState } from "../../packages/core/index.ts";
import { story } from "../../packages/core/story.fixture.ts";
import { SqliteStore } from "../../packages/log/sqlite/sqlite-store.ts";
import type { Event } from "../../schemas/events.ts";
import { killedAtGit } from "../support/fatal-git.ts";
import { byTurn, call, say, scene, scratchFolder } from "../support/scene.ts";
import { filesWith } from "../support/traces-of.ts";

const MARKER = "zqxsecretmarker";

test("a deleted run's text is in no file of the data folder, and what a fork needs stays until the fork goes", async () => {
  const agent = byTurn(call("write_file", { path: "note.txt", content: MARKER }), say("Done."));
  const world = await scene({ roles: { agent: { tools: ["write_file"] } } }, { agent });
  world.write("shared.txt", "Everybody's.");
  execFileSync("git", ["init", "-q"], { cwd: world.workspace });
  await world.run(0, "r1", `Write ${MARKER}.`);
  const seq = (await world.events("r1")).length;
  await world.artel(["fork", "r1", "--at", String(seq), "--id", "fork"]);
  const aside = ["r1-0123abcd", "r1-2-0123abcd"].map((name) => join(world.data, "set-aside", name));
  for (const folder of aside) mkdirSync(folder, { recursive: true });
  writeFileSync(join(aside[0] as string, "file"), MARKER);
  rmSync(join(world.workspace, "note.txt"));
  await world.artel(["delete", "r1"]);
  expect((await world.artel(["changes", "fork"])).stdout).toContain(MARKER);
  expect(filesWith(join(world.data, "snapshots"), MARKER)).not.toEqual([]);

  await world.artel(["delete", "fork"]);
  expect(["note.txt", "Everybody's.", MARKER].flatMap((text) => filesWith(world.data, text))).toEqual([]);
  expect(aside.map(existsSync)).toEqual([false, true]);
  expect(readdirSync(join(world.data, "snapshots", "changes"))).toEqual([]);
});

test("a run's snapshots outlast another run that shared them", async () => {
  const agent = byTurn(call("write_file", { path: "note.txt", content: "Same." }), say("Done."));
  const world = await scene({ roles: { agent: { tools: ["write_file"] } } }, { agent });
  world.write("shared.txt", "Everybody's.");
  execFileSync("git", ["init", "-q"], { cwd: world.workspace });
  await world.run(0, "r1");
  rmSync(join(world.workspace, "note.txt"));
  await world.run(0, "r2");
  const seq = (await world.events("r2")).length;
  await world.artel(["delete", "r1"]);
  const restored = join(world.root, "restored");
  await world.artel(["fork", "r2", "--at", String(seq), "--id", "fork", "--restore", restored]);
  expect(["shared.txt", "note.txt"].map((name) => readFileSync(join(restored, name), "utf8"))).toEqual([
    "Everybody's.",
    "Same.",
  ]);
});

test("an open log keeps nothing of deleted runs, and does not grow with them", async () => {
  const data = scratchFolder();
  const store = new SqliteStore(data);
  onTestFinished(() => store.close());
  const run = story({ lead: "a", roles: { a: {} } });
  run.says("a", `${MARKER} `.repeat(1000));
  const sizes: number[] = [];
  for (let wave = 0; wave < 10; wave++) {
    const ids = Array.from({ length: 20 }, (_, n) => `r${wave}-${n}`);
    const logOf = (id: string) =>
      run.log.map(
        (event): Event => ({
          ...(event.type === "run.started" ? { ...event, data: { ...event.data, request: `${MARKER} ${id}` } } : event),
          run: id,
        }),
      );
    const addAndErase = async (id: string) => {
      const events = logOf(id);
      const claim = await store.custody.claim(id, "record");
      await (await claim.open()).append({ events, entry: entryOf(RunState.from(events)), commands: [] });
      await claim.erase("delete", undefined, async () => {});
      await claim.release({ rests: true });
    };
    await Promise.all(ids.map(addAndErase));
    sizes.push(statSync(join(data, "log.db")).size);
  }
  expect(filesWith(data, MARKER)).toEqual([]);
  expect(sizes.at(-1)).toBeLessThan(1.1 * (sizes[1] as number));
});

test("a delete that is killed midway is finished by the next command", async () => {
  const agent = byTurn(call("write_file", { path: "note.txt", content: MARKER }), say("Done."));
  const world = await scene({ roles: { agent: { tools: ["write_file"] } } }, { agent });
  execFileSync("git", ["init", "-q"], { cwd: world.workspace });
  await world.run(0, "r1", `Write ${MARKER}.`);
  const deleting = world.start(["delete", "r1"], killedAtGit("rev-list"));
  await deleting.done;
  expect(deleting.child.signalCode).toBe("SIGKILL");
  expect(filesWith(world.data, MARKER)).not.toEqual([]);
  expect((await world.artel(["runs", "--json"])).stdout).not.toContain("r1");
  expect([MARKER, "note.txt", "Be the agent"].flatMap((text) => filesWith(world.data, text))).toEqual([]);
});
