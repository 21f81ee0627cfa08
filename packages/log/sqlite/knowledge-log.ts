import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { JsonObject } from "../../../schemas/types.ts";
import { isDamage } from "../../hosting/refusals.ts";
import type { KnowledgeLog, KnowledgePage, KnowledgeRecord, ReadRuns, RunLog } from "../../runtime/knowledge-log.ts";
import { Database } from "./driver/index.ts";
import { selectEvents } from "./event-rows.ts";
import { GroupCommit } from "./group-commit.ts";
import { MIGRATIONS as LOG_MIGRATIONS } from "./tables.ts";

const PAGE_RECORDS = 1000;

const MIGRATIONS = [
  `CREATE TABLE identity (id TEXT NOT NULL);
   INSERT INTO identity VALUES (lower(hex(randomblob(8))));
   CREATE TABLE records (seq INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, value TEXT NOT NULL);`,
];

function readRun(database: Database, run: string): RunLog[] {
  try {
    return [{ run, events: [...selectEvents(database, run, 0)] }];
  } catch (error) {
    if (isDamage(error)) return [];
    throw error;
  }
}

/** `library.db` in the data folder. Like a compacted topic, it keeps only the latest record of each key. */
export class SqliteKnowledgeLog implements KnowledgeLog {
  readonly readRuns: ReadRuns = (runs) => this.#readRuns(runs);
  readonly #path: string;
  #opened: Database | undefined;
  #commits: GroupCommit | undefined;

  constructor(data: string) {
    this.#path = join(data, "library.db");
  }

  async append(records: readonly KnowledgeRecord[]): Promise<void> {
    const database = this.#database;
    this.#commits ??= new GroupCommit(database);
    await this.#commits.add(() => {
      for (const { key, value } of records) {
        database.run("INSERT OR REPLACE INTO records (key, value) VALUES (?, ?)", key, JSON.stringify(value));
      }
      return undefined;
    });
    if (records.some(({ value }) => value === null)) await database.scrub();
  }

  async read(position: string | undefined): Promise<KnowledgePage> {
    const database = this.#database;
    const log = database.get<{ id: string; end: number | null }>(
      "SELECT id, (SELECT max(seq) FROM records) AS end FROM identity",
    );
    const [id, seq] = position?.split(":") ?? [];
    // A position past the end means that the file was restored from an older copy.
    const isFirst = id !== log?.id || !(Number(seq) <= (log?.end ?? 0));
    const after = isFirst ? 0 : Number(seq);
    const rows = database.all<{ seq: number; key: string; value: string }>(
      "SELECT seq, key, value FROM records WHERE seq > ? ORDER BY seq LIMIT ?",
      after,
      PAGE_RECORDS,
    );
    return {
      records: rows.map(({ key, value }) => ({ key, value: JSON.parse(value) as JsonObject | null })),
      position: `${log?.id}:${rows.at(-1)?.seq ?? after}`,
      isFirst,
      isLast: rows.length < PAGE_RECORDS,
    };
  }

  async *#readRuns(runs: readonly string[]): AsyncGenerator<RunLog> {
    const path = join(dirname(this.#path), "log.db");
    if (!existsSync(path)) return;
    const database = new Database(path, { migrations: LOG_MIGRATIONS });
    try {
      for (const run of runs) yield* readRun(database, run);
    } finally {
      database.close();
    }
  }

  async close(): Promise<void> {
    this.#commits?.flush();
    this.#opened?.close();
  }

  get #database(): Database {
    this.#opened ??= new Database(this.#path, { migrations: MIGRATIONS });
    return this.#opened;
  }
}
