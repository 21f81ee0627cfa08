import { close, fdatasync, fdatasyncSync, openSync, realpathSync } from "node:fs";
import { promisify } from "node:util";
import { ArtelError, messageOf } from "../../../../schemas/errors.ts";

const syncInBackground = promisify(fdatasync);

/**
 * Syncs a database's write-ahead log in SQLite's place, which would do so only on the main thread. SQLite keeps no lock
 * on that file, so a second descriptor is safe.
 */
export class WalSync {
  readonly #path: string;
  readonly #file: number;
  #commits = 0;
  #syncedCommits = 0;
  #inBackground: Promise<unknown> = Promise.resolve();
  /** The system reports a failed sync once and then forgets the pages, so no later sync proves anything. */
  #failure: ArtelError | undefined;

  constructor(database: string) {
    this.#path = `${realpathSync(database)}-wal`;
    this.#file = openSync(this.#path, "r");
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

  /** As `now`, on another thread. One is under way at a time. */
  async soon(): Promise<void> {
    const commits = this.#commits;
    if (this.#syncedCommits === commits) return;
    this.#inBackground = syncInBackground(this.#file).catch((error) => this.#fail(error));
    await this.#inBackground;
    this.#finish(commits);
  }

  close(): void {
    void this.#inBackground.then(() => close(this.#file, () => {}));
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
