import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  isPassing,
  type KafkaAddress,
  KafkaLibraryLog,
  type Layout,
  Link,
  Membership,
  openLayout,
  readSettings,
  SignalSender,
} from "../../log/kafka/index.ts";
import { makeDataFolder } from "../../sqlite/index.ts";
import { openLibrary } from "../library/index.ts";
import { type Wiring, type WiringOptions, wire } from "../wiring.ts";
import { Admission } from "./admission.ts";
import { Tenure, type TenureContext, type WorkerNews } from "./tenure.ts";

export interface WorkerOptions extends KafkaAddress, Omit<WiringOptions, "env" | "library" | "sharedAcrossProcesses"> {
  /** How many runs it works on at once. The others are recorded, and wait their turn. */
  readonly maxRuns?: number | undefined;
  /** How long a partition that is being handed on waits for its `once` calls. */
  readonly drainLimitMs?: number | undefined;
  readonly report?: ((news: WorkerNews) => void) | undefined;
  /** Gives up waiting for brokers that are away at the start. */
  readonly signal?: AbortSignal | undefined;
}

const DEFAULT_MAX_RUNS = 500;
const DEFAULT_DRAIN_LIMIT_MS = 5 * 60_000;
const CONNECT_RETRY_MS = 1000;

/** Does the work of the runs in the partitions that the consumer group gives it. */
export class Worker {
  readonly #context: TenureContext;
  readonly #signals: SignalSender;
  readonly #tenures: Map<number, Tenure> = new Map();
  #assigned: readonly number[] = [];
  #closing: Promise<void> | undefined;

  constructor(options: WorkerOptions, reads: Link, layout: Layout, wiring: Wiring, signals: SignalSender) {
    const { maxRuns = DEFAULT_MAX_RUNS, drainLimitMs = DEFAULT_DRAIN_LIMIT_MS, report = () => {} } = options;
    const membership = new Membership(reads.settings, layout, {
      held: () => [...this.#tenures].flatMap(([partition, { isLost }]) => (isLost ? [] : partition)),
      progress: () => this.#progress(),
      onAssigned: (partitions) => this.#assign(partitions),
      onLost: () => {
        this.#assigned = [];
        for (const tenure of this.#tenures.values()) tenure.abandon();
      },
      onProblem: (error) => report({ type: "problem", error }),
    });
    this.#signals = signals;
    this.#context = { reads, layout, membership, wiring, admission: new Admission(maxRuns), drainLimitMs, report };
  }

  /** Whether it is in the group, and is not stopping. */
  get isReady(): boolean {
    return this.#context.membership.isMember && !this.#closing;
  }

  get load(): { readonly partitions: number; readonly workingRuns: number; readonly queuedRuns: number } {
    const { working, queued } = this.#context.admission;
    return { partitions: this.#progress().size, workingRuns: working, queuedRuns: queued };
  }

  /** Starts nothing new, lets the `once` calls in flight finish, and hands each partition on as it becomes free. */
  close(): Promise<void> {
    this.#closing ??= this.#shutDown();
    return this.#closing;
  }

  async #shutDown(): Promise<void> {
    const { membership, wiring, reads } = this.#context;
    this.#assign([]);
    membership.markLeaving();
    await Promise.all([...this.#tenures.values()].map(({ done }) => done));
    await membership.close();
    this.#signals.close();
    await wiring.close();
    reads.close();
  }

  #assign(partitions: readonly number[]): void {
    this.#assigned = this.#closing ? [] : partitions;
    for (const [partition, tenure] of this.#tenures) if (!this.#assigned.includes(partition)) tenure.drain();
    for (const partition of this.#assigned) if (!this.#tenures.has(partition)) this.#begin(partition);
  }

  #begin(partition: number): void {
    const tenure = new Tenure(partition, this.#context);
    this.#tenures.set(partition, tenure);
    void tenure.done.then(() => {
      this.#tenures.delete(partition);
      // The group may have given it back while it was ending.
      if (this.#assigned.includes(partition)) this.#begin(partition);
      else if (!tenure.isLost) this.#context.membership.rejoin();
    });
  }

  #progress(): Map<number, number> {
    const progress = new Map<number, number>();
    for (const [partition, { nextCommand }] of this.#tenures)
      if (nextCommand !== undefined) progress.set(partition, nextCommand);
    return progress;
  }
}

/** Waits for brokers that are away, and rejects for settings or topics that can never work. */
export async function startWorker(options: WorkerOptions): Promise<Worker> {
  const settings = readSettings(options);
  const data = resolve(options.data);
  makeDataFolder(data);
  const reads = new Link(settings);
  try {
    const layout = await connect(reads, options);
    const signals = new SignalSender(settings, layout);
    const library = openLibrary({ data, log: new KafkaLibraryLog(settings, async () => layout) });
    // Each run has a workspace of its own, and a frozen worker's lock on it would hold the next owner up.
    const wiringOptions = { ...options, data, library, sharedAcrossProcesses: false };
    const wiring = await wire(wiringOptions, { signalled: (signal) => signals.send(signal) });
    return new Worker(options, reads, layout, wiring, signals);
  } catch (error) {
    reads.close();
    throw error;
  }
}

async function connect(link: Link, { report, signal }: WorkerOptions): Promise<Layout> {
  for (;;) {
    try {
      return await openLayout(link);
    } catch (error) {
      if (!isPassing(error)) throw error;
      report?.({ type: "problem", error });
      await sleep(CONNECT_RETRY_MS, undefined, { signal });
    }
  }
}
