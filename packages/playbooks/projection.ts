import { rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate as breathe, setTimeout as sleep } from "node:timers/promises";
import { ArtelError } from "../../schemas/errors.ts";
import { type Database, makeDataFolder, tryLock } from "../log/sqlite/driver/index.ts";
import type { KnowledgeLog } from "../runtime/knowledge-log.ts";
import { applyPage, openTables, positionOf } from "./tables.ts";

/** How long another process may hold the file without getting anywhere before it is taken to be frozen. */
const PATIENCE_MS = 1500;
const LOCK_RETRY_MS = 10;
/** Only two logs that are projected into one folder can make a reader start over again and again. */
const MAX_RESTARTS = 8;

class Stuck extends Error {}

/**
 * Keeps `agents.db` level with the log. Processes that share a data folder share the file, and take turns to write
 * it. While one is frozen in its turn, each of the others works from a copy of its own in memory.
 */
export class Projection {
  readonly #log: KnowledgeLog;
  readonly #path: string;
  #shared: { readonly database: Database; readonly inode: number | undefined } | undefined;
  #private: Database | undefined;
  #lastTurn: Promise<unknown> = Promise.resolve();
  #isClosed = false;

  constructor(log: KnowledgeLog, data: string) {
    this.#log = log;
    this.#path = join(data, "agents.db");
  }

  /** Runs `query` on tables that hold all that had been appended when this was called. */
  read<Result>(query: (database: Database) => Result): Promise<Result> {
    return this.#inTurn(async () => {
      try {
        return await this.#readShared(query);
      } catch (error) {
        if (!(error instanceof Stuck)) throw error;
        return query(await this.#catchUpPrivately());
      }
    });
  }

  rebuild(): Promise<void> {
    return this.#inTurn(async () => {
      try {
        await this.#locked(() => this.#startOver());
        await this.#catchUp();
      } catch (error) {
        if (!(error instanceof Stuck)) throw error;
        const problem = `Another process keeps ${this.#path} locked.`;
        throw new ArtelError("unavailable", problem, "End or continue that process, and try again.");
      }
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#lastTurn;
    this.#shared?.database.close();
    this.#private?.close();
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.#isClosed)
      return Promise.reject(new ArtelError("interrupted", "The knowledge store is closed.", "Open it again."));
    const result = this.#lastTurn.then(work);
    this.#lastTurn = result.catch(() => {});
    return result;
  }

  async #readShared<Result>(query: (database: Database) => Result): Promise<Result> {
    try {
      return query(await this.#catchUp());
    } catch (error) {
      const isOurs = error instanceof ArtelError && error.problem.includes(this.#path);
      if (!isOurs) throw error;
      // The file holds nothing that the log does not, so one that is damaged, or lacks a table, is made again.
      if (error.code !== "log_damaged" && !/no such (table|column)/.test(error.problem)) throw new Stuck();
      await this.#locked(() => this.#startOver());
      return query(await this.#catchUp());
    }
  }

  async #catchUp(): Promise<Database> {
    for (let restarts = 0; restarts <= MAX_RESTARTS; ) {
      const database = this.#current() ?? (await this.#locked(() => this.#open()));
      const position = positionOf(database);
      const page = await this.#log.read(position);
      if (page.position === position && page.isLast && !page.isFirst) return this.#backOnShared(database);
      const isOvertaken = (): boolean => this.#current() !== database || positionOf(database) !== position;
      const written = await this.#locked(() => {
        if (isOvertaken()) return undefined;
        const target = page.isFirst && position !== undefined ? this.#startOver() : database;
        if (target !== database) restarts++;
        applyPage(target, page);
        return target;
      }, isOvertaken);
      if (written && page.isLast) return this.#backOnShared(written);
      await breathe();
    }
    throw new Stuck();
  }

  async #catchUpPrivately(): Promise<Database> {
    for (;;) {
      const page = await this.#log.read(this.#private && positionOf(this.#private));
      if (page.isFirst || !this.#private) {
        this.#private?.close();
        this.#private = openTables(":memory:");
      }
      applyPage(this.#private, page);
      if (page.isLast) return this.#private;
      await breathe();
    }
  }

  #backOnShared(database: Database): Database {
    this.#private?.close();
    this.#private = undefined;
    return database;
  }

  /** Does `work` as the only writer, unless it turns out to be needless while another process has the turn. */
  #locked<Result>(work: () => Result): Promise<Result>;
  #locked<Result>(work: () => Result, isNeedless: () => boolean): Promise<Result | undefined>;
  async #locked<Result>(work: () => Result, isNeedless?: () => boolean): Promise<Result | undefined> {
    makeDataFolder(dirname(this.#path));
    const patienceMs = this.#private ? 0 : PATIENCE_MS;
    for (let waitedMs = 0; waitedMs <= patienceMs; waitedMs += LOCK_RETRY_MS) {
      const lock = tryLock(`${this.#path}.lock`);
      if (lock) {
        try {
          return work();
        } finally {
          lock.release();
        }
      }
      await sleep(LOCK_RETRY_MS * (0.5 + Math.random()));
      if (isNeedless?.()) return undefined;
    }
    throw new Stuck();
  }

  get #inode(): number | undefined {
    return statSync(this.#path, { throwIfNoEntry: false })?.ino;
  }

  /** The open file, unless it has been deleted or replaced since. */
  #current(): Database | undefined {
    return this.#shared && this.#shared.inode === this.#inode ? this.#shared.database : undefined;
  }

  #open(): Database {
    // A write-ahead log that outlived its file would be taken for the new file's.
    if (this.#inode === undefined) for (const end of ["-wal", "-shm"]) rmSync(this.#path + end, { force: true });
    this.#shared?.database.close();
    this.#shared = undefined;
    this.#shared = { database: openTables(this.#path), inode: this.#inode };
    return this.#shared.database;
  }

  /** A new file, not emptied tables: a process that is reading the old one still sees it whole. */
  #startOver(): Database {
    rmSync(this.#path, { force: true });
    return this.#open();
  }
}
