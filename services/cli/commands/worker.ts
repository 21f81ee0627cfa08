import { type Command, Option } from "commander";
import { ArtelError } from "../../../schemas/errors.ts";
import { action, type GlobalOptions, notBlank, stopSignal, wholeNumber } from "../action.ts";
import { note, print, printJson } from "../output.ts";

export interface KafkaOptions {
  readonly kafka: string;
  readonly prefix: string;
}

interface WorkerOptions extends GlobalOptions, KafkaOptions {
  readonly workspaces: string;
  readonly maxRuns: number;
  readonly drainSeconds: number;
  readonly host: string;
  readonly port?: number;
}

const DEFAULT_MAX_RUNS = 500;
const DEFAULT_DRAIN_SECONDS = 300;
const MAX_DRAIN_SECONDS = 24 * 60 * 60;

/** Adds `--kafka` and `--prefix`. TLS and SASL are set by the ARTEL_KAFKA_* variables. */
export const onKafka = (command: Command, { isOptional = false } = {}): Command =>
  command
    .addOption(
      new Option("--kafka <brokers>", "HOST:PORT of a broker, or several with commas")
        .argParser(notBlank)
        .makeOptionMandatory(!isOptional),
    )
    .option("--prefix <name>", "names the topics", notBlank, "artel");

export function registerWorker(program: Command): void {
  onKafka(program.command("worker"))
    .description("do the work of runs on Kafka")
    .option("--workspaces <dir>", "the gateways' folder of workspaces; a run sees only its own", notBlank, "workspaces")
    .option("--max-runs <n>", "how many runs it works on at once", wholeNumber(1), DEFAULT_MAX_RUNS)
    .option(
      "--drain-seconds <n>",
      "how long a handover waits for `once` calls",
      wholeNumber(0, MAX_DRAIN_SECONDS),
      DEFAULT_DRAIN_SECONDS,
    )
    .option("--port <n>", "serve probes and Prometheus metrics on this port", wholeNumber(0, 65_535))
    .option("--host <host>", "the address for --port", notBlank, "127.0.0.1")
    .action(
      action(async ({ kafka: brokers, drainSeconds, ...options }: WorkerOptions) => {
        const stop = stopSignal();
        const { work } = await import("../../worker/work.ts");
        await work({ ...options, brokers, drainLimitMs: drainSeconds * 1000, env: process.env, stop });
      }),
    );

  onKafka(program.command("rebuild"), { isOptional: true })
    .description("make every projection in the data folder again from the log")
    .action(
      action(async ({ kafka, prefix, data, server, json }: GlobalOptions & Partial<KafkaOptions>) => {
        if (server)
          throw new ArtelError(
            "invalid_request",
            "`rebuild` works on a data folder.",
            "Run it there, without --server.",
          );
        const runs = kafka ? await rebuildKafka(data, kafka, prefix as string) : await rebuildEmbedded(data);
        if (json) printJson({ runs });
        else print(`Rebuilt agents.db and the list of ${runs} ${runs === 1 ? "run" : "runs"}.`);
      }),
    );
}

async function rebuildKafka(data: string, brokers: string, prefix: string): Promise<number> {
  const { rebuildFromKafka } = await import("../../../packages/sdk/kafka/index.ts");
  const { runs, inUse } = await rebuildFromKafka({ data, brokers, prefix, env: process.env });
  for (const path of inUse)
    note(`warning: A live gateway holds ${path}. Stop it and rebuild again to replace that one.`);
  return runs;
}

async function rebuildEmbedded(data: string): Promise<number> {
  const { openEmbedded } = await import("../../../packages/sdk/embedded-runs.ts");
  const runs = await openEmbedded({ data });
  try {
    await (await runs.wiring).library.rebuild();
    return await runs.rebuild();
  } finally {
    await runs.close();
  }
}
