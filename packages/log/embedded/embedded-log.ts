import { existsSync } from "node:fs";
import { join } from "node:path";
import { Command } from "../../../schemas/commands.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import type { Event } from "../../../schemas/events.ts";
import { damagedLog } from "../../../schemas/read-event.ts";
import type { RunEntry, RunPage } from "../../../schemas/summary.ts";
import type { Batch, Journal } from "../../runtime/index.ts";
import { Database, makeDataFolder } from "../../sqlite/index.ts";
import { ChangeWatch } from "./change-watch.ts";
import { insertEvent, selectEvents } from "./event-rows.ts";
import { GroupCommit } from "./group-commit.ts";
import { Owners } from "./owners.ts";
import { MIGRATIONS } from "./tables.ts";

/** `record` holds a run only for a moment. A run that was last held to `serve` it is taken up by the next server. */
export type Purpose = "work" | "serve" | "record";

export interface HeldRun extends Journal {
  release(): Promise<void>;
}

export interface Holder {
  readonly pid: string;
  readonly purpose: Purpose;
}

interface RunRow {
  readonly position: number;
  readonly seq: number;
  readonly entry: string;
  readonly owner: string | null;
  readonly purpose: Purpose;
}

/** The log of one machine: a SQLite file that any number of processes share, each run having one writer. */
export class EmbeddedLog {
  readonly changes: ChangeWatch = new ChangeWatch(() => this.#ifThere()?.changeCount ?? -1);
  readonly #data: string;
  readonly #path: string;
  readonly #owners: Owners;
  /** Runs that were let go when the log could not be written, so that it still names this process as their owner. */
  readonly #abandoned: Set<string> = new Set();
  #open: { readonly db: Database; readonly commits: GroupCommit } | undefined;

  constructor(data: string) {
    this.#data = data;
    this.#path = join(data, "log.db");
    this.#owners = new Owners(data);
  }

  /** Takes the right to write a run, new or not, or says which live process has it. */
  claim(run: string, purpose: Purpose): HeldRun | Holder {
    // A new run is claimed by its first append, which saves a commit.
    if (!this.#row(run)) return this.#journal(run, purpose, []);
    const { db } = this.#connect();
    const self = this.#owners.self;
    const holder = db.write(() => {
      const row = this.#row(run);
      if (row && this.#hasLiveOwner(run)) return { pid: row.owner?.split("-")[0] ?? "", purpose: row.purpose };
      const served = purpose === "record" ? null : Number(purpose === "serve");
      db.run(
        "UPDATE runs SET owner = ?, purpose = ?, served = coalesce(?, served) WHERE id = ?",
        self,
        purpose,
        served,
        run,
      );
      return undefined;
    });
    if (holder) return holder;
    this.#abandoned.delete(run);
    try {
      return this.#journal(run, purpose, [...this.read(run)]);
    } catch (error) {
      db.write(() => this.#disown(run));
      throw error;
    }
  }

  isHeld(run: string): boolean {
    return !!this.#row(run)?.owner && this.#connect().db.write(() => this.#hasLiveOwner(run));
  }

  *read(run: string, after = 0): Generator<Event> {
    const db = this.#ifThere();
    if (!db) return;
    const expected = this.#row(run);
    let last = after;
    for (const event of selectEvents(db, run, after)) {
      last = event.seq;
      yield event;
    }
    if (expected && last < expected.seq && this.#row(run)?.position === expected.position) {
      throw damagedLog(`the events of run ${run} after ${last} are missing from ${this.#path}`);
    }
  }

  /** `position` tells a run from an earlier one of the same id that was deleted. */
  find(run: string): { readonly entry: RunEntry; readonly position: number } | undefined {
    const row = this.#row(run);
    return row && { entry: this.#entryIn(row), position: row.position };
  }

  list(limit: number, cursor: string | undefined): RunPage {
    if (cursor !== undefined && !/^\d{1,15}$/.test(cursor)) {
      throw new ArtelError(
        "invalid_request",
        "That cursor is not one of this list.",
        "Pass the `next` of the page before.",
      );
    }
    const sql = "SELECT position, entry FROM runs WHERE position < ? ORDER BY position DESC LIMIT ?";
    const rows = this.#ifThere()?.all<RunRow>(sql, Number(cursor ?? Number.MAX_SAFE_INTEGER), limit + 1) ?? [];
    const runs = rows.slice(0, limit).map((row) => this.#entryIn(row));
    return rows.length > limit ? { runs, next: String(rows[limit - 1]?.position) } : { runs };
  }

  /** The runs that a server accepted and that have work left, oldest first. */
  servedRuns(): string[] {
    const sql = "SELECT id FROM runs WHERE served = 1 AND status = 'running' ORDER BY position";
    return (this.#ifThere()?.all<{ id: string }>(sql) ?? []).map(({ id }) => id);
  }

  /** Leaves a command for the run's owner. It stays until a batch says that it has been taken. */
  post(command: Command): void {
    const { db } = this.#connect();
    db.write(() =>
      db.run(
        "INSERT OR IGNORE INTO inbox (id, run, body) VALUES (?, ?, ?)",
        command.id,
        command.run,
        JSON.stringify(command),
      ),
    );
  }

  inbox(): Command[] {
    const rows = this.#ifThere()?.all<{ body: string }>("SELECT body FROM inbox ORDER BY position") ?? [];
    // One that this release cannot read stays, for a release that can.
    return rows.flatMap(({ body }) => Command.safeParse(JSON.parse(body)).data ?? []);
  }

  /** Erases a run, unless `mayErase` throws on seeing how it stands inside the transaction. */
  erase(run: string, mayErase: (entry: RunEntry | undefined, isHeld: boolean) => void): void {
    const { db } = this.#connect();
    db.write(() => {
      mayErase(this.find(run)?.entry, this.#hasLiveOwner(run));
      for (const table of ["events", "payloads", "inbox"]) db.run(`DELETE FROM ${table} WHERE run = ?`, run);
      db.run("DELETE FROM runs WHERE id = ?", run);
    });
    this.#abandoned.delete(run);
    db.checkpoint();
  }

  /** Makes the list of runs again from the events. Returns how many runs there are. */
  rebuild(project: (events: Iterable<Event>) => RunEntry): number {
    const db = this.#ifThere();
    const runs = db?.all<{ run: string }>("SELECT run FROM events WHERE seq = 1 ORDER BY position") ?? [];
    for (const { run } of runs) {
      db?.write(() => {
        const entry = project(selectEvents(db, run, 0));
        db.run(
          `INSERT INTO runs (id, seq, status, entry) VALUES (?1, ?2, ?3, ?4)
           ON CONFLICT (id) DO UPDATE SET seq = ?2, status = ?3, entry = ?4`,
          ...[run, entry.seq, entry.status, JSON.stringify(entry)],
        );
      });
    }
    return runs.length;
  }

  close(): void {
    this.changes.close();
    this.#open?.commits.flush();
    this.#open?.db.close();
    this.#owners.close();
  }

  #connect(): { readonly db: Database; readonly commits: GroupCommit } {
    if (!this.#open) {
      makeDataFolder(this.#data);
      const db = new Database(this.#path, { migrations: MIGRATIONS });
      this.#open = { db, commits: new GroupCommit(db) };
    }
    return this.#open;
  }

  /** Reading creates nothing. */
  #ifThere(): Database | undefined {
    return this.#open?.db ?? (existsSync(this.#path) ? this.#connect().db : undefined);
  }

  #row(run: string): RunRow | undefined {
    return this.#ifThere()?.get<RunRow>("SELECT position, seq, entry, owner, purpose FROM runs WHERE id = ?", run);
  }

  #entryIn({ entry }: RunRow): RunEntry {
    try {
      return JSON.parse(entry) as RunEntry;
    } catch {
      const remedy = "The events are not affected. Make the list again from them with `artel rebuild`.";
      throw new ArtelError("log_damaged", `The list of runs in ${this.#path} is damaged.`, remedy);
    }
  }

  /** Only inside a write transaction. */
  #hasLiveOwner(run: string): boolean {
    const owner = this.#row(run)?.owner;
    if (!owner || (this.#abandoned.has(run) && owner === this.#owners.self)) return false;
    return this.#owners.isAlive(owner);
  }

  #disown(run: string): undefined {
    this.#connect().db.run("UPDATE runs SET owner = NULL WHERE id = ? AND owner = ?", run, this.#owners.self);
  }

  #journal(run: string, purpose: Purpose, history: readonly Event[]): HeldRun {
    let isOwned = history.length > 0;
    return {
      history,
      append: async (batch) => {
        await this.#connect().commits.add(() => this.#append(run, purpose, batch));
        isOwned = true;
      },
      release: async () => {
        if (!isOwned) return;
        isOwned = false;
        try {
          await this.#connect().commits.add(() => this.#disown(run));
        } catch (error) {
          this.#abandoned.add(run);
          throw error;
        }
      },
    };
  }

  #append(run: string, purpose: Purpose, { events, entry, commands }: Batch): Error | undefined {
    const { db } = this.#connect();
    const before = entry.seq - events.length;
    const values = [entry.seq, entry.status, JSON.stringify(entry), run, this.#owners.self];
    const isNext =
      events.every((event, index) => event.run === run && event.seq === before + index + 1) &&
      (before === 0
        ? !db.get("SELECT 1 FROM events WHERE run = ? LIMIT 1", run) &&
          db.run(
            "INSERT OR IGNORE INTO runs (seq, status, entry, id, owner, purpose, served) VALUES (?, ?, ?, ?, ?, ?, ?)",
            ...values,
            purpose,
            Number(purpose === "serve"),
          )
        : db.run(
            "UPDATE runs SET seq = ?, status = ?, entry = ? WHERE id = ? AND owner = ? AND seq = ?",
            ...values,
            before,
          ));
    if (!isNext) {
      const remedy = `See how it stands with \`artel show ${run}\`. If it is not listed, run \`artel rebuild\`.`;
      return new ArtelError("fenced", `Run ${run} has been written by another process.`, remedy);
    }
    for (const event of events) insertEvent(db, event);
    for (const id of commands) db.run("DELETE FROM inbox WHERE id = ?", id);
    return undefined;
  }
}
