import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "../../../schemas/commands.ts";
import { ArtelError, hasCode } from "../../../schemas/errors.ts";
import { damagedLog } from "../../../schemas/read-event.ts";
import { hasEnded, type RunEntry } from "../../../schemas/summary.ts";
import type { Event, RunFilter, Signal } from "../../../schemas/types.ts";
import { entryOf, RunState } from "../../core/index.ts";
import type { Remains } from "../../hosting/adapters.ts";
import { Listeners } from "../../hosting/listeners.ts";
import { badCursor } from "../../hosting/refusals.ts";
import type { Claim, ClaimStore, OtherOwner, Posted, Purpose, Replayed, Store } from "../../hosting/store.ts";
import type { Batch } from "../../runtime/index.ts";
import { listingOf } from "../listing.ts";
import { addToSearch, dropFromSearch, dueRuns, relabel, runsNear, searchRuns } from "../run-search.ts";
import { ChangeWatch } from "./change-watch.ts";
import { Database, lockedOut, makeDataFolder, Owners } from "./driver/index.ts";
import { insertEvent, selectEvents } from "./event-rows.ts";
import { GroupCommit } from "./group-commit.ts";
import { MIGRATIONS } from "./tables.ts";

const POLL_MS = 20;
const MAX_POLLS = 250;
/** What is left to do for an erased run waits in the inbox too, under this name, which no run can have. */
const ERASED = "";

const remainsId = ({ nonce }: Remains): string => `remains ${nonce}`;

interface RunRow {
  readonly position: number;
  readonly seq: number;
  readonly entry: string;
  readonly updated_at: string | null;
  readonly owner: string | null;
  readonly purpose: Purpose;
}

/** The log of one machine: a SQLite file that any number of processes share, each run having one writer. */
export class SqliteStore implements ClaimStore {
  readonly signals: Listeners<Signal> = new Listeners();
  readonly #commits: Listeners = new Listeners();
  readonly #changes: ChangeWatch = new ChangeWatch(() => this.#ifThere()?.changeCount ?? -1);
  readonly #data: string;
  readonly #path: string;
  readonly #owners: Owners;
  /** Runs that were let go when the log could not be written, so that it still names this process as their owner. */
  readonly #abandoned: Set<string> = new Set();
  #open: { readonly db: Database; readonly commits: GroupCommit } | undefined;

  constructor(data: string) {
    this.#data = data;
    this.#path = join(data, "log.db");
    this.#owners = new Owners(join(data, "owners"));
  }

