import { messageOf } from "../../schemas/errors.ts";
import { distinctParts } from "./open-artel.ts";
import { optionsOf } from "./options.ts";
import type { Team } from "./program-team.ts";
import { inLibraryWords } from "./remedies.ts";

export interface WorkerOptions {
  /** The brokers, each as `HOST:PORT`. TLS and SASL come from the `ARTEL_KAFKA_*` variables. */
  readonly kafka: readonly string[];
  /** Names the topics. By default `artel`. */
  readonly prefix?: string;
  /** The teams whose functions and model objects it has. A queue's worker trusts no other definitions than these. */
  readonly teams?: readonly Team<string, unknown>[];
  /** Makes only the calls of this queue. */
  readonly queue?: string;
  /** A folder for what it can read from Kafka again. By default `ARTEL_DATA`, or else `.artel`. */
  readonly data?: string;
  /** The gateways' folder of workspaces. By default `workspaces`. */
  readonly workspaces?: string;
}

export interface Worker {
  /** Hands its work on, once its `once` calls have ended. */
  close(): Promise<void>;
}

/**
 * Does the work of runs on Kafka in this process. It waits for brokers that are away, and reports trouble as process warnings.
 *
 * @example
 * const worker = await startWorker({ kafka: ["broker:9092"], teams: [team], queue: "payments" });
 * process.once("SIGTERM", () => worker.close());
 */
export async function startWorker(options: WorkerOptions): Promise<Worker> {
  const { kafka, teams, data = process.env.ARTEL_DATA || ".artel", ...rest } = optionsOf("startWorker", options);
  const starting = (await import("./worker.ts")).startWorker({
    ...rest,
    data,
    brokers: kafka.join(","),
    teams: teams && distinctParts(teams),
    env: process.env,
    report(news) {
      if (news.type === "problem") process.emitWarning(messageOf(inLibraryWords(news.error)), "ArtelWarning");
    },
  });
  const { close } = await starting.catch((error) => Promise.reject(inLibraryWords(error)));
  return { close };
}
