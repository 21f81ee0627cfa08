import { resolve } from "node:path";
import { eraseProjectionFiles, readSettings } from "../../log/kafka/index.ts";
import { KafkaRuns, type KafkaRunsOptions } from "./kafka-runs.ts";

export type { KafkaRuns, KafkaRunsOptions };

export const openKafkaRuns = (options: KafkaRunsOptions): Promise<KafkaRuns> => KafkaRuns.open(options);

/** Makes this data folder's projections again from the topics. `inUse` are the files that live gateways hold. */
export async function rebuildFromKafka(options: KafkaRunsOptions): Promise<{ runs: number; inUse: string[] }> {
  const inUse = eraseProjectionFiles(options.data, readSettings(options).prefix);
  const runs = await KafkaRuns.open(options);
  try {
    await runs.ready(Number.POSITIVE_INFINITY);
    await runs.library.rebuild();
    return { runs: runs.count, inUse };
  } finally {
    await runs.close();
  }
}

export type { WorkerNews } from "./tenure.ts";
export { startWorker, type Worker, type WorkerOptions } from "./worker.ts";

/** Worktrees, snapshots and changes lie where every worker and gateway finds them. No run's id begins with a dot. */
export const sharedData = (workspaces: string): string => resolve(workspaces, ".artel");
