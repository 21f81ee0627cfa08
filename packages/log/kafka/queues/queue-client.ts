import { setTimeout as sleep } from "node:timers/promises";
import type { QueuedCall, QueueNews, Queues } from "../../../runtime/index.ts";
import { edgeOf, fetchPage, Link, type Place } from "../driver/index.ts";
import { checkQueue, type Layout, openQueue } from "../layout.ts";
import { AnswerReader } from "./records.ts";

const WAIT_MS = 10_000;
const RETRY_MS = 1000;
const IDLE_MS = 60_000;

interface Waiter {
  readonly hear: (news: QueueNews) => void;
  readonly sinceMs: number;
  isTaken: boolean;
}

/** One partition of one queue's answers. */
interface Line {
  readonly queue: string;
  readonly link: Link;
  readonly waiters: Map<string, Waiter>;
  /** Resolves with whether the queue's topics are there, and every answer from now on will be read. */
  isReady: Promise<boolean>;
  /** By run, what is to be done once it is ready. Undefined from then on. */
  onOpen: Map<string, () => void> | undefined;
  usedMs: number;
}

export interface QueueLoad {
  /** The calls that no worker has taken. */
  readonly depth: number;
  readonly oldestWaitMs: number;
}

const nameOf = ({ run, task, key }: Omit<QueuedCall, "queue">): string => `${run} ${task} ${key}`;

/** How the owner of runs hears from the workers of queues. It reads answers only where it has calls. */
export class QueueClient implements Queues {
  readonly #reads: Link;
  readonly #layout: Layout;
  readonly #onProblem: (error: unknown) => void;
  readonly #lines: Map<string, Line> = new Map();
  readonly #opened: Map<string, Promise<void>> = new Map();
  #isClosed = false;

  constructor(reads: Link, layout: Layout, onProblem: (error: unknown) => void) {
    this.#reads = reads;
    this.#layout = layout;
    this.#onProblem = onProblem;
  }

  /** Call it before a request is written. A queue that cannot be used holds up only its own calls. */
  prepare(queue: string, run: string): Promise<boolean> {
    return this.#lineOf(queue, run).isReady;
  }

  /** For a queue that `prepare` could not open. It is tried for as long as a call waits for it. */
  whenOpen(queue: string, run: string, act: () => void): void {
    const { onOpen } = this.#lineOf(queue, run);
    if (onOpen) onOpen.set(run, act);
    else act();
  }

  listen(call: QueuedCall, hear: (news: QueueNews) => void): () => void {
    const { waiters } = this.#lineOf(call.queue, call.run);
    const waiter = { hear, sinceMs: Date.now(), isTaken: false };
    waiters.set(nameOf(call), waiter);
    return () => void (waiters.get(nameOf(call)) === waiter && waiters.delete(nameOf(call)));
  }

  load(): Map<string, QueueLoad> {
    const loads = new Map([...this.#opened.keys()].map((queue) => [queue, { depth: 0, oldestWaitMs: 0 }]));
    for (const { queue, waiters } of this.#lines.values())
      for (const { isTaken, sinceMs } of waiters.values()) {
        const { depth = 0, oldestWaitMs = 0 } = loads.get(queue) ?? {};
        if (!isTaken)
          loads.set(queue, { depth: depth + 1, oldestWaitMs: Math.max(oldestWaitMs, Date.now() - sinceMs) });
      }
    return loads;
  }

  close(): void {
    this.#isClosed = true;
    for (const { link } of this.#lines.values()) link.close();
  }

  #lineOf(queue: string, run: string): Line {
    const place = this.#layout.ofQueue("answers", queue, this.#layout.partitionOf(run));
    const name = `${place.topic} ${place.partition}`;
    let line = this.#lines.get(name);
    if (!line) {
      let onReady = (_: boolean): void => {};
      const isReady = new Promise<boolean>((resolve) => {
        onReady = resolve;
      });
      line = { queue, link: new Link(this.#reads.settings), waiters: new Map(), isReady, onOpen: new Map(), usedMs: 0 };
      this.#lines.set(name, line);
      void this.#follow(line, place, onReady, () => this.#lines.delete(name));
    }
    line.usedMs = Date.now();
    return line;
  }

  async #open(queue: string): Promise<void> {
    await openQueue(this.#reads, this.#layout, queue);
    await checkQueue(this.#reads, this.#layout, queue);
  }

  async #follow(line: Line, place: Place, onReady: (isReady: boolean) => void, onIdle: () => void): Promise<void> {
    const { queue, link, waiters } = line;
    const reader = new AnswerReader();
    let offset: number | undefined;
    await undefined;
    while (!this.#isClosed && (waiters.size > 0 || Date.now() - line.usedMs < IDLE_MS)) {
      try {
        if (!this.#opened.has(queue)) this.#opened.set(queue, this.#open(queue));
        await this.#opened.get(queue);
        offset ??= await edgeOf(link, place, "end");
        onReady(true);
        line.isReady = Promise.resolve(true);
        for (const act of line.onOpen?.values() ?? []) act();
        line.onOpen = undefined;
        const page = await fetchPage(link, { ...place, offset }, { waitMs: WAIT_MS, isUncommitted: true });
        offset = page.next;
        for (const answer of page.records.flatMap((record) => reader.take(record) ?? [])) {
          const waiter = waiters.get(nameOf(answer));
          if (waiter) waiter.isTaken = true;
          waiter?.hear(answer);
        }
      } catch (error) {
        onReady(false);
        this.#opened.delete(queue);
        offset = undefined;
        if (!this.#isClosed) this.#onProblem(error);
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
    onReady(false);
    onIdle();
    link.close();
  }
}
