import { ArtelError } from "../../../schemas/errors.ts";
import type { Event, Outlay, RunFilter, Share } from "../../../schemas/types.ts";
import { Listeners } from "../../hosting/listeners.ts";
import { badCursor } from "../../hosting/refusals.ts";
import type { Signals } from "../../hosting/signals.ts";
import type { DueRun, PendingCommand, Store, StoreCommand } from "../../hosting/store.ts";
import { isFiltered } from "../run-search.ts";
import { sendCommand } from "./commands.ts";
import {
  attendedPartitions,
  edgeOf,
  fetchPage,
  isPassing,
  Link,
  plainSend,
  type Settings,
  unreachable,
} from "./driver/index.ts";
import type { Layout } from "./layout.ts";
import { workerGroup } from "./layout.ts";
import { type ListPosition, Projection, type Source } from "./projection.ts";
import { eraseIdleProjections, type ProjectionFile, takeProjectionFile } from "./projection-file.ts";
import { Projector } from "./projector.ts";
import { SignalReceiver } from "./signals.ts";

export interface KafkaStoreOptions {
  /** Where the projections lie. Processes may share it. */
  readonly data: string;
  /** New runs are refused as `overloaded` while the cluster has this many that are running or waiting their turn. */
  readonly maxBacklog?: number | undefined;
  /** Hears of trouble in the background, such as a broker that has gone. */
  readonly onProblem?: ((error: unknown) => void) | undefined;
}

/** How long a request waits for the brokers, and then for the projection. */
const PATIENCE_MS = 10_000;
/** A transaction with no marker by then was not committed: its worker is dead or frozen, and may be so for a minute. */
const MARKER_WAIT_MS = 3000;
const MARKER_POLL_MS = 250;
/** For how long the list of workers is taken to hold. */
const ATTENDANCE_MS = 1000;
/** To find them reads the whole backlog. */
const LARGEST_SHARES_MS = 250;
const DEFAULT_MAX_BACKLOG = 10_000;
const EVERY_RUN = "";

/** A gateway's end of the log: it writes commands, and reads from a projection that it can wait for. */
export class KafkaStore implements Store {
  readonly projection: Projection;
  /** Of the projection. */
  readonly path: string;
  readonly signals: Signals;
  readonly #maxBacklog: number;
  readonly #link: Link;
  readonly #file: ProjectionFile;
  readonly #projector: Projector;
  readonly #receiver: SignalReceiver;
  readonly #changes: Listeners = new Listeners();
  #attended: { readonly atMs: number; readonly partitions: ReturnType<typeof attendedPartitions> } | undefined;
  #largest: { readonly atMs: number; readonly shares: ReadonlySet<string | null> } | undefined;
  #isClosed = false;

