import { type Database, lockedOut } from "./driver/index.ts";

const PATIENCE_MS = 5000;
const MAX_RETRY_MS = 50;

interface Write {
  /** Returns an error, having written nothing, to refuse only itself. If it throws, the whole commit fails. */
  readonly apply: () => Error | undefined;
  readonly isPatient: boolean;
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

/** Gathers the writes of one turn of the event loop into one synced commit, and waits out another process's lock. */
export class GroupCommit {
  /** From then on no write waits without end. */
  isHurried = false;
  readonly #db: Database;
  #waiting: Write[] = [];
  #lockedSinceMs: number | undefined;

  constructor(db: Database) {
    this.#db = db;
  }

  /** A write that `isPatient` holds paid work, and so waits for as long as the file is locked. */
  add(apply: Write["apply"], isPatient = false): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ apply, isPatient, resolve, reject });
      if (this.#waiting.length === 1) setImmediate(() => this.flush());
    });
  }

  flush(): void {
    const writes = this.#waiting;
    if (writes.length === 0) return;
    this.#waiting = [];
    try {
      const refusals = this.#db.tryWrite(() => writes.map(({ apply }) => apply()))?.result;
      if (!refusals) {
        this.#putOff(writes);
        return;
      }
      this.#lockedSinceMs = undefined;
      for (const [index, { resolve, reject }] of writes.entries()) {
        if (refusals[index]) reject(refusals[index]);
        else resolve();
      }
    } catch (error) {
      for (const { reject } of writes) reject(error);
    }
  }

  #putOff(writes: readonly Write[]): void {
    this.#lockedSinceMs ??= Date.now();
    const lockedMs = Date.now() - this.#lockedSinceMs;
    for (const write of writes) {
      if (lockedMs < PATIENCE_MS || (write.isPatient && !this.isHurried)) this.#waiting.push(write);
      else write.reject(lockedOut(this.#db.path));
    }
    if (this.#waiting.length > 0) setTimeout(() => this.flush(), Math.min(1 + lockedMs / 8, MAX_RETRY_MS));
    else if (!this.isHurried) this.#lockedSinceMs = undefined;
  }
}
