import { parseStored } from "../../../schemas/json.ts";
import { readEvent } from "../../../schemas/read-event.ts";
import type { Event, Outlay, RunEntry, RunFilter } from "../../../schemas/types.ts";
import { shareOfStart } from "../../core/state/tenant.ts";
import type { DueRun, PendingCommand } from "../../hosting/store.ts";
import { addOutlay, outlayOf } from "../outlays.ts";
import { addToSearch, dropFromSearch, dueRuns, relabel, runsNear, searchRuns } from "../run-search.ts";
import type { Database } from "../sqlite/driver/index.ts";
import type { LogCommand } from "./commands.ts";
import { TABLE_NAMES } from "./projection-file.ts";
import type { Checkpoint } from "./run-index.ts";

export type Source = "commands" | "events" | "index";

export type Fact =
  | { readonly kind: "command"; readonly offset: number; readonly at: string; readonly command: LogCommand }
  | {
      readonly kind: "event";
      readonly offset: number;
      readonly stamp: Pick<Event, "run" | "seq" | "at">;
      readonly json: string;
      readonly entry: RunEntry | undefined;
      readonly isCopy?: boolean;
    }
  | { readonly kind: "erasure"; readonly run: string }
  | { readonly kind: "checkpoint"; readonly checkpoint: Checkpoint };

/** What one page of one partition says. */
export interface News {
  readonly source: Source;
  readonly partition: number;
  readonly facts: readonly Fact[];
  readonly next: number;
}

export interface ListPosition {
  readonly startedAt: string;
  readonly id: string;
}

interface Found {
  readonly entry: RunEntry;
  readonly birth: string;
}

const POSITIONS_PER_MS = 1000n;
const EVENTS_PER_READ = 64;
/** A stream whose reader has stalled keeps its page in memory. The event that passes this is the page's last. */
const CHARS_PER_READ = 64 * 1024;
const SMALL_BYTES = 2048;
const REMEMBERED_RUNS = 1000;

/**
 * A gateway's copy of the log: every event, and the commands whose effects are not among them yet. Topics arrive in any
 * order, so a command is dropped only once the events up to its checkpoint are here.
 */
export class Projection {
  readonly #db: Database;
  readonly #onErased: () => void;
  /** Since the last write. Nothing else writes the file, and a follower asks several times for each change. */
  readonly #found: Map<string, Found | undefined> = new Map();
  /** So that many runs of one moment do not each try all the positions before theirs. */
  #lastListed: { readonly startedAt: string; readonly position: bigint } | undefined;

  constructor(database: Database, onErased: () => void = () => {}) {
    this.#db = database;
    this.#onErased = onErased;
  }

