import { setTimeout as sleep } from "node:timers/promises";
import { damagedLog } from "../../../schemas/read-event.ts";
import { isOutOfRange, isPassing, kafkaType } from "./driver/errors.ts";
import type { FollowedCursor } from "./driver/following.ts";
import { followAll, keepTrying } from "./driver/following.ts";
import { Link } from "./driver/link.ts";
import { edgeOf, type Page } from "./driver/reading.ts";
import { leadersOf } from "./driver/topics.ts";
import { type FactContext, factsOf } from "./facts.ts";
import { type Layout, openLayout } from "./layout.ts";
import type { News, Projection, Source } from "./projection.ts";
import { lastCheckpoint } from "./run-index.ts";

export interface ProjectorEvents {
  /** After each step forward, and whenever `problem` or `isCaughtUp` changes. */
  onChange(runs: ReadonlySet<string>): void;
  onProblem(error: unknown): void;
}

interface Track extends FollowedCursor {
  readonly source: Source;
  offset: number;
}

const SOURCES: readonly Source[] = ["commands", "events", "index"];
/** Under load, a short pause makes fetches and commits fewer and larger. */
const GATHER_MS = 20;
const RETRY_MS = 200;
/** Leaders move in any healthy cluster. For this long, requests wait for the projection in place of failing. */
const GRACE_MS = { answered: 10_000, unanswered: 1000 };
const NO_RUNS: ReadonlySet<string> = new Set();

/** Keeps a projection up to date with the topics, through broker restarts, until it is closed. */
export class Projector {
  /** Known once the brokers have answered. */
  layout: Layout | undefined;
  /** Why it is not reading just now. */
  problem: unknown;
  /** Whether it has read all that there was when it last connected. */
  isCaughtUp = false;
  /** Whether it has ever been. From then on the projection is a true past of the log. */
  isUsable = false;
  readonly #reads: Link;
  readonly #projection: Projection;
  readonly #events: ProjectorEvents;
  readonly #closing = new AbortController();
  readonly #loop: Promise<void>;
  #polls: Link | undefined;
  #troubleSinceMs = performance.now();

  /** `reads` is for payloads, and may be shared. Close it first. */
  constructor(reads: Link, projection: Projection, events: ProjectorEvents) {
    this.#reads = reads;
    this.#projection = projection;
    this.#events = events;
    this.#loop = this.#work();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#polls?.close();
    await this.#loop;
  }

  async #work(): Promise<void> {
    const connectAndFollow = async (): Promise<never> => {
      for (;;) {
        this.#closing.signal.throwIfAborted();
        const polls = new Link(this.#reads.settings);
        this.#polls = polls;
        await this.#follow(polls).finally(() => polls.close());
      }
    };
    const onError = (error: unknown): void => this.#note(error);
    await keepTrying(connectAndFollow, { signal: this.#closing.signal, onError, retryMs: RETRY_MS });
  }

  #note(error: unknown): void {
    if (this.isCaughtUp) this.#troubleSinceMs = performance.now();
    this.isCaughtUp = false;
    const graceMs = kafkaType(error) ? GRACE_MS.answered : GRACE_MS.unanswered;
    if (isPassing(error) && performance.now() < this.#troubleSinceMs + graceMs) return;
    if (String(error) !== String(this.problem)) this.#events.onProblem(error);
    this.problem = error;
    this.#events.onChange(NO_RUNS);
  }

  async #follow(polls: Link): Promise<void> {
    const layout = await openLayout(polls);
    if (layout.id !== this.layout?.id) this.isUsable = false;
    this.layout = layout;
    this.#projection.adopt(layout.id);
    const context = { reads: this.#reads, layout, onProblem: this.#events.onProblem };
    const groups = await this.#tracksByLeader(polls, layout);
    const behind = new Set(groups.flat());
    const loops = groups.map((tracks) => this.#poll(polls, context, tracks, behind));
    const error = await Promise.race(loops).catch((failure: unknown) => failure);
    polls.close();
    await Promise.allSettled(loops);
    if (!isOutOfRange(error)) throw error;
    await this.#findBearings(layout, groups.flat());
  }

  async #tracksByLeader(polls: Link, layout: Layout): Promise<Track[][]> {
    const byLeader = new Map<number | undefined, Track[]>();
    for (const source of SOURCES) {
      const leaders = await leadersOf(polls, layout.place(source).topic);
      for (const partition of layout.partitions) {
        const offset = this.#projection.position(source, partition);
        const tracks = byLeader.get(leaders[partition]) ?? [];
        const track = { source, ...layout.place(source, partition), offset, isCompacted: source === "index" };
        byLeader.set(leaders[partition], [...tracks, track]);
      }
    }
    return [...byLeader.values()];
  }

  async #poll(polls: Link, context: FactContext, tracks: readonly Track[], behind: Set<Track>): Promise<void> {
    let goals: number[] | undefined;
    for await (const pages of followAll(polls, tracks, { retryMs: 0 })) {
      goals ??= pages.map(({ end }) => end);
      const news: News[] = [];
      for (const [at, track] of tracks.entries()) {
        const page = pages[at] as Page;
        if (page.next === track.offset) continue;
        const { source, partition } = track;
        news.push({ source, partition, facts: await factsOf(context, source, page), next: page.next });
        track.offset = page.next;
      }
      const changed = news.length > 0 ? this.#projection.apply(news) : NO_RUNS;
      this.problem = undefined;
      for (const [at, track] of tracks.entries()) if (track.offset >= (goals[at] as number)) behind.delete(track);
      this.isCaughtUp ||= behind.size === 0;
      this.isUsable ||= this.isCaughtUp;
      this.#events.onChange(changed);
      const isBusy = news.length > 1 && pages.every(({ next, end }) => next >= end);
      if (isBusy) await sleep(GATHER_MS);
    }
  }

  /** A sweep or retention has removed records that were not read, or the brokers have lost some that were. */
  async #findBearings(layout: Layout, tracks: readonly Track[]): Promise<void> {
    for (const track of tracks) {
      const { source, partition, topic, offset } = track;
      const end = await edgeOf(this.#reads, track, "end");
      if (offset > end) {
        this.#events.onProblem(damagedLog(`partition ${partition} of ${topic} has become shorter`));
        this.isUsable = false;
        this.isCaughtUp = false;
        return this.#projection.reset(layout.id);
      }
      const next = await edgeOf(this.#reads, track, "start");
      if (next <= offset) continue;
      if (source === "events") {
        const index = layout.place("index", partition);
        const { sweep } = await lastCheckpoint(this.#reads, index, await edgeOf(this.#reads, index, "stable"));
        if (next > (sweep?.upTo ?? 0))
          this.#events.onProblem(damagedLog(`partition ${partition} of ${topic} has lost its start`));
        else {
          // Runs are whole again only once their copies have been read.
          this.isUsable = false;
          this.isCaughtUp = false;
          this.#troubleSinceMs = performance.now();
          // What was swept away unread may have said that runs were deleted.
          if (offset > 0) return this.#projection.reset(layout.id);
        }
      }
      this.#projection.apply([{ source, partition, facts: [], next }]);
    }
  }
}
