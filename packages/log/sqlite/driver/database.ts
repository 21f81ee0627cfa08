import { statSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Driver from "libsql";
import { newerLog } from "../../../../schemas/read-event.ts";
import { makeDataFolder } from "./data-folder.ts";
import { isBusy, storageError } from "./errors.ts";
import { makePrivateFile } from "./private-file.ts";
import { markCreated, refuseTruncated } from "./truncation.ts";
import { WalSync } from "./wal-sync.ts";

/** No booleans: the driver aborts the process on one. A string is cut at a NUL, so store users' text as JSON. */
export type Value = string | number | bigint | null | Uint8Array;

/** SQL, or steps of which some are code. */
export type Migration = string | readonly (string | ((database: Database) => void))[];

export interface DatabaseOptions {
  /** What takes the file from each format version to the next. The first creates it. */
  readonly migrations: readonly Migration[];
  /** `normal` may lose the last commits in a power cut, which is enough for what can be rebuilt. */
  readonly durability?: "full" | "normal";
  /** The data folder, if the file does not lie at its top. */
  readonly data?: string;
}

const BUSY_TIMEOUT_MS = 10_000;
const OPEN_TRIES = 200;
const OPEN_RETRY_MS = 25;
/** A write-ahead log that is written over and over syncs faster than one that grows, and wastes little disk. */
const WAL_PAGES = 128;
/** A commit touches about a page for each of its writes. With less room, nearly every large one would be copied at once. */
const WAL_PAGES_PER_WRITE = 16;

const SCRUB_POLL_MS = 20;
const SCRUB_POLLS = 250;
const SCRUB_RETRY_MS = 1000;

const pause = (ms: number): unknown => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

/** The one module that knows the SQLite driver, and closes its traps. Errors come out as `ArtelError`. */
export class Database {
  readonly path: string;
  readonly #driver: Driver.Database;
  readonly #statements: Map<string, Driver.Statement> = new Map();
  /** Undefined for what can be rebuilt. */
  readonly #wal: WalSync | undefined;
  #walPages = WAL_PAGES;
  /** The `changeCount` up to which the commits of other connections are known to be synced. */
  #syncedChanges: number | undefined;
  #isWriting = false;
  #hasWritten = false;
  #isOpen = true;
  #scrubRetry: NodeJS.Timeout | undefined;

  constructor(path: string, { migrations, durability = "full", data = dirname(path) }: DatabaseOptions) {
    this.path = path;
    const isPrecious = durability === "full";
    this.#driver = this.#guard(() => {
      if (path === ":memory:") return new Driver(path);
      makeDataFolder(data);
      if (isPrecious) refuseTruncated(path);
      makePrivateFile(path);
      return new Driver(path);
    });
    try {
      this.#guard(() => this.#configure(durability));
      // The write-ahead log is there from the first read on.
      this.#version(migrations);
      if (isPrecious && path !== ":memory:") this.#wal = this.#guard(() => new WalSync(path));
      this.#migrate(migrations);
      if (isPrecious) this.#guard(() => markCreated(path));
    } catch (error) {
      this.#wal?.close();
      this.#driver.close();
      throw error;
    }
  }

  /** A commit can be read before its writer has synced it. Nobody is told what a power cut could yet take back. */
  all<Row>(sql: string, ...values: Value[]): Row[] {
    const rows = this.#select<Row>(sql, values);
    if (this.#isWriting || !this.#wal) return rows;
    const changes = this.changeCount;
    if (changes !== this.#syncedChanges) this.#wal.noteCommit();
    this.#syncedChanges = changes;
    this.#wal.now();
    return rows;
  }

  #select<Row>(sql: string, values: Value[] = []): Row[] {
    // Always as one array: the driver aborts on a lone buffer.
    return this.#guard(() => this.#prepare(sql).all(values) as Row[]);
  }

  /** Not the driver's own `get`, which adds a field to the row. */
  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  /** Returns how many rows changed. Only inside `write`: after a busy error, a bare write reports success and is lost. */
  run(sql: string, ...values: Value[]): number {
    if (!this.#isWriting) throw new Error("A statement that writes must run inside Database.write.");
    this.#hasWritten = true;
    return this.#guard(() => this.#prepare(sql).run(values).changes);
  }

  /** Runs `work` as one transaction, which is durable when this returns. */
  write<Result>(work: () => Result): Result {
    this.#exec("BEGIN IMMEDIATE");
    const result = this.#transact(work);
    this.#wal?.now();
    return result;
  }

  /**
   * As `write`, but undefined at once if another process is writing. To wait for that would stop this whole process.
   * The commit then outlives this process, and after `sync` a power cut too.
   */
  tryWrite<Result>(work: () => Result): { readonly result: Result } | undefined {
    const patient = `PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`;
    try {
      this.#exec(`PRAGMA busy_timeout = 0; BEGIN IMMEDIATE; ${patient}`);
    } catch (error) {
      this.#exec(patient);
      if (isBusy((error as Error).cause)) return undefined;
      throw error;
    }
    return { result: this.#transact(work) };
  }

  async sync(): Promise<void> {
    await this.#wal?.soon();
  }

  /** Sizes the write-ahead log for commits of so many writes. */
  makeRoomFor(writes: number): void {
    const pages = writes * WAL_PAGES_PER_WRITE;
    if (pages <= this.#walPages) return;
    this.#walPages = pages;
    this.#exec(`PRAGMA wal_autocheckpoint = ${pages}`);
  }

  #transact<Result>(work: () => Result): Result {
    this.#isWriting = true;
    try {
      const result = work();
      this.#exec("COMMIT");
      if (this.#hasWritten) this.#wal?.noteCommit();
      return result;
    } catch (error) {
      // After some errors, such as a full disk, SQLite has already rolled back.
      if (this.#driver.inTransaction) this.#exec("ROLLBACK");
      throw error;
    } finally {
      this.#isWriting = false;
      this.#hasWritten = false;
    }
  }

  /** Changes whenever another connection has committed. */
  get changeCount(): number {
    return this.#select<{ data_version: number }>("PRAGMA data_version")[0]?.data_version ?? 0;
  }

  /** Moves the write-ahead log into the main file and empties it, unless another process is using it just now. */
  checkpoint(): void {
    this.#exec(`PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
  }

  /**
   * Deleted rows stay readable in the write-ahead log until it is emptied. This waits a few seconds for other processes
   * to allow that, and then goes on trying in the background.
   */
  async scrub(): Promise<void> {
    for (let polls = 0; polls < SCRUB_POLLS; polls++) {
      if (this.#tryScrub()) return;
      await sleep(SCRUB_POLL_MS);
    }
    if (!this.#tryScrub()) this.#scrubRetry ??= setInterval(() => this.#tryScrub(), SCRUB_RETRY_MS).unref();
  }

  #tryScrub(): boolean {
    try {
      if (this.#isOpen) this.checkpoint();
      if (this.#isOpen && statSync(`${this.path}-wal`, { throwIfNoEntry: false })?.size) return false;
    } catch {
      // The next write meets the same trouble, such as a full disk, and has somebody to report it to.
      return false;
    }
    clearInterval(this.#scrubRetry);
    this.#scrubRetry = undefined;
    return true;
  }

  close(): void {
    if (!this.#isOpen) return;
    try {
      // The driver leaves the write-ahead log behind while prepared statements live.
      this.checkpoint();
      this.#wal?.now();
    } catch {
      // The next open reads it, and whoever waits for a sync is told of the failure.
    }
    this.#isOpen = false;
    this.#statements.clear();
    this.#wal?.close();
    this.#driver.close();
  }

  #configure(durability: string): void {
    this.#driver.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    // Two processes that switch a new file to WAL at once get a busy error despite the timeout.
    for (let tries = 1; ; tries++) {
      try {
        this.#driver.exec("PRAGMA journal_mode = WAL");
        break;
      } catch (error) {
        if (!isBusy(error) || tries === OPEN_TRIES) throw error;
        pause(OPEN_RETRY_MS);
      }
    }
    this.#driver.exec(
      `PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ${durability === "full" ? 1 : 0}; PRAGMA wal_autocheckpoint = ${WAL_PAGES}; PRAGMA secure_delete = ON`,
    );
  }

  #version(migrations: readonly Migration[]): number {
    const found = this.#select<{ user_version: number }>("PRAGMA user_version")[0]?.user_version ?? 0;
    if (found <= migrations.length) return found;
    throw newerLog(`${this.path} has format ${found}, and this release reads up to ${migrations.length}`);
  }

  #migrate(migrations: readonly Migration[]): void {
    if (this.#version(migrations) === migrations.length) return;
    this.write(() => {
      for (const step of migrations.slice(this.#version(migrations)).flat()) {
        if (typeof step === "string") this.#exec(step);
        else step(this);
      }
      this.run(`PRAGMA user_version = ${migrations.length}`);
    });
  }

  #prepare(sql: string): Driver.Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#driver.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  #exec(sql: string): void {
    this.#guard(() => this.#driver.exec(sql));
  }

  #guard<Result>(work: () => Result): Result {
    // The driver aborts the process if a closed connection is used.
    if (!this.#isOpen) throw new Error(`${this.path} has been closed.`);
    try {
      return work();
    } catch (error) {
      throw storageError(this.path, error);
    }
  }
}
