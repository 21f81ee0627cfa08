import type { QueuedCall, QueueNews, Queues } from "../../../runtime/index.ts";
import { follow, keepTrying } from "../driver/following.ts";
import { edgeOf, Link, type Place } from "../driver/index.ts";
import { checkQueue, type Layout, openQueue } from "../layout.ts";
import { AnswerReader } from "./records.ts";

const IDLE_MS = 60_000;

interface Waiter {
  readonly hear: (news: QueueNews) => void;
  readonly sinceMs: number;
  isTaken: boolean;
}

/** One partition of one queue's answers. */
interface Answers {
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
  readonly #answers: Map<string, Answers> = new Map();
  readonly #opened: Map<string, Promise<void>> = new Map();
  readonly #closing = new AbortController();

  constructor(reads: Link, layout: Layout, onProblem: (error: unknown) => void) {
    this.#reads = reads;
    this.#layout = layout;
    this.#onProblem = onProblem;
  }

  /** Call it before a request is written. A queue that cannot be used holds up only its own calls. */
  prepare(queue: string, run: string): Promise<boolean> {
    return this.#answersFor(queue, run).isReady;
  }

  /** For a queue that `prepare` could not open. It is tried for as long as a call waits for it. */
  whenOpen(queue: string, run: string, act: () => void): void {
    const { onOpen } = this.#answersFor(queue, run);
    if (onOpen) onOpen.set(run, act);
    else act();
  }

  listen(call: QueuedCall, hear: (news: QueueNews) => void): () => void {
    const { waiters } = this.#answersFor(call.queue, call.run);
    const waiter = { hear, sinceMs: Date.now(), isTaken: false };
    waiters.set(nameOf(call), waiter);
    return () => {
      if (waiters.get(nameOf(call)) === waiter) waiters.delete(nameOf(call));
    };
  }

  load(): Map<string, QueueLoad> {
    const loads = new Map([...this.#opened.keys()].map((queue) => [queue, { depth: 0, oldestWaitMs: 0 }]));
    for (const { queue, waiters } of this.#answers.values())
      for (const { isTaken, sinceMs } of waiters.values()) {
        const { depth = 0, oldestWaitMs = 0 } = loads.get(queue) ?? {};
        if (!isTaken)
          loads.set(queue, { depth: depth + 1, oldestWaitMs: Math.max(oldestWaitMs, Date.now() - sinceMs) });
      }
    return loads;
  }

  close(): void {
    this.#closing.abort();
    for (const { link } of this.#answers.values()) link.close();
  }

  #answersFor(queue: string, run: string): Answers {
    const place = this.#layout.ofQueue("answers", queue, this.#layout.partitionOf(run));
    const name = `${place.topic} ${place.partition}`;
    let answers = this.#answers.get(name);
    if (!answers) {
      let onReady = (_: boolean): void => {};
      const isReady = new Promise<boolean>((resolve) => {
        onReady = resolve;
      });
      answers = {
        queue,
        link: new Link(this.#reads.settings),
        waiters: new Map(),
        isReady,
        onOpen: new Map(),
        usedMs: Date.now(),
      };
      this.#answers.set(name, answers);
      void this.#follow(answers, place, onReady).then(() => this.#answers.delete(name));
    }
    answers.usedMs = Date.now();
    return answers;
  }

  async #open(queue: string): Promise<void> {
    await openQueue(this.#reads, this.#layout, queue);
    await checkQueue(this.#reads, this.#layout, queue);
  }

  async #follow(answers: Answers, place: Place, onReady: (isReady: boolean) => void): Promise<void> {
    const { queue, link, waiters } = answers;
    const reader = new AnswerReader();
    const isIdle = (): boolean => waiters.size === 0 && Date.now() - answers.usedMs >= IDLE_MS;
    const read = async (): Promise<void> => {
      if (isIdle()) return;
      if (!this.#opened.has(queue)) this.#opened.set(queue, this.#open(queue));
      await this.#opened.get(queue);
      const offset = await edgeOf(link, place, "end");
      onReady(true);
      answers.isReady = Promise.resolve(true);
      for (const act of answers.onOpen?.values() ?? []) act();
      answers.onOpen = undefined;
      for await (const { records } of follow(link, { ...place, offset }, { isUncommitted: true })) {
        for (const answer of records.flatMap((record) => reader.take(record) ?? [])) {
          const waiter = waiters.get(nameOf(answer));
          if (waiter) waiter.isTaken = true;
          waiter?.hear(answer);
        }
        if (isIdle()) break;
      }
    };
    const onError = (error: unknown): void => {
      onReady(false);
      this.#opened.delete(queue);
      this.#onProblem(error);
    };
    await keepTrying(read, { signal: this.#closing.signal, onError });
    onReady(false);
    link.close();
  }
}
