import { isFor } from "../../../schemas/rights.ts";
import { startedWithin } from "../../../schemas/summary.ts";
import type { Event, Outlay, RunEntry, RunFilter } from "../../../schemas/types.ts";
import { Listeners } from "../../hosting/listeners.ts";
import { badCursor } from "../../hosting/refusals.ts";
import type { ScopedFilter } from "../../hosting/run-service.ts";
import { Signals } from "../../hosting/signals.ts";
import type { DueRun, PendingCommand, Store, StoreCommand } from "../../hosting/store.ts";
import { type Clock, systemClock } from "../../runtime/index.ts";
import { MemoryCustody, type MemoryLog } from "./memory-custody.ts";

function matches(entry: RunEntry, filter: ScopedFilter): boolean {
  const { team, teamAs, status, error, context = {}, q = "", asks, memberOf } = filter;
  const teams = [...(teamAs === "child" ? [] : [entry.team]), ...((teamAs && entry.childTeams) || [])];
  const text = `${entry.id} ${entry.title}`.toLowerCase();
  return (
    (team === undefined || teams.includes(team)) &&
    (status === undefined || entry.status === status) &&
    (error === undefined || entry.error === error) &&
    startedWithin(entry, filter) &&
    (!asks || entry.openQuestions > 0) &&
    (!memberOf || (entry.askedOf?.some(({ groups }) => isFor(groups, memberOf)) ?? true)) &&
    Object.entries(context).every(([key, value]) => entry.context?.[key] === value) &&
    q
      .toLowerCase()
      .split(/\s+/)
      .every((word) => text.includes(word))
  );
}

/**
 * A log that lasts as long as its object. It behaves as one partition of Kafka does: commands wait in it for its one
 * owner, and a new owner fences the last. It has no timer and no I/O, so a simulation can run the real hosting on it.
 */
export class MemoryStore implements Store {
  readonly signals: Signals = new Signals();
  readonly #log: MemoryLog = {
    runs: new Map(),
    commands: new Set(),
    followers: new Set(),
    changes: new Listeners(),
    births: 0,
  };
  readonly #clock: Clock;
  #custody: MemoryCustody | undefined;

  constructor(clock: Clock = systemClock) {
    this.#clock = clock;
  }

  /** Fences the former owner, which is not told. */
  takeOver(): MemoryCustody {
    this.#custody?.fence();
    this.#custody = new MemoryCustody(this.#log);
    return this.#custody;
  }

  find(run: string): ReturnType<Store["find"]> {
    const stored = this.#log.runs.get(run);
    return stored && { entry: stored.entry, birth: String(stored.birth) };
  }

  read(run: string, after = 0): Event[] {
    return this.#log.runs.get(run)?.events.slice(after) ?? [];
  }

  list(limit: number, cursor: string | undefined, filter: RunFilter = {}): ReturnType<Store["list"]> {
    const before = Number(cursor ?? Number.POSITIVE_INFINITY);
    if (Number.isNaN(before)) throw badCursor();
    const found = [...this.#log.runs.values()].filter(({ birth, entry }) => birth < before && matches(entry, filter));
    const page = found.reverse().slice(0, limit);
    const ids = page.map(({ entry }) => entry.id);
    return found.length > limit ? { ids, next: String(page.at(-1)?.birth) } : { ids };
  }

  near(): string[] {
    return [...this.#log.runs.keys()];
  }

  due(now: string, limit: number, after?: DueRun): DueRun[] {
    const latestFirst = (a: DueRun, b: DueRun): number =>
      Date.parse(b.dueAt) - Date.parse(a.dueAt) || b.position - a.position;
    return [...this.#log.runs.values()]
      .flatMap(({ entry: { id, seq, dueAt }, birth }) =>
        dueAt && dueAt <= now ? { id, seq, dueAt, position: birth } : [],
      )
      .filter((run) => !after || latestFirst(after, run) < 0)
      .sort(latestFirst)
      .slice(0, limit);
  }

  outlayOf(share: string): Outlay["periods"] {
    const entries = [...this.#log.runs.values()].map(({ entry }) => entry);
    return entries.flatMap((entry) => (entry.share?.name === share && entry.outlay?.periods) || []);
  }

  /** Whether the next owner would take it up. */
  isLive(run: string): boolean {
    return this.#log.runs.get(run)?.isLive ?? false;
  }

  isAttended(): boolean {
    return this.#custody?.isFollowed ?? false;
  }

  watch(run: string, listener: () => void): () => void {
    return this.#log.changes.add(run, listener);
  }

  async post(command: StoreCommand, acceptedMs: number = this.#clock.now()): Promise<void> {
    const posted = { command, acceptedMs };
    this.#log.commands.add(posted);
    for (const hear of this.#log.followers) hear(posted);
    this.#log.changes.tell(command.run);
  }

  pending(run: string): PendingCommand[] {
    const posted = [...this.#log.commands].filter(({ command }) => command.run === run);
    return posted.map(({ command, acceptedMs }) => ({ command, at: new Date(acceptedMs).toISOString() }));
  }

  close(): void {
    this.#custody?.close();
  }
}