  constructor(settings: Settings, { data, maxBacklog = DEFAULT_MAX_BACKLOG, onProblem = () => {} }: KafkaStoreOptions) {
    this.#maxBacklog = maxBacklog;
    this.#link = new Link(settings);
    this.#file = takeProjectionFile(data, settings.prefix);
    this.path = this.#file.database.path;
    this.projection = new Projection(this.#file.database, () => eraseIdleProjections(this.path));
    const onChange = (runs: ReadonlySet<string>): void => {
      for (const run of [EVERY_RUN, ...runs]) this.#changes.tell(run);
    };
    this.#projector = new Projector(this.#link, this.projection, { onProblem, onChange });
    this.#receiver = new SignalReceiver(settings, () => this.ready());
    this.signals = this.#receiver.listeners;
  }

  /** Whether the brokers answer, and the projection has caught up. */
  get isReady(): boolean {
    return this.#projector.isCaughtUp && !this.#isClosed;
  }

  /** Waits for the first try to connect, and throws if no further try can do better, as with a wrong password. */
  async firstContact(): Promise<void> {
    const projector = this.#projector;
    await this.#until(() => projector.layout !== undefined || projector.problem !== undefined, PATIENCE_MS);
    if (projector.problem && !isPassing(projector.problem)) throw projector.problem;
  }

  /** Resolves once the projection is up to date. It rejects at once while the brokers are known to be away. */
  async ready(limitMs = PATIENCE_MS): Promise<Layout> {
    await this.#until(() => this.isReady || this.#projector.problem !== undefined, limitMs);
    if (this.isReady) return this.#projector.layout as Layout;
    throw this.#unready();
  }

  /**
   * Kafka acknowledges a commit before it writes the markers that move the stable offset. So the run's records past
   * that offset may be committed already, and their marker is waited for. Other runs' transactions delay nothing.
   */
  async catchUp(run?: string): Promise<void> {
    if (run === undefined) {
      // Reading goes on while the brokers are away, from what was read before.
      if (!this.#projector.isUsable || this.#isClosed) await this.ready();
      return;
    }
    const layout = await this.ready();
    const partition = layout.partitionOf(run);
    const stableOf = (source: Source): Promise<number> =>
      edgeOf(this.#link, layout.place(source, partition), "stable", PATIENCE_MS);
    await this.#reach("commands", partition, await stableOf("commands"));
    const stable = { ...layout.place("events", partition), offset: await stableOf("events") };
    const { records, next, end } = await fetchPage(this.#link, stable, { isUncommitted: true });
    await this.#reach("events", partition, stable.offset);
    const last = next < end ? end - 1 : records.findLast(({ key }) => key === run)?.offset;
    if (last === undefined) return;
    // Only the wait for the marker may run out unremarked. Once it is there, a slow projection must not pass for a fresh one.
    const givesUpAt = Date.now() + MARKER_WAIT_MS;
    const isRead = (): boolean => this.projection.position("events", partition) > last;
    for (;;) {
      const hasCome = await this.#until(isRead, MARKER_POLL_MS);
      if (hasCome) return;
      const stableNow = await stableOf("events");
      if (stableNow > last) return this.#reach("events", partition, last + 1);
      if (this.#isClosed || Date.now() > givesUpAt) return;
    }
  }

  find(run: string): ReturnType<Store["find"]> {
    return this.projection.find(run);
  }

  read(run: string, after?: number): Iterable<Event> {
    return this.projection.events(run, after);
  }

  pending(run: string): PendingCommand[] {
    return this.projection.pending(run);
  }

  list(limit: number, cursor: string | undefined, filter: RunFilter = {}): ReturnType<Store["list"]> {
    if (isFiltered(filter)) {
      const page = this.projection.search(filter, limit, cursor);
      if (!page) throw badCursor();
      return page;
    }
    const positions = this.projection.list(limit + 1, cursor === undefined ? undefined : readCursor(cursor));
    const ids = positions.slice(0, limit).map(({ id }) => id);
    const last = positions.length > limit ? positions[limit - 1] : undefined;
    return last ? { ids, next: `${Date.parse(last.startedAt)}-${last.id}` } : { ids };
  }

  near(folder: string): string[] {
    return this.projection.near(folder);
  }

  due(now: string, limit: number, after?: DueRun): DueRun[] {
    return this.projection.due(now, limit, after);
  }

  watch(run: string, listener: () => void): () => void {
    return this.#changes.add(run, listener);
  }

  /** Workers that cannot reach the brokers stop, so while those are away no run is attended. */
  async isAttended(run: string): Promise<boolean> {
    const { layout } = this.#projector;
    if (!layout || !this.isReady) return false;
    if (!this.#attended || performance.now() > this.#attended.atMs + ATTENDANCE_MS) {
      const partitions = attendedPartitions(this.#link, workerGroup(layout)).catch(() => new Set<number>());
      this.#attended = { atMs: performance.now(), partitions };
    }
    const partitions = await this.#attended.partitions;
    return partitions === "unsettled" || partitions.has(layout.partitionOf(run));
  }

  async isFullFor(share: Share | undefined): Promise<boolean> {
    await this.ready();
    if (this.projection.backlog < this.#maxBacklog) return false;
    if (!share || this.projection.backlog >= 2 * this.#maxBacklog) return true;
    if (!this.#largest || performance.now() > this.#largest.atMs + LARGEST_SHARES_MS)
      this.#largest = { atMs: performance.now(), shares: this.projection.largestShares() };
    return this.#largest.shares.has(share.name);
  }

  outlayOf(share: string): Outlay["periods"] {
    return this.projection.outlayOf(share);
  }

  async post(command: StoreCommand): Promise<void> {
    const layout = await this.ready();
    const offset = await sendCommand(plainSend(this.#link, { limitMs: PATIENCE_MS }), layout, command);
    await this.#reach("commands", layout.partitionOf(command.run), offset + 1);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#receiver.close();
    this.#changes.tell(EVERY_RUN);
    const stopped = this.#projector.close();
    this.#link.close();
    await stopped;
    this.#file.close();
  }

  async #reach(source: Source, partition: number, offset: number): Promise<void> {
    const isThere = (): boolean => this.projection.position(source, partition) >= offset;
    const hasCome = await this.#until(isThere, PATIENCE_MS);
    if (!hasCome) throw this.#unready();
  }

  async #until(condition: () => boolean, limitMs: number): Promise<boolean> {
    const late = new AbortController();
    const timer = Number.isFinite(limitMs) ? setTimeout(() => late.abort(), limitMs) : undefined;
    try {
      while (!this.#isClosed && !condition() && !late.signal.aborted) await this.#changes.next(EVERY_RUN, late.signal);
      return !this.#isClosed && condition();
    } finally {
      clearTimeout(timer);
    }
  }

  /** Always `unavailable`, whatever the cause: nothing is wrong with the caller's request. */
  #unready(): ArtelError {
    const { problem } = this.#projector;
    if (problem instanceof ArtelError) return new ArtelError("unavailable", problem.problem, problem.remedy);
    if (problem) return unreachable(this.#link.settings.brokers, String(problem));
    const state = this.#isClosed ? "is stopping" : "has not caught up with Kafka";
    return new ArtelError("unavailable", `This gateway ${state}.`, "Try again shortly.");
  }
}

function readCursor(cursor: string): ListPosition {
  const [, startedMs, id] = /^(\d{1,14})-([\w.-]+)$/.exec(cursor) ?? [];
  if (!id) throw badCursor();
  return { startedAt: new Date(Number(startedMs)).toISOString(), id };
}
