import { closeSync, fdatasync, fdatasyncSync, openSync, realpathSync } from "node:fs";
import { promisify } from "node:util";
import { ArtelError, messageOf } from "../../../../schemas/errors.ts";

const syncInBackground = promisify(fdatasync);
/** Users' tools share those threads, and must not hold up every run by filling them. */
const PATIENCE_MS = 100;

/**
 * Syncs a database's write-ahead log in SQLite's place, which would do so only on the main thread. SQLite keeps no lock
 * on that file, so a second descriptor is safe.
 */
export class WalSync {
  readonly #path: string;
  readonly #file: number;
  /** An error is reported once to each descriptor, so neither thread may use up the other's. */
  readonly #backgroundFile: number;
  #commits = 0;
  #syncedCommits = 0;
  readonly #inBackground: Set<Promise<void>> = new Set();
  /** The system reports a failed sync once and then forgets the pages, so no later sync proves anything. */
  #failure: ArtelError | undefined;

  constructor(database: string) {
    this.#path = `${realpathSync(database)}-wal`;
    this.#file = openSync(this.#path, "r");
    this.#backgroundFile = openSync(this.#path, "r");
  }

  noteCommit(): void {
    this.#commits++;
  }

  /** Returns once every commit that has been noted is on the disk. */
  now(): void {
    if (this.#syncedCommits === this.#commits) return;
    try {
      fdatasyncSync(this.#file);
    } catch (error) {
      this.#fail(error);
    }
    this.#finish(this.#commits);
  }

  /** As `now`, on another thread. */
  async soon(): Promise<void> {
    const commits = this.#commits;
    if (this.#syncedCommits === commits) return;
    const synced = syncInBackground(this.#backgroundFile).catch((error) => this.#fail(error));
    this.#inBackground.add(synced);
    const isInTime = await new Promise<boolean>((resolve) => {
      const timer = setTimeout(resolve, PATIENCE_MS, false);
      void synced.then(() => {
        this.#inBackground.delete(synced);
        clearTimeout(timer);
        resolve(true);
      });
    });
    if (isInTime) this.#finish(commits);
    else this.now();
  }

  close(): void {
    closeSync(this.#file);
    void Promise.all(this.#inBackground).then(() => closeSync(this.#backgroundFile));
  }

  #fail(cause: unknown): void {
    this.#failure ??= new ArtelError(
      "storage_failed",
      `${this.#path} could not be synced to the disk: ${messageOf(cause)}.`,
      "Check that the disk is sound and has room. Then start this process again, and resume its runs.",
      { cause },
    );
  }

  #finish(commits: number): void {
    if (this.#failure) throw this.#failure;
    this.#syncedCommits = Math.max(this.#syncedCommits, commits);
  }
}
