import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { entryOf, RunState } from "../../core/index.ts";
import { story } from "../../core/story.fixture.ts";
import type { Claim } from "../../hosting/store.ts";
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
  let writer = open(data);
  return {
    journal: async (run) => writer.claim(run, "work") as Claim,
    read: async (run) => [...open(data).read(run)],
    async takeOver() {
      // With its lock file gone, a live owner looks dead: the one way to have two writers here.
      rmSync(join(data, "owners"), { recursive: true, force: true });
      writer = open(data);
    },
  };
});

/** A data folder with the finished run "r", and a way to reach behind the log's back. */
async function withRun(output = "The result.") {
  const run = story({ lead: "a", roles: { a: {} } });
  run.says("a", output);
  const data = scratchFolder();
  const log = open(data);
  const claim = log.claim("r", "work") as Claim;
  await claim.append({ events: run.log, entry: entryOf(RunState.from(run.log)), commands: [] });
  const db = new Database(join(data, "log.db"), { migrations: MIGRATIONS });
  onTestFinished(() => db.close());
  return { data, log, claim, db, events: run.log, tamper: (sql: string) => db.write(() => db.run(sql)) };
}

test("a run has one owner at a time", async () => {
  const { data, claim } = await withRun();
  expect(open(data).claim("r", "work")).toEqual({ pid: String(process.pid), purpose: "work" });
  await claim.release();
  expect(open(data).claim("r", "work")).toHaveProperty("history");
});

test("a run whose release could not be written can be claimed again by the same process", async () => {
  const { log, claim, tamper } = await withRun();
  tamper("CREATE TRIGGER no_room BEFORE UPDATE ON runs BEGIN SELECT RAISE(FAIL, 'disk is full'); END");
  await expect(claim.release()).rejects.toMatchObject({ code: "storage_failed" });
  tamper("DROP TRIGGER no_room");
  expect(log.claim("r", "work")).toHaveProperty("history");
  expect(log.claim("r", "work")).toHaveProperty("pid");
});

test("a claim goes on from a replay that has fallen behind, unless that is of a deleted run", async () => {
  const { log, claim, events } = await withRun();
  await claim.release();
  const early = (birth: string) => ({ birth, events: events.slice(0, 3), state: RunState.from(events.slice(0, 3)) });
  const caughtUp = log.claim("r", "work", early(log.find("r")?.birth)) as Claim;
  expect([caughtUp.history, caughtUp.state?.seq]).toEqual([events, events.length]);
  await caughtUp.release();
  const afresh = log.claim("r", "work", early("another")) as Claim;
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
  const claim = log.claim("r", "work") as Claim;
  for (const [index, event] of events.entries()) {
    const entry = entryOf(RunState.from(events.slice(0, index + 1)));
    await claim.append({ events: [event], entry, commands: [] });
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
  expect(() => log.find("r")).toThrow(/damaged.*artel rebuild/);
  log.rebuild();
  expect(log.find("r")?.entry.status).toBe("completed");
});

test("an erased run is gone from the disk too", async () => {
  const { log, data, claim } = await withRun("CONFIDENTIAL");
  await claim.release?.();
  await log.erase("r", undefined);
  for (const file of ["log.db", "log.db-wal"])
    expect(readFileSync(join(data, file), "latin1")).not.toContain("CONFIDENTIAL");
});

test("reading creates no data folder", () => {
  const data = join(scratchFolder(), "data");
  expect(open(data).list(10, undefined)).toEqual({ ids: [] });
  expect(existsSync(data)).toBe(false);
});
