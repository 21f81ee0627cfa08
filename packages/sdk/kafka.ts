import { resolve } from "node:path";
import { Runs } from "../hosting/runs.ts";
import { type KafkaAddress, readSettings } from "../kafka-client/index.ts";
import { KafkaStore, type KafkaStoreOptions } from "../log/kafka/kafka-store.ts";
import { KafkaKnowledgeLog } from "../log/kafka/knowledge-log.ts";
import { eraseProjectionFiles } from "../log/kafka/projection-file.ts";
import { type Knowledge, openKnowledge } from "./knowledge.ts";

export { startWorker, type Worker, type WorkerOptions } from "./worker.ts";

export type KafkaRunsOptions = KafkaAddress & KafkaStoreOptions;

/** Runs on Kafka, as a gateway sees them. It does none of their work. */
export class KafkaRuns extends Runs {
  readonly store: KafkaStore;
  readonly knowledge: Knowledge;

  constructor(options: KafkaRunsOptions) {
    const settings = readSettings(options);
    const store = new KafkaStore(settings, options);
    super(store);
    this.store = store;
    this.knowledge = openKnowledge({ data: options.data, log: new KafkaKnowledgeLog(settings, () => store.ready()) });
  }

  override close(): Promise<void> {
    return this.knowledge.close().finally(() => super.close());
  }
}

/** It resolves even while the brokers are away, and rejects for settings or topics that can never work. */
export async function openKafkaRuns(options: KafkaRunsOptions): Promise<KafkaRuns> {
  const runs = new KafkaRuns(options);
  await runs.store.firstContact().catch((error) => runs.close().then(() => Promise.reject(error)));
  return runs;
}

/** Makes this data folder's projections again from the topics. `inUse` are the files that live gateways have open. */
export async function rebuildFromKafka(options: KafkaRunsOptions): Promise<{ runs: number; inUse: string[] }> {
  const inUse = eraseProjectionFiles(options.data, readSettings(options).prefix);
  const runs = await openKafkaRuns(options);
  try {
    await runs.store.ready(Number.POSITIVE_INFINITY);
    await runs.knowledge.rebuild();
    return { runs: runs.store.projection.runCount, inUse };
  } finally {
    await runs.close();
  }
}

/** Worktrees, snapshots and changes lie where every worker and gateway finds them. No run's id begins with a dot. */
export const sharedData = (workspaces: string): string => resolve(workspaces, ".artel");
