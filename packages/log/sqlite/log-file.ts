import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Purpose } from "../../hosting/custody.ts";
import { Listeners } from "../../hosting/listeners.ts";
import { ChangeWatch } from "./change-watch.ts";
import { Database, makeDataFolder, Owners } from "./driver/index.ts";
import { GroupCommit } from "./group-commit.ts";
import { MIGRATIONS } from "./tables.ts";

interface RunRow {
  readonly position: number;
  readonly seq: number;
  readonly entry: string;
  readonly updated_at: string | null;
  readonly owner: string | null;
  readonly purpose: Purpose;
}

/** One process's connection to `log.db`, which its store and its custody share. */
export class LogFile {
  readonly path: string;
  readonly owners: Owners;
  /** Of this process. */
  readonly appends: Listeners = new Listeners();
  /** Of other processes. */
  readonly changes: ChangeWatch = new ChangeWatch(() => this.ifThere()?.changeCount ?? -1);
  /** Runs that were let go when the log could not be written, so that it still names this process as their owner. */
  readonly abandoned: Set<string> = new Set();
  readonly #data: string;
  #open: { readonly db: Database; readonly commits: GroupCommit } | undefined;

  constructor(data: string) {
    this.#data = data;
    this.path = join(data, "log.db");
    this.owners = new Owners(join(data, "owners"));
  }

  connect(): { readonly db: Database; readonly commits: GroupCommit } {
    if (!this.#open) {
      makeDataFolder(this.#data);
      const db = new Database(this.path, { migrations: MIGRATIONS });
      this.#open = { db, commits: new GroupCommit(db) };
    }
    return this.#open;
  }

  /** Reading creates nothing. */
  ifThere(): Database | undefined {
    return this.#open?.db ?? (existsSync(this.path) ? this.connect().db : undefined);
  }

  row(run: string): RunRow | undefined {
    return this.ifThere()?.get<RunRow>(
      "SELECT position, seq, entry, updated_at, owner, purpose FROM runs WHERE id = ?",
      run,
    );
  }

  hasLiveOwner(run: string): boolean {
    const owner = this.row(run)?.owner;
    if (!owner || (this.abandoned.has(run) && owner === this.owners.self)) return false;
    return this.owners.isAlive(owner);
  }

  hurry(): void {
    if (this.#open) this.#open.commits.isHurried = true;
  }

  close(): void {
    this.changes.close();
    this.#open?.commits.flush();
    this.#open?.db.close();
    this.owners.close();
  }
}
