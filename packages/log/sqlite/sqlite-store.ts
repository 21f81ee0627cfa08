import { ArtelError } from "../../../schemas/errors.ts";
import { damagedLog } from "../../../schemas/read-event.ts";
import type { Event, Outlay, RunEntry, RunFilter } from "../../../schemas/types.ts";
import { entryOf, RunState } from "../../core/index.ts";
import { badCursor, isDamage } from "../../hosting/refusals.ts";
import { Signals } from "../../hosting/signals.ts";
import type { DueRun, Store, StoreCommand } from "../../hosting/store.ts";
import { outlayOf } from "../outlays.ts";
import { addToSearch, dueRuns, runsNear, searchRuns } from "../run-search.ts";
import type { Database } from "./driver/index.ts";
import { selectEvents } from "./event-rows.ts";
import { LogFile } from "./log-file.ts";
import { SqliteCustody } from "./sqlite-custody.ts";

/** Other processes wait for each of these commits. */
const REBUILD_COMMIT_MS = 200;

function listAgain(db: Database, run: string): void {
  const events = [...selectEvents(db, run, 0)];
  const entry = entryOf(RunState.from(events));
  db.run(
    `INSERT INTO runs (id, seq, status, entry) VALUES (?1, ?2, ?3, ?4)
     ON CONFLICT (id) DO UPDATE SET seq = ?2, status = ?3, entry = ?4, updated_at = NULL`,
    ...[run, entry.seq, entry.status, JSON.stringify(entry)],
  );
  const [started] = events;
  if (started?.type === "run.started") addToSearch(db, entry, started);
}

/** The log of one machine: a SQLite file that any number of processes share, each run having one writer. */
export class SqliteStore implements Store {
  readonly signals: Signals = new Signals();
  readonly custody: SqliteCustody;
  readonly #file: LogFile;

  constructor(data: string) {
    this.#file = new LogFile(data);
    this.custody = new SqliteCustody(this.#file, (run, after) => this.read(run, after));
  }

  *read(run: string, after = 0): Generator<Event> {
    const db = this.#file.ifThere();
    if (!db) return;
    const expected = this.#file.row(run);
    let last = after;
    for (const event of selectEvents(db, run, after)) {
      last = event.seq;
      yield event;
    }
    if (expected && last < expected.seq && this.#file.row(run)?.position === expected.position) {
      throw damagedLog(`the events of run ${run} after ${last} are missing from ${this.#file.path}`);
    }
  }

  find(run: string): ReturnType<Store["find"]> {
    const row = this.#file.row(run);
    if (!row) return undefined;
    try {
      const entry = JSON.parse(row.entry) as RunEntry;
      return {
        entry: { ...entry, seq: row.seq, updatedAt: row.updated_at ?? entry.updatedAt },
        birth: String(row.position),
      };
    } catch {
      const remedy = "The events are not affected. Make the list again from them.";
      throw new ArtelError("log_damaged", `The list of runs in ${this.#file.path} is damaged.`, remedy, {
        means: [{ action: "rebuild" }],
      });
    }
  }

  list(limit: number, cursor: string | undefined, filter: RunFilter = {}): ReturnType<Store["list"]> {
    const page = searchRuns(this.#file.ifThere(), filter, limit, cursor);
    if (!page) throw badCursor();
    return page;
  }

  near(folder: string): string[] {
    return runsNear(this.#file.ifThere(), folder);
  }

  due(now: string, limit: number, after?: DueRun): DueRun[] {
    return dueRuns(this.#file.ifThere(), now, limit, after);
  }

  outlayOf(share: string): Outlay["periods"] {
    return outlayOf(this.#file.ifThere(), share);
  }

  isAttended(run: string): boolean {
    return this.#file.row(run)?.purpose !== "record" && this.#file.hasLiveOwner(run);
  }

  watch(run: string, listener: () => void): () => void {
    const stopOwn = this.#file.appends.add(run, listener);
    const stopOthers = this.#file.changes.add(listener);
    return () => {
      stopOwn();
      stopOthers();
    };
  }

  async post(command: StoreCommand, acceptedMs: number = Date.now()): Promise<void> {
    const { db, commits } = this.#file.connect();
    const sql = "INSERT OR IGNORE INTO inbox (id, run, body) VALUES (?, ?, ?)";
    await commits.add(() => void db.run(sql, command.id, command.run, JSON.stringify({ ...command, acceptedMs })));
  }

  /** Makes the list of runs again from the events. Returns how many runs there are. What tenants have spent stays. */
  rebuild(): number {
    const db = this.#file.ifThere();
    const runs = db?.all<{ run: string }>("SELECT run FROM events WHERE seq = 1 ORDER BY position") ?? [];
    const left = runs.toReversed();
    const damages: unknown[] = [];
    while (db && left.length > 0) {
      const untilMs = performance.now() + REBUILD_COMMIT_MS;
      db.write(() => {
        do {
          try {
            listAgain(db, left.pop()?.run ?? "");
          } catch (error) {
            if (!isDamage(error)) throw error;
            damages.push(error);
          }
        } while (left.length > 0 && performance.now() < untilMs);
      });
    }
    if (damages.length > 0) throw damages[0];
    return runs.length;
  }

  close(): void {
    this.#file.close();
  }
}
