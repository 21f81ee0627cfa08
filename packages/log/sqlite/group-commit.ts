import { type Database, lockedOut } from "./driver/index.ts";

const PATIENCE_MS = 5000;
const MAX_RETRY_MS = 50;
/** Larger commits save little, and keep so much alive at once that the heap grows. */
const USUAL_WRITES = 64;
/** What is left for a later commit would be lost in a crash, so a burst is written in larger ones. */
const MOST_LEFT = 2 * USUAL_WRITES;

interface Terms {
  /** It holds paid work, and so waits for as long as the file is locked. */
  readonly isPatient?: boolean;
  /** Called once the write would outlive this process, while it is being synced. */
  readonly onWritten?: (() => void) | undefined;
}

interface Write {
  /** Returns an error, having written nothing, to refuse only itself. If it throws, the whole commit fails. */
  readonly apply: () => Error | undefined;
  readonly terms: Terms;
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

/** Gathers writes into one commit, while the last is synced on another thread, and waits out another process's lock. */
export class GroupCommit {
  /** From then on no write waits without end. */
  isHurried = false;
  readonly #db: Database;
  readonly #waiting: Write[] = [];
  #isSyncing = false;
  #lockedSinceMs: number | undefined;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Resolves once the write is durable. */
  add(apply: Write["apply"], terms: Terms = {}): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ apply, terms, resolve, reject });
      if (this.#waiting.length === 1 && !this.#isSyncing) this.#flushSoon();
    });
  }

  /** Commits all that waits, or only the oldest. */
  flush(most: number = this.#waiting.length): void {
    const writes = this.#waiting.splice(0, most);
    if (writes.length === 0) return;
    try {
      this.#db.makeRoomFor(Math.min(writes.length, USUAL_WRITES));
      const refusals = this.#db.tryWrite(() => writes.map(({ apply }) => apply()))?.result;
      if (!refusals) {
        this.#putOff([...writes, ...this.#waiting.splice(0)]);
        return;
      }
      this.#lockedSinceMs = undefined;
      for (const [index, { reject }] of writes.entries()) if (refusals[index]) reject(refusals[index]);
      void this.#sync(writes.filter((_, index) => !refusals[index]));
    } catch (error) {
      for (const { reject } of writes) reject(error);
      this.#flushSoon();
    }
  }

  #flushOldest(): void {
    this.flush(Math.max(USUAL_WRITES, this.#waiting.length - MOST_LEFT));
  }

  #flushSoon(): void {
    if (this.#waiting.length > 0) setImmediate(() => this.#flushOldest());
  }

  async #sync(writes: readonly Write[]): Promise<void> {
    this.#isSyncing = true;
    const synced = this.#db.sync();
    for (const { terms, reject } of writes) {
      try {
        terms.onWritten?.();
      } catch (error) {
        reject(error);
      }
    }
    try {
      await synced;
      for (const { resolve } of writes) resolve();
    } catch (error) {
      for (const { reject } of writes) reject(error);
    }
    this.#isSyncing = false;
    this.#flushSoon();
  }

  #putOff(writes: readonly Write[]): void {
    this.#lockedSinceMs ??= Date.now();
    const lockedMs = Date.now() - this.#lockedSinceMs;
    for (const write of writes) {
      if (lockedMs < PATIENCE_MS || (write.terms.isPatient && !this.isHurried)) this.#waiting.push(write);
      else write.reject(lockedOut(this.#db.path));
    }
    if (this.#waiting.length > 0) setTimeout(() => this.#flushOldest(), Math.min(1 + lockedMs / 8, MAX_RETRY_MS));
    else if (!this.isHurried) this.#lockedSinceMs = undefined;
  }
}
