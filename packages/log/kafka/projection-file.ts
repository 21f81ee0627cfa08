import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { ArtelError } from "../../../schemas/errors.ts";
import { OUTLAYS_TABLE } from "../outlays.ts";
import { cutSearchIntoWords } from "../run-search.ts";
import { Database, makeDataFolder, tryLock } from "../sqlite/driver/index.ts";

const MAX_FILES = 256;

const TABLES = `
  CREATE TABLE source (id TEXT NOT NULL);
  CREATE TABLE positions (topic TEXT, part INTEGER, next INTEGER NOT NULL, PRIMARY KEY (topic, part));
  CREATE TABLE checkpoints (part INTEGER PRIMARY KEY, json TEXT NOT NULL);
  CREATE TABLE events (run TEXT NOT NULL, seq INTEGER NOT NULL, json TEXT NOT NULL, UNIQUE (run, seq));
  CREATE TABLE runs (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, birth TEXT NOT NULL, started_at TEXT NOT NULL, status TEXT NOT NULL,
                     entry TEXT NOT NULL, seq INTEGER NOT NULL, updated_at TEXT NOT NULL);
  CREATE INDEX runs_by_age ON runs (started_at, id);
  CREATE INDEX due_runs ON runs (entry ->> 'dueAt') WHERE json_valid(entry) AND entry ->> 'dueAt' IS NOT NULL;
  CREATE INDEX runs_by_status ON runs (status);
  CREATE VIRTUAL TABLE run_search USING fts5 (words, labels, detail = column, columnsize = 0);
  INSERT INTO run_search (run_search, rank) VALUES ('secure-delete', 1);
  CREATE TABLE commands (part INTEGER, position INTEGER, run TEXT NOT NULL, type TEXT NOT NULL, at TEXT NOT NULL,
                         json TEXT NOT NULL, PRIMARY KEY (part, position));
  CREATE INDEX commands_by_run ON commands (run, position);`;

const FIRST_TABLES = ["source", "positions", "checkpoints", "events", "runs", "run_search", "commands"];
export const TABLE_NAMES = [...FIRST_TABLES, "outlays"];
export const MIGRATIONS = [
  "",
  // A file of the first format is read from the topics again.
  FIRST_TABLES.map((name) => `DROP TABLE IF EXISTS ${name};`).join("") + TABLES,
  "CREATE INDEX asking_runs ON runs (position) WHERE json_valid(entry) AND entry ->> 'openQuestions' > 0;",
  [`${OUTLAYS_TABLE} ALTER TABLE commands ADD COLUMN share TEXT;`, cutSearchIntoWords],
];

export interface ProjectionFile {
  readonly database: Database;
  close(): void;
}

const pathsOf = (data: string, prefix: string): string[] =>
  Array.from({ length: MAX_FILES }, (_, slot) => join(data, "kafka", prefix, `runs-${slot}.db`));

const open = (data: string, path: string): Database =>
  new Database(path, { migrations: MIGRATIONS, durability: "normal", data });

function erase(path: string): void {
  for (const suffix of ["-wal", "-shm", ""]) rmSync(path + suffix, { force: true });
}

/** Takes the first file that no live process holds, so that none waits for another and a restart reads only what is new. */
export function takeProjectionFile(data: string, prefix: string): ProjectionFile {
  makeDataFolder(data);
  for (const path of pathsOf(data, prefix)) {
    const lock = tryLock(`${path}.lock`);
    if (!lock) continue;
    let database: Database;
    try {
      database = open(data, path);
    } catch {
      // Damaged, or of another release. It holds nothing that the topics do not.
      erase(path);
      database = open(data, path);
    }
    // A gateway that was killed may have left a deleted run in the write-ahead log.
    void database.scrub();
    return {
      database,
      close() {
        database.close();
        lock.release();
      },
    };
  }
  throw new ArtelError("storage_failed", `${MAX_FILES} gateways use ${data}.`, "Give this one another data folder.", {
    means: [{ setting: "data" }],
  });
}

/** The file of a gateway that has stopped would keep a deleted run for as long as no other takes it. */
export function eraseIdleProjections(own: string): void {
  for (const name of readdirSync(dirname(own)).filter((each) => /^runs-\d+\.db$/.test(each))) {
    const path = join(dirname(own), name);
    const lock = path === own ? undefined : tryLock(`${path}.lock`);
    try {
      if (lock) erase(path);
    } finally {
      lock?.release();
    }
  }
}

/** Puts a whole projection in the place of the old ones. Returns the files that were left because they are in use. */
export function replaceProjectionFiles(data: string, prefix: string, whole: string): string[] {
  const inUse: string[] = [];
  let isPlaced = false;
  for (const path of pathsOf(data, prefix)) {
    if (isPlaced && !existsSync(path)) continue;
    const lock = tryLock(`${path}.lock`);
    if (!lock) inUse.push(path);
    else if (isPlaced) erase(path);
    else {
      for (const suffix of ["-wal", "-shm"]) rmSync(path + suffix, { force: true });
      renameSync(whole, path);
      isPlaced = true;
    }
    lock?.release();
  }
  return inUse;
}
