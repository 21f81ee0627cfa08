import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { ShareContext, WorkerHost } from "../../hosting/worker-host.ts";
import type { Link, Membership } from "./driver/index.ts";
import { Holding } from "./holding.ts";
import type { Layout } from "./layout.ts";
import { PartitionLog, type PartitionOptions } from "./partition-log.ts";

/** What a worker has to tell, for logs and metrics. */
export type WorkerNews =
  | { readonly type: "took"; readonly partition: number; readonly liveRuns: number; readonly elapsedMs: number }
  | { readonly type: "released" | "lost"; readonly partition: number }
  | { readonly type: "dead_letter"; readonly partition: number; readonly reason: string }
  | { readonly type: "problem"; readonly error: unknown; readonly partition?: number; readonly run?: string };

export interface OwnerContext {
  readonly reads: Link;
  readonly layout: Layout;
  readonly membership: Membership;
  readonly queues: PartitionOptions["queues"];
  /** Starts the work on a partition that has been taken. */
  readonly host: (given: Omit<ShareContext, "adapters" | "admission">) => WorkerHost;
  readonly drainLimitMs: number;
  readonly eraseLimitMs: number;
  readonly report: (news: WorkerNews) => void;
}

const RETRY_MS = 1000;
/** The live runs of every partition come first. A command that needs the whole index does not wait for this. */
const WARM_UP_DELAY_MS = 15_000;

const whenAborted = (signal: AbortSignal): Promise<unknown> =>
  signal.aborted ? Promise.resolve() : once(signal, "abort");

/** One partition on this worker, from its assignment to its release. After any failure it takes the partition afresh. */
export class PartitionOwner extends Holding {
  readonly done: Promise<void>;
  readonly #partition: number;
  readonly #context: OwnerContext;
  #log: PartitionLog | undefined;

  constructor(partition: number, context: OwnerContext) {
    super();
    this.#partition = partition;
    this.#context = context;
    this.done = this.#work();
  }

  /** The offset of the oldest command that is not settled, while it works. */
  get progress(): number | undefined {
    return this.#log?.nextCommand;
  }

  async #work(): Promise<void> {
    const partition = this.#partition;
    const signal = this.ending;
    const ended = whenAborted(signal);
    while (!signal.aborted) {
      try {
        await this.#own(ended);
      } catch (error) {
        if (!this.isLost) this.#context.report({ type: "problem", error, partition });
        await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
      }
    }
    this.#context.report({ type: this.isLost ? "lost" : "released", partition });
  }

  async #own(ended: Promise<unknown>): Promise<void> {
    const { reads, layout, membership, queues, report } = this.#context;
    const partition = this.#partition;
    const isStillMine = (): Promise<boolean> => Promise.race([membership.confirm(), ended]).then(() => !this.isEnding);
    if (!(await isStillMine())) return;
    const startedMs = performance.now();
    const failure = new AbortController();
    const onFailure = (error: unknown): void => failure.abort(error);
    const onDeadLetter = (reason: string): void => report({ type: "dead_letter", partition, reason });
    const log = await PartitionLog.open({ reads, layout, partition, queues, onFailure, onDeadLetter });
    try {
      // This process may have been frozen since it last asked.
      if (!(await isStillMine())) return;
      report({ type: "took", partition, liveRuns: log.liveRuns.length, elapsedMs: performance.now() - startedMs });
      this.#log = log;
      await this.#host(log, failure, ended);
    } finally {
      this.#log = undefined;
      log.close();
    }
  }

  async #host(log: PartitionLog, failure: AbortController, ended: Promise<unknown>): Promise<void> {
    const { drainLimitMs, eraseLimitMs, report } = this.#context;
    const onLogFailure = (error: unknown): void => failure.abort(error);
    const onRunFailure = (error: unknown, run: string): void =>
      report({ type: "problem", error, partition: this.#partition, run });
    const host = this.#context.host({ share: log, onLogFailure, onRunFailure });
    const warmUp = setTimeout(() => log.warmUp().catch(onLogFailure), WARM_UP_DELAY_MS);
    const sweeping = new AbortController();
    void log.sweep.keepUp(eraseLimitMs, sweeping.signal, (error) =>
      report({ type: "problem", error, partition: this.#partition }),
    );
    const cutOff = (): void => {
      void host.stop();
      log.close();
    };
    const triggers = [failure.signal, this.lost];
    for (const trigger of triggers) trigger.addEventListener("abort", cutOff);
    await Promise.race([ended, whenAborted(failure.signal)]);
    clearTimeout(warmUp);
    sweeping.abort();
    await (triggers.some(({ aborted }) => aborted) ? host.stop() : host.drain(drainLimitMs));
    await log.flushed();
    for (const trigger of triggers) trigger.removeEventListener("abort", cutOff);
    failure.signal.throwIfAborted();
  }
}