  claim(run: string, purpose: Purpose, known?: Replayed): Claim | OtherOwner | undefined {
    // A new run is claimed by its first append, which saves a commit.
    if (!this.#row(run)) return this.isWritable() ? this.#journal(run, purpose, []) : undefined;
    const { db } = this.#connect();
    const self = this.#owners.self;
    const outcome = db.tryWrite(() => {
      const row = this.#row(run);
      if (row && this.#hasLiveOwner(run)) return { pid: row.owner?.split("-")[0] ?? "", purpose: row.purpose };
      const served = purpose === "record" ? null : Number(purpose === "serve");
      const sql = "UPDATE runs SET owner = ?, purpose = ?, served = coalesce(?, served) WHERE id = ?";
      db.run(sql, self, purpose, served, run);
      return undefined;
    });
    if (!outcome || outcome.result) return outcome?.result;
    this.#abandoned.delete(run);
    try {
      const past = known?.birth === String(this.#row(run)?.position) ? known : undefined;
      const later = [...this.read(run, past?.events.length)];
      for (const event of later) past?.state.apply(event);
      return { ...this.#journal(run, purpose, past?.events.concat(later) ?? later), state: past?.state };
    } catch (error) {
      if (!db.tryWrite(() => this.#disown(run))) this.#abandoned.add(run);
      throw error;
    }
  }

  isWritable(): boolean {
    const db = this.#ifThere();
    return !db || db.tryWrite(() => {}) !== undefined;
  }

  lockedOut(): ArtelError {
    return lockedOut(this.#path);
  }

  hurry(): void {
    if (this.#open) this.#open.commits.isHurried = true;
  }

  untidyRuns(): string[] {
    if (!this.#owners.findDeaths()) return [];
    const sql = "SELECT id FROM runs WHERE owner IS NOT NULL AND status IN ('completed', 'failed', 'cancelled')";
    return (this.#ifThere()?.all<{ id: string }>(sql) ?? []).flatMap(({ id }) => (this.#hasLiveOwner(id) ? [] : id));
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

  find(run: string): ReturnType<Store["find"]> {
    const row = this.#row(run);
    if (!row) return undefined;
    try {
      const entry = JSON.parse(row.entry) as RunEntry;
      return {
        entry: { ...entry, seq: row.seq, updatedAt: row.updated_at ?? entry.updatedAt },
        birth: String(row.position),
      };
    } catch {
      const remedy = "The events are not affected. Make the list again from them with `artel rebuild`.";
      throw new ArtelError("log_damaged", `The list of runs in ${this.#path} is damaged.`, remedy);
    }
  }

  list(limit: number, cursor: string | undefined, filter: RunFilter = {}): ReturnType<Store["list"]> {
    const page = searchRuns(this.#ifThere(), filter, limit, cursor);
    if (!page) throw badCursor();
    return page;
  }

  near(folder: string): string[] {
    return runsNear(this.#ifThere(), folder);
  }

  due(now: string): string[] {
    return dueRuns(this.#ifThere(), now);
  }

  isAttended(run: string): boolean {
    return this.#row(run)?.purpose !== "record" && this.#hasLiveOwner(run);
  }

  watch(run: string, listener: () => void): () => void {
    const stopOwn = this.#commits.add(run, listener);
    const stopOthers = this.#changes.add(listener);
    return () => {
      stopOwn();
      stopOthers();
    };
  }

  watchInbox(listener: () => void): () => void {
    return this.#changes.add(listener);
  }

  servedRuns(): string[] {
    const sql = "SELECT id FROM runs WHERE served = 1 AND status = 'running' ORDER BY position";
    return (this.#ifThere()?.all<{ id: string }>(sql) ?? []).map(({ id }) => id);
  }

  async post(command: Command, acceptedMs: number = Date.now()): Promise<void> {
    const { db, commits } = this.#connect();
    const sql = "INSERT OR IGNORE INTO inbox (id, run, body) VALUES (?, ?, ?)";
    await commits.add(() => void db.run(sql, command.id, command.run, JSON.stringify({ ...command, acceptedMs })));
  }

  inbox(): Posted[] {
    const sql = "SELECT body FROM inbox WHERE run != ? ORDER BY position";
    return (this.#ifThere()?.all<{ body: string }>(sql, ERASED) ?? []).flatMap(({ body }) => {
      const stored = JSON.parse(body);
      const command = Command.safeParse(stored).data;
      // One that this release cannot read stays, for a release that can.
      return command ? { command, acceptedMs: stored.acceptedMs } : [];
    });
  }

  leftRemains(): Remains[] {
    const rows = this.#ifThere()?.all<{ body: string }>("SELECT body FROM inbox WHERE run = ?", ERASED) ?? [];
    return rows
      .map(({ body }) => JSON.parse(body) as { eraser: string; remains: Remains })
      .flatMap(({ eraser, remains }) => (this.#owners.isAlive(eraser) ? [] : remains));
  }

  async dropRemains(remains: Remains): Promise<void> {
    const { db, commits } = this.#connect();
    // The row brings the next start here, so it must outlast the run's text in the write-ahead log.
    db.checkpoint();
    await commits.add(() => void db.run("DELETE FROM inbox WHERE id = ?", remainsId(remains)));
    await db.scrub();
  }

  async addFork(run: string, events: readonly Event[]): Promise<void> {
    if (this.#row(run)) return;
    const claim = this.#journal(run, "record", []);
    await claim.append({ events, entry: entryOf(RunState.from(events)), commands: [] }).then(claim.release, (error) => {
      // Another request took the id while this one waited for its commit.
      if (!hasCode(error, "fenced")) throw error;
    });
  }

  async erase(run: string, unreadable: unknown, remains?: Remains): Promise<void> {
    const { db, commits } = this.#connect();
    const isOver = (): boolean => hasEnded(this.find(run)?.entry.status ?? "completed");
    // Whoever owns an ended run is only tidying up.
    for (let polls = 0; polls < MAX_POLLS && isOver() && this.#hasLiveOwner(run); polls++) await sleep(POLL_MS);
    await commits.add(() => {
      if (!unreadable && !isOver()) return undefined;
      if (this.#hasLiveOwner(run))
        return new ArtelError("run_busy", `Run ${run} is owned by a live process.`, "Try again in a moment.");
      for (const table of ["events", "payloads", "inbox"]) db.run(`DELETE FROM ${table} WHERE run = ?`, run);
      dropFromSearch(db, run);
      db.run("DELETE FROM runs WHERE id = ?", run);
      if (remains) {
        const body = JSON.stringify({ eraser: this.#owners.self, remains });
        db.run("INSERT OR REPLACE INTO inbox (id, run, body) VALUES (?, ?, ?)", remainsId(remains), ERASED, body);
      }
      this.#abandoned.delete(run);
      return undefined;
    });
    await db.scrub();
  }

  /** Makes the list of runs again from the events. Returns how many runs there are. */
  rebuild(): number {
    const db = this.#ifThere();
    const runs = db?.all<{ run: string }>("SELECT run FROM events WHERE seq = 1 ORDER BY position") ?? [];
    for (const { run } of runs) {
      db?.write(() => {
        const entry = entryOf(RunState.from(selectEvents(db, run, 0)));
        db.run(
          `INSERT INTO runs (id, seq, status, entry) VALUES (?1, ?2, ?3, ?4)
           ON CONFLICT (id) DO UPDATE SET seq = ?2, status = ?3, entry = ?4, updated_at = NULL`,
          ...[run, entry.seq, entry.status, JSON.stringify(entry)],
        );
        const [started] = selectEvents(db, run, 0);
        if (started?.type === "run.started") addToSearch(db, entry, started);
      });
    }
    return runs.length;
  }

  close(): void {
    this.#changes.close();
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
    return this.#ifThere()?.get<RunRow>(
      "SELECT position, seq, entry, updated_at, owner, purpose FROM runs WHERE id = ?",
      run,
    );
  }

  #hasLiveOwner(run: string): boolean {
    const owner = this.#row(run)?.owner;
    if (!owner || (this.#abandoned.has(run) && owner === this.#owners.self)) return false;
    return this.#owners.isAlive(owner);
  }

  #disown(run: string): undefined {
    this.#connect().db.run("UPDATE runs SET owner = NULL WHERE id = ? AND owner = ?", run, this.#owners.self);
  }

  #journal(run: string, purpose: Purpose, history: readonly Event[]): Claim & { release(): Promise<void> } {
    let isOwned = history.length > 0;
    let listed: string | undefined;
    return {
      history,
      append: async (batch) => {
        const listing = listingOf(batch.entry);
        await this.#connect().commits.add(
          () => this.#append(run, purpose, batch, listing === listed),
          isOwned && purpose !== "record",
        );
        isOwned = true;
        listed = listing;
        this.#commits.tell(run);
      },
      release: async () => {
        if (!isOwned) return;
        isOwned = false;
        try {
          await this.#connect().commits.add(() => this.#disown(run), purpose !== "record");
        } catch (error) {
          this.#abandoned.add(run);
          throw error;
        }
      },
    };
  }

  /** Returns whether the run was this process's, and stood at `before`. */
  #moveRow(run: string, purpose: Purpose, entry: RunEntry, before: number, isListed: boolean): boolean {
    const { db } = this.#connect();
    const values = [entry.seq, entry.updatedAt, run, this.#owners.self];
    const ifOwn = "WHERE id = ?3 AND owner = ?4 AND seq = ?5";
    // To set a column, even to what it holds, writes its indexes again.
    if (isListed) return db.run(`UPDATE runs SET seq = ?1, updated_at = ?2 ${ifOwn}`, ...values, before) > 0;
    const listing = [entry.status, JSON.stringify(entry)];
    if (before > 0) {
      const sql = `UPDATE runs SET seq = ?1, updated_at = ?2, status = ?6, entry = ?7 ${ifOwn}`;
      return db.run(sql, ...values, before, ...listing) > 0;
    }
    if (db.get("SELECT 1 FROM events WHERE run = ? LIMIT 1", run)) return false;
    const sql =
      "INSERT OR IGNORE INTO runs (seq, updated_at, id, owner, status, entry, purpose, served) VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
    return db.run(sql, ...values, ...listing, purpose, Number(purpose === "serve")) > 0;
  }

  #append(run: string, purpose: Purpose, { events, entry, commands }: Batch, isListed: boolean): Error | undefined {
    const { db } = this.#connect();
    const before = entry.seq - events.length;
    const isNext =
      events.every((event, index) => event.run === run && event.seq === before + index + 1) &&
      this.#moveRow(run, purpose, entry, before, isListed);
    if (!isNext) {
      const remedy = `See how it stands with \`artel show ${run}\`. If it is not listed, run \`artel rebuild\`.`;
      return new ArtelError("fenced", `Run ${run} has been written by another process.`, remedy);
    }
    for (const event of events) {
      insertEvent(db, event);
      if (event.type === "run.started") addToSearch(db, entry, event);
      if (event.type === "run.team_changed") relabel(db, entry);
    }
    for (const id of commands) db.run("DELETE FROM inbox WHERE id = ?", id);
    return undefined;
  }
}
