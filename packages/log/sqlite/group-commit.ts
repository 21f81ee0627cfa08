import type { Database } from "../../sqlite/index.ts";

interface Write {
  /** Returns an error, having written nothing, to refuse only itself. If it throws, the whole commit fails. */
  readonly apply: () => Error | undefined;
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

/** Gathers the writes of one turn of the event loop into one synced commit. */
export class GroupCommit {
  readonly #db: Database;
  #queue: Write[] = [];

  constructor(db: Database) {
    this.#db = db;
  }

  add(apply: Write["apply"]): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.#queue.push({ apply, resolve, reject }) === 1) setImmediate(() => this.flush());
    });
  }

  flush(): void {
    const writes = this.#queue;
    if (writes.length === 0) return;
    this.#queue = [];
    try {
      const refusals = this.#db.write(() => writes.map(({ apply }) => apply()));
      for (const [index, { resolve, reject }] of writes.entries()) {
        if (refusals[index]) reject(refusals[index]);
        else resolve();
      }
    } catch (error) {
      for (const { reject } of writes) reject(error);
    }
  }
}
