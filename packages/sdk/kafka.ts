import { rmSync } from "node:fs";
import { join } from "node:path";
import { ArtelError } from "../../schemas/errors.ts";
import type { OwnTeams } from "../hosting/intake.ts";
import { Runs } from "../hosting/runs.ts";
import { type KafkaAddress, readSettings } from "../log/kafka/driver/index.ts";
import { KafkaStore, type KafkaStoreOptions } from "../log/kafka/kafka-store.ts";
import { KafkaKnowledgeLog } from "../log/kafka/knowledge-log.ts";
import { replaceProjectionFiles } from "../log/kafka/projection-file.ts";
import { makeDataFolder, tryLock } from "../log/sqlite/driver/index.ts";
import { CompanyTopics } from "./company-topics.ts";
import { type Knowledge, openKnowledge } from "./knowledge.ts";

export { sharedData, startWorker, type Worker, type WorkerOptions } from "./worker.ts";

export type KafkaRunsOptions = KafkaAddress &
  KafkaStoreOptions & {
    /** Where the copy of the log lies, if not in the data folder. */
    readonly projections?: string;
    readonly program?: OwnTeams;
  };

/** Runs on Kafka, as a gateway sees them. It does none of their work. */
export class KafkaRuns extends Runs {
  readonly store: KafkaStore;
  readonly knowledge: Knowledge;
  readonly topics: CompanyTopics;

  constructor(options: KafkaRunsOptions) {
    const settings = readSettings(options);
    const store = new KafkaStore(settings, { ...options, data: options.projections ?? options.data });
    const knowledge = openKnowledge({ data: options.data, log: new KafkaKnowledgeLog(settings, () => store.ready()) });
    super(store, { teams: options.program, replies: knowledge });
    this.store = store;
    this.topics = new CompanyTopics(settings, () => store.ready());
    this.knowledge = knowledge;
  }

  override close(): Promise<void> {
    this.topics.close();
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
  const { data } = options;
  const { prefix } = readSettings(options);
  // The old projection stays until the new one is whole: with the brokers away, it is all that a gateway can show.
  const spare = join(data, "kafka", prefix, "rebuilding");
  makeDataFolder(data);
  const lock = tryLock(`${spare}.lock`);
  if (!lock) throw new ArtelError("run_busy", `Another process is rebuilding ${data}.`, "Wait until it has ended.");
  const clear = (): void => rmSync(spare, { recursive: true, force: true });
  try {
    clear();
    const runs = await openKafkaRuns({ ...options, projections: spare });
    const count = await runs.store
      .ready(Number.POSITIVE_INFINITY)
      .then(() => runs.knowledge.rebuild())
      .then(() => runs.store.projection.runCount)
      .finally(() => runs.close());
    return { runs: count, inUse: replaceProjectionFiles(data, prefix, runs.store.path) };
  } finally {
    clear();
    lock.release();
  }
}
