import { InvalidArgumentError } from "commander";
import { type Command, type GlobalOptions, notBlank, stopSignal, wholeNumber, withoutServer } from "../action.ts";
import { type KafkaOptions, onKafka } from "../kafka-options.ts";

interface WorkerOptions extends GlobalOptions, KafkaOptions {
  readonly workspaces: string;
  readonly teams?: string;
  readonly queue?: string;
  readonly maxRuns: number;
  readonly drainSeconds: number;
  readonly eraseSeconds: number;
  readonly host: string;
  readonly port?: number;
}

const DEFAULT_MAX_RUNS = 500;
const DEFAULT_DRAIN_SECONDS = 300;
const MAX_DRAIN_SECONDS = 24 * 60 * 60;
const DEFAULT_ERASE_SECONDS = 30 * 24 * 60 * 60;

function queueName(text: string): string {
  if (/^[A-Za-z0-9][\w-]{0,39}$/.test(text)) return text;
  throw new InvalidArgumentError("Use up to 40 ASCII letters, digits, '_' or '-'.");
}

export function registerWorker(program: Command): void {
  onKafka(withoutServer(program.command("worker")))
    .description("do the work of runs on Kafka")
    .option("--workspaces <dir>", "the gateways' folder of workspaces; a run sees only its own", notBlank, "workspaces")
    .option("--teams <dir>", "the folder of teams, for their functions; a queue's worker trusts no other", notBlank)
    .option("--queue <name>", "make only the calls of this queue", queueName)
    .option(
      "--max-runs <n>",
      "how many runs, or calls of its queue, it works on at once",
      wholeNumber(1),
      DEFAULT_MAX_RUNS,
    )
    .option(
      "--drain-seconds <n>",
      "how long a handover waits for `once` calls",
      wholeNumber(0, MAX_DRAIN_SECONDS),
      DEFAULT_DRAIN_SECONDS,
    )
    .option(
      "--erase-seconds <n>",
      "how long a deleted run may stay in the topics",
      wholeNumber(1),
      DEFAULT_ERASE_SECONDS,
    )
    .option("--port <n>", "serve probes and Prometheus metrics on this port", wholeNumber(0, 65_535))
    .option("--host <host>", "the address for --port", notBlank, "127.0.0.1")
    .does(async ({ kafka: brokers, drainSeconds, eraseSeconds, ...options }: WorkerOptions) => {
      const stop = stopSignal();
      const { work } = await import("../../worker/work.ts");
      const limits = { drainLimitMs: drainSeconds * 1000, eraseLimitMs: eraseSeconds * 1000 };
      await work({ ...options, brokers, ...limits, env: process.env, stop });
    });
}
