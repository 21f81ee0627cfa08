import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { entryOf, RunState } from "../../core/index.ts";
import { story } from "../../core/story.fixture.ts";
import { describeLogContract } from "../contract.fixture.ts";
import { Database } from "./driver/index.ts";
import { SqliteStore } from "./sqlite-store.ts";
import { MIGRATIONS } from "./tables.ts";

function open(data: string) {
  const log = new SqliteStore(data);
  onTestFinished(() => log.close());
  return log;
}

describeLogContract("embedded", async () => {
  const data = scratchFolder();
  return {
    store: open(data),
    async takeOver() {
      // With its lock file gone, a live owner looks dead: the one way to have two writers here.
      rmSync(join(data, "owners"), { recursive: true, force: true });
      return open(data).custody;
    },
  };
});

const RESTING = { rests: true };

/** A data folder with the finished run "r", and a way to reach behind the log's back. */
async function withRun(output = "The result.") {
  const run = story({ lead: "a", roles: { a: {} } });
  run.says("a", output);
  const data = scratchFolder();
  const log = open(data);
  const claim = await log.custody.claim("r", "work");
  await (await claim.open()).append({ events: run.log, entry: entryOf(RunState.from(run.log)), commands: [] });
  const db = new Database(join(data, "log.db"), { migrations: MIGRATIONS });
  onTestFinished(() => db.close());
  return { data, log, claim, db, events: run.log, tamper: (sql: string) => db.write(() => db.run(sql)) };
}

test("a run has one owner at a time", async () => {
  const { data, claim, log } = await withRun();
  const taken = { code: "run_busy", problem: expect.stringContaining(String(process.pid)), otherPurpose: "work" };
  await expect(open(data).custody.claim("r", "work")).rejects.toMatchObject(taken);
  expect(log.isAttended("r")).toBe(true);
  await claim.release(RESTING);
  await open(data).custody.claim("r", "work");
});

test("a run whose release could not be written can be claimed again by the same process", async () => {
  const { log, claim, tamper } = await withRun();
  tamper("CREATE TRIGGER no_room BEFORE UPDATE ON runs BEGIN SELECT RAISE(FAIL, 'disk is full'); END");
  await expect(claim.release(RESTING)).rejects.toMatchObject({ code: "storage_failed" });
  tamper("DROP TRIGGER no_room");
  await log.custody.claim("r", "work");
  await expect(log.custody.claim("r", "work")).rejects.toMatchObject({ code: "run_busy" });
});

test("a claim goes on from a replay that has fallen behind, unless that is of a deleted run", async () => {
  const { log, claim, events } = await withRun();
  await claim.release(RESTING);
  const early = (birth: string) => ({ birth, events: events.slice(0, 3), state: RunState.from(events.slice(0, 3)) });
  const again = await log.custody.claim("r", "work");
  const caughtUp = await again.open(early(log.find("r")?.birth));
  expect([caughtUp.history, caughtUp.state?.seq]).toEqual([events, events.length]);
  const afresh = await again.open(early("another"));
  expect([afresh.history, afresh.state]).toEqual([events, undefined]);
});

test("the list and the events are exact after every append, whatever an envelope holds", async () => {
  const { events: plain } = await withRun();
  const events = plain.map((event, index) => ({
    ...event,
    at: `2026-01-01T00:00:0${index}Z`,
    ...[{ by: "ann" }, {}, { unknown: 1 }][index % 3],
  }));
  const log = open(scratchFolder());
  const journal = await (await log.custody.claim("r", "work")).open();
  for (const [index, event] of events.entries()) {
    const entry = entryOf(RunState.from(events.slice(0, index + 1)));
    await journal.append({ events: [event], entry, commands: [] });
    expect(log.find("r")?.entry).toEqual(entry);
  }
  expect([...log.read("r")]).toEqual(events);
});

test("a large payload is stored once, however many events hold it", async () => {
  const { db, log, events } = await withRun("Long. ".repeat(2000));
  expect(db.all("SELECT hash FROM payloads")).toHaveLength(1);
  expect([...log.read("r")]).toEqual(events);
});

test.each([
  ["UPDATE events SET body = replace(body, 'result', 'resold') WHERE seq = 5", /event 5 of run r.*checksum/],
  ["UPDATE events SET (crc, body) = (SELECT crc, body FROM events WHERE seq = 4) WHERE seq = 3", /event 3 .*checksum/],
  ["DELETE FROM events WHERE seq = 3", /event 3 of run r is missing/],
  ["DELETE FROM events WHERE seq > 5", /after 5 are missing/],
])("damage is named: %s", async (sql, message) => {
  const { log, tamper } = await withRun();
  tamper(sql);
  expect(() => [...log.read("r")]).toThrow(message);
});

test("the list of runs is rebuilt from the events", async () => {
  const { log, tamper } = await withRun();
  const before = [log.list(10, undefined), log.find("r")?.entry];
  tamper("DELETE FROM runs");
  expect(log.rebuild()).toBe(1);
  expect([log.list(10, undefined), log.find("r")?.entry]).toEqual(before);
});

test("a damaged list of runs says how to mend it", async () => {
  const { log, tamper } = await withRun();
  tamper("UPDATE runs SET entry = substr(entry, 2)");
  expect(() => log.find("r")).toThrow(expect.objectContaining({ code: "log_damaged", means: [{ action: "rebuild" }] }));
  log.rebuild();
  expect(log.find("r")?.entry.status).toBe("completed");
});

test("an erased run is gone from the disk too", async () => {
  const { data, claim } = await withRun("CONFIDENTIAL");
  await claim.erase("delete", undefined, async () => {});
  for (const file of ["log.db", "log.db-wal"])
    expect(readFileSync(join(data, file), "latin1")).not.toContain("CONFIDENTIAL");
});

test("reading creates no data folder", () => {
  const data = join(scratchFolder(), "data");
  expect(open(data).list(10, undefined)).toEqual({ ids: [] });
  expect(existsSync(data)).toBe(false);
});
