import { once } from "node:events";
import type { AddressInfo } from "node:net";
import type { Logger } from "pino";
import type { WorkerNews } from "../../packages/hosting/held-partition.ts";
import { startWorker, type Worker } from "../../packages/sdk/kafka.ts";
import type { WorkerOptions } from "../../packages/sdk/worker.ts";
import { ArtelError } from "../../schemas/errors.ts";
import { createLogger } from "../gateway/logger.ts";
import { giveBackMemoryWhen } from "./idle-memory.ts";
import type { WorkerMetrics } from "./metrics.ts";

export interface WorkOptions extends Omit<WorkerOptions, "teams"> {
  /** A folder. */
  readonly teams?: string | undefined;
  readonly host: string;
  readonly port?: number | undefined;
  readonly stop: AbortSignal;
}

const SERVICE = "artel-worker";

function log(logger: Logger, news: WorkerNews): void {
  if (news.type === "problem") {
    const { error, partition, run } = news;
    // What Artel foresaw needs no stack trace.
    if (error instanceof ArtelError) logger.warn({ partition, run, code: error.code }, error.message);
    else logger.error({ partition, run, err: error }, "unexpected error");
  } else if (news.type === "took") {
    const { partition, liveRuns, elapsedMs } = news;
    logger.info({ partition, liveRuns, elapsedMs: Math.round(elapsedMs) }, "took a partition");
  } else if (news.type === "dead_letter")
    logger.warn({ partition: news.partition, reason: news.reason }, "dead letter");
  else if (news.type === "lost") logger.warn({ partition: news.partition }, "lost a partition");
  else logger.info({ partition: news.partition }, "released a partition");
}

async function readTeams(path: string, model: string | undefined): Promise<WorkerOptions["teams"]> {
  const folder = new (await import("../gateway/team-folder.ts")).TeamFolder(path, model);
  await folder.check();
  return folder.parts;
}

/** The life of a worker process: resolves once it has been told to stop, and has drained. */
export async function work(options: WorkOptions): Promise<void> {
  const { host, port, env, stop } = options;
  const logger = createLogger(SERVICE, env.ARTEL_LOG_LEVEL);
  let worker: Worker | undefined;
  let metrics: WorkerMetrics | undefined;
  if (port !== undefined) {
    const [{ WorkerMetrics }, { serveProbes }] = await Promise.all([import("./metrics.ts"), import("./probes.ts")]);
    metrics = new WorkerMetrics(() => worker);
    const isReady = (): boolean => worker?.isReady() ?? false;
    const server = await serveProbes({ host, port, registry: metrics.registry, isReady });
    logger.info({ host, port: (server.address() as AddressInfo).port }, "serving probes");
  }
  const report = (news: WorkerNews): void => {
    log(logger, news);
    metrics?.count(news);
  };
  const teams = options.teams === undefined ? undefined : await readTeams(options.teams, env.ARTEL_MODEL);
  const watchers = { observer: metrics, report, onWarning: (text: string): void => logger.warn(text) };
  try {
    worker = await startWorker({ ...options, teams, ...watchers, service: SERVICE, signal: stop });
  } catch (error) {
    if (stop.aborted) return;
    throw error;
  }
  logger.info(
    { brokers: options.brokers, prefix: options.prefix, queue: options.queue, maxRuns: options.maxRuns },
    "started",
  );
  giveBackMemoryWhen(() => worker.load().workingRuns === 0);
  if (!stop.aborted) await once(stop, "abort");
  logger.info(worker.load(), "draining");
  await worker.close();
  logger.info("stopped");
}