  /** Empties it, unless it was read from the log with this id. */
  adopt(logId: string): void {
    if (this.#db.get<{ id: string }>("SELECT id FROM source")?.id !== logId) this.reset(logId);
  }

  reset(logId: string): void {
    this.#found.clear();
    this.#db.write(() => {
      for (const table of TABLE_NAMES) this.#db.run(`DELETE FROM ${table}`);
      this.#db.run("INSERT INTO source VALUES (?)", logId);
    });
    void this.#db.scrub();
  }

  position(source: Source, partition: number): number {
    const sql = "SELECT next FROM positions WHERE topic = ? AND part = ?";
    return this.#db.get<{ next: number }>(sql, source, partition)?.next ?? 0;
  }

  /** Returns the runs that changed. */
  apply(news: readonly News[]): Set<string> {
    const changed = new Set<string>();
    this.#found.clear();
    let hasErased = news.some(({ facts }) => facts.some(({ kind }) => kind === "erasure"));
    this.#db.write(() => {
      for (const { source, partition, facts, next } of news) {
        const latest = new Map<string, Pick<Event, "seq" | "at">>();
        for (const fact of facts) {
          const run = this.#record(partition, fact);
          if (run) changed.add(run);
          if (fact.kind === "event") latest.set(fact.stamp.run, fact.stamp);
        }
        for (const [run, { seq, at }] of latest)
          this.#db.run("UPDATE runs SET seq = ?, updated_at = ? WHERE id = ? AND seq < ?", seq, at, run, seq);
        this.#db.run("INSERT OR REPLACE INTO positions VALUES (?, ?, ?)", source, partition, next);
      }
      for (const partition of new Set(news.map((each) => each.partition)))
        for (const run of this.#dropSettled(partition)) {
          changed.add(run);
          // A deleted run's commands may outlast its events.
          hasErased ||= !this.#db.get("SELECT 1 FROM runs WHERE id = ?", run);
        }
      // Before the commit, so that it is done again after a crash.
      if (hasErased) this.#onErased();
    });
    if (hasErased) void this.#db.scrub();
    return changed;
  }

  /** `birth` tells a run from a deleted one of the same id. */
  find(run: string): Found | undefined {
    if (this.#found.size >= REMEMBERED_RUNS) this.#found.clear();
    if (!this.#found.has(run)) this.#found.set(run, this.#lookUp(run));
    return this.#found.get(run);
  }

  *events(run: string, after = 0): Generator<Event> {
    const birth = this.find(run)?.birth;
    // A slow reader may outlast the run, and must not go on into a new one of the same id.
    for (let last = after, hasMore = true; hasMore && this.find(run)?.birth === birth; ) {
      const page = this.pageAfter(run, last);
      last = page.events.at(-1)?.seq ?? last;
      hasMore = page.hasMore;
      yield* page.events;
    }
  }

  /** In the order that the run's worker will take them. */
  pending(run: string): PendingCommand[] {
    return this.#db
      .all<{ at: string; json: string }>("SELECT at, json FROM commands WHERE run = ? ORDER BY position", run)
      .map(({ at, json }) => ({ at, command: JSON.parse(json) }));
  }

  /** Newest first, with the runs that no worker has taken yet. */
  list(limit: number, before: ListPosition = { startedAt: "~", id: "" }): ListPosition[] {
    const sql = `
      SELECT * FROM (SELECT started_at AS startedAt, id FROM runs WHERE (started_at, id) < (?1, ?2)
                     ORDER BY started_at DESC, id DESC LIMIT ?3)
      UNION ALL
      SELECT min(at), run FROM commands WHERE type IN ('start', 'fork') AND run NOT IN (SELECT id FROM runs)
      GROUP BY run HAVING (min(at), run) < (?1, ?2)
      ORDER BY 1 DESC, 2 DESC LIMIT ?3`;
    return this.#db.all<ListPosition>(sql, before.startedAt, before.id, limit);
  }

  /** A run is found only once a worker has taken its start. */
  search(filter: RunFilter, limit: number, cursor: string | undefined): ReturnType<typeof searchRuns> {
    return searchRuns(this.#db, filter, limit, cursor);
  }

  /** With every run that no worker has taken yet. */
  near(folder: string): string[] {
    const queued = this.#db.all<{ run: string }>("SELECT run FROM commands WHERE type IN ('start', 'fork')");
    return [...runsNear(this.#db, folder), ...queued.map(({ run }) => run)];
  }

  due(now: string, limit: number, after?: DueRun): DueRun[] {
    return dueRuns(this.#db, now, limit, after);
  }

  get runCount(): number {
    return this.#count("SELECT count(*) AS count FROM runs");
  }

  /** Runs that have work left, and commands that no worker has taken. */
  get backlog(): number {
    return this.#count(
      "SELECT (SELECT count(*) FROM runs WHERE status = 'running') + (SELECT count(*) FROM commands) AS count",
    );
  }

  /** The shares that have the largest part of the backlog. Runs with no tenant count as one. */
  largestShares(): Set<string | null> {
    const sql = `
      WITH loads AS (SELECT share, count(*) AS runs FROM (
        SELECT entry ->> '$.share.name' AS share FROM runs WHERE status = 'running'
        UNION ALL SELECT share FROM commands WHERE type = 'start') GROUP BY share)
      SELECT share FROM loads WHERE runs = (SELECT max(runs) FROM loads)`;
    return new Set(this.#db.all<{ share: string | null }>(sql).map(({ share }) => share));
  }

  outlayOf(share: string): Outlay["periods"] {
    return outlayOf(this.#db, share);
  }

  #lookUp(run: string): Found | undefined {
    type Row = { entry: string; birth: string; seq: number; updated_at: string };
    const row = this.#db.get<Row>("SELECT entry, birth, seq, updated_at FROM runs WHERE id = ?", run);
    return row && { entry: { ...JSON.parse(row.entry), seq: row.seq, updatedAt: row.updated_at }, birth: row.birth };
  }

  /** SQLite knows a text's `octet_length` without reading it, so a large event is read only if the page has room. */
  pageAfter(run: string, after: number): { readonly events: Event[]; readonly hasMore: boolean } {
    const rows = this.#db.all<{ seq: number; small: string | null }>(
      `SELECT seq, CASE WHEN octet_length(json) <= ${SMALL_BYTES} THEN json END AS small
       FROM events WHERE run = ? AND seq > ? ORDER BY seq LIMIT ${EVENTS_PER_READ}`,
      ...[run, after],
    );
    const events: Event[] = [];
    let chars = 0;
    for (const { seq, small } of rows) {
      if (chars >= CHARS_PER_READ) return { events, hasMore: true };
      const json = small ?? this.#jsonOf(run, seq) ?? "null";
      events.push(readEvent(JSON.parse(json), () => `event ${seq} of run ${run}`));
      chars += json.length;
    }
    return { events, hasMore: rows.length === EVENTS_PER_READ };
  }

  #jsonOf(run: string, seq: number): string | undefined {
    return this.#db.get<{ json: string }>("SELECT json FROM events WHERE run = ? AND seq = ?", run, seq)?.json;
  }

  #count(sql: string): number {
    return this.#db.get<{ count: number }>(sql)?.count ?? 0;
  }

  #record(partition: number, fact: Fact): string | undefined {
    const db = this.#db;
    switch (fact.kind) {
      case "command": {
        const { offset, at, command } = fact;
        const share = command.type === "start" ? shareOfStart(command)?.name : undefined;
        const row = [partition, offset, command.run, command.type, at, JSON.stringify(command), share ?? null];
        db.run("INSERT OR IGNORE INTO commands VALUES (?, ?, ?, ?, ?, ?, ?)", ...row);
        return command.run;
      }
      case "event": {
        const { stamp, json, entry, offset, isCopy } = fact;
        // The first may have been read when its payload had already moved.
        db.run(`INSERT OR ${isCopy ? "REPLACE" : "IGNORE"} INTO events VALUES (?, ?, ?)`, stamp.run, stamp.seq, json);
        if (entry) this.#list(stamp, entry, offset);
        // After a sweep, a run's latest events can come before the copy of its first.
        if (entry && isCopy) this.#makeSearchable(entry);
        return stamp.run;
      }
      case "erasure":
        db.run("DELETE FROM events WHERE run = ?", fact.run);
        dropFromSearch(db, fact.run);
        db.run("DELETE FROM runs WHERE id = ?", fact.run);
        return fact.run;
      case "checkpoint":
        db.run("INSERT OR REPLACE INTO checkpoints VALUES (?, ?)", partition, JSON.stringify(fact.checkpoint));
        return undefined;
    }
  }

  #list({ run, seq, at }: Pick<Event, "run" | "seq" | "at">, entry: RunEntry, offset: number): void {
    const db = this.#db;
    const known = this.#lookUp(run)?.entry;
    const json = JSON.stringify(entry);
    addOutlay(db, entry, known);
    if (known) {
      db.run("UPDATE runs SET status = ?, entry = ? WHERE id = ?", entry.status, json, run);
      if (known.team !== entry.team || `${known.childTeams}` !== `${entry.childTeams}`) relabel(db, entry);
      return;
    }
    // Partitions arrive in any order, so a run's position comes from when it started.
    const { startedAt } = entry;
    const isTied = this.#lastListed?.startedAt === startedAt;
    let position = (isTied && this.#lastListed?.position) || BigInt(Date.parse(startedAt) || 0) * POSITIONS_PER_MS;
    const row = [run, `${offset} ${entry.startedAt}`, entry.startedAt, entry.status, json, seq, at];
    while (db.run("INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?)", position, ...row) === 0) position++;
    this.#lastListed = { startedAt, position };
    this.#makeSearchable(entry);
  }

  #makeSearchable(entry: RunEntry): void {
    const db = this.#db;
    const first = parseStored(this.#jsonOf(entry.id, 1) ?? null);
    const started = first as unknown as Event<"run.started"> | undefined;
    if (typeof started?.data?.request === "string") addToSearch(db, entry, started);
  }

  #dropSettled(partition: number): string[] {
    const any = "SELECT json FROM checkpoints WHERE part = ?1 AND EXISTS (SELECT 1 FROM commands WHERE part = ?1)";
    const stored = this.#db.get<{ json: string }>(any, partition);
    const checkpoint: Checkpoint | undefined = stored && JSON.parse(stored.json);
    if (!checkpoint || this.position("events", partition) < checkpoint.events) return [];
    const settled = "FROM commands WHERE part = ? AND (position < ? OR position IN (SELECT value FROM json_each(?)))";
    const values = [partition, checkpoint.commands.next, JSON.stringify(checkpoint.commands.settled)];
    const runs = this.#db.all<{ run: string }>(`SELECT DISTINCT run ${settled}`, ...values);
    if (runs.length > 0) this.#db.run(`DELETE ${settled}`, ...values);
    return runs.map(({ run }) => run);
  }
}
