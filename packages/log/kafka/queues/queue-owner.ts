import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Holding } from "../holding.ts";
import type { WorkerNews } from "../partition-owner.ts";
import type { Holder } from "../worker-partitions.ts";
import { QueuePartition, type QueueParts } from "./queue-partition.ts";

const RETRY_MS = 1000;

export interface QueueOwnerContext extends QueueParts {
  readonly report: (news: WorkerNews) => void;
}

/** A partition of a queue, from its assignment to its release. After any failure it takes the partition afresh. */
export class QueueOwner extends Holding implements Holder {
  readonly done: Promise<void>;
  #taken: QueuePartition | undefined;

  constructor(partition: number, context: QueueOwnerContext) {
    super();
    this.done = this.#work(partition, context);
  }

  get progress(): number | undefined {
    return this.#taken?.progress;
  }

  get openCalls(): number {
    return this.#taken?.openCalls ?? 0;
  }

  async #work(partition: number, context: QueueOwnerContext): Promise<void> {
    const signal = this.ending;
    const ended = once(signal, "abort");
    context.report({ type: "took", partition, liveRuns: 0, elapsedMs: 0 });
    while (!signal.aborted) {
      const taken = new QueuePartition(partition, context);
      this.#taken = taken;
      const drained = async (): Promise<void> =>
        taken.drain(AbortSignal.any([this.lost, AbortSignal.timeout(context.drainLimitMs)]));
      await Promise.race([taken.failure, ended.then(drained)]).catch((error) =>
        context.report({ type: "problem", error, partition }),
      );
      await taken.close();
      await context.kept
        .dropPartition(partition)
        .catch((error) => context.report({ type: "problem", error, partition }));
      await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
    }
    context.report({ type: this.isLost ? "lost" : "released", partition });
  }
}
