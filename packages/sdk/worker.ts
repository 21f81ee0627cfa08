import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Admission } from "../hosting/admission.ts";
import { WorkerHost } from "../hosting/worker-host.ts";
import { isPassing, type KafkaAddress, Link, readSettings } from "../kafka-client/index.ts";
import { KafkaKnowledgeLog } from "../log/kafka/knowledge-log.ts";
import { type Layout, openLayout } from "../log/kafka/layout.ts";
import type { OwnerContext, WorkerNews } from "../log/kafka/partition-owner.ts";
import { SignalSender } from "../log/kafka/signals.ts";
import { WorkerPartitions } from "../log/kafka/worker-partitions.ts";
import { makeDataFolder } from "../sqlite/index.ts";
import { openKnowledge } from "./knowledge.ts";
import { type WiringOptions, wire } from "./wiring.ts";

export interface WorkerOptions
  extends KafkaAddress,
    Omit<WiringOptions, "env" | "knowledge" | "sharedAcrossProcesses"> {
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
export interface Worker {
  /** Whether it is in the group, and is not stopping. */
  isReady(): boolean;
  load(): { readonly partitions: number; readonly workingRuns: number; readonly queuedRuns: number };
  /** Hands each partition on as soon as it has no `once` call in flight. */
  close(): Promise<void>;
}

/** Waits for brokers that are away, and rejects for settings or topics that can never work. */
export async function startWorker(options: WorkerOptions): Promise<Worker> {
  const { maxRuns = DEFAULT_MAX_RUNS, drainLimitMs = DEFAULT_DRAIN_LIMIT_MS, report = () => {} } = options;
  const settings = readSettings(options);
  const data = resolve(options.data);
  makeDataFolder(data);
  const reads = new Link(settings);
  try {
    const layout = await connect(reads, options);
    const signals = new SignalSender(settings, layout);
    const knowledge = openKnowledge({ data, log: new KafkaKnowledgeLog(settings, async () => layout) });
    // Each run has a workspace of its own, and a frozen worker's lock on it would hold the next owner up.
    const wiringOptions = { ...options, data, knowledge, sharedAcrossProcesses: false };
    const adapters = await wire(wiringOptions, { signalled: (signal) => signals.send(signal) });
    const admission = new Admission(maxRuns);
    const host: OwnerContext["host"] = (given) => new WorkerHost({ ...given, adapters, admission });
    const partitions = new WorkerPartitions({ reads, layout, host, drainLimitMs, report });
    return {
      isReady: () => partitions.isReady,
      load: () => ({ partitions: partitions.count, workingRuns: admission.working, queuedRuns: admission.queued }),
      async close() {
        await partitions.close();
        signals.close();
        await adapters.close();
        reads.close();
      },
    };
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
