import type { QueuedCall, QueueNews } from "../../runtime/index.ts";
import type { BeginShift, Shift, WorkerNews } from "../held-partition.ts";
import { type QueueListener, QueueWorker } from "./queue-worker.ts";
import type { QueueContext } from "./taken-call.ts";

/** One partition of a queue, as its store gives it to a worker. */
export interface QueueFeed {
  /** Where the next worker must start. */
  readonly progress: number | undefined;
  /** Tells its listener of the runs that have calls, until it rejects. */
  follow(): Promise<void>;
  send(call: QueuedCall, news: QueueNews): void;
  close(): void;
}

export interface QueueShiftParts extends Omit<QueueContext, "send"> {
  readonly open: (partition: number, listener: QueueListener) => QueueFeed;
  /** Removes what this worker has kept for the partition's runs. */
  readonly dropFolders: (partition: number) => Promise<void>;
  readonly drainLimitMs: number;
  readonly report: (news: WorkerNews) => void;
}

export interface QueueShift extends Shift {
  readonly worker: QueueWorker;
}

/** It needs no fence: only the run's owner writes, and it grants each claim once. */
export const queueShifts =
  ({ open, dropFolders, drainLimitMs, report, ...context }: QueueShiftParts): BeginShift<QueueShift> =>
  async ({ partition, fail }) => {
    report({ type: "took", partition, liveRuns: 0, elapsedMs: 0 });
    const worker: QueueWorker = new QueueWorker({ ...context, send: (call, news) => feed.send(call, news) });
    const feed = open(partition, worker);
    feed.follow().catch(fail);
    return {
      worker,
      get progress() {
        return feed.progress;
      },
      drain: () => worker.drain(drainLimitMs),
      async stop() {
        feed.close();
        await worker.stop();
        await dropFolders(partition).catch((error) => report({ type: "problem", error, partition }));
      },
    };
  };
