import { resolve } from "node:path";
import type { OpenStore } from "./serve.ts";

/** The embedded log. This process does the runs' work too. */
export const embeddedStore: OpenStore = async ({ data, env, service, workspaces }, logger) => {
  const { openEmbedded } = await import("../../packages/sdk/embedded-runs.ts");
  const runs = await openEmbedded({
    data,
    env,
    service,
    serving: true,
    hidden: [resolve(workspaces)],
    onError: (err, run) => logger.error({ err, run }, "a run was let go"),
    onWarning: (text) => logger.warn(text),
  });
  const { library, telemetry } = await runs.wiring;
  return { runs, library, telemetry, close: () => runs.close() };
};

/** Kafka. Workers do the runs' work. */
export const kafkaStore =
  (brokers: string, prefix: string): OpenStore =>
  async ({ data, env, service, workspaces }, logger) => {
    const [{ openKafkaRuns, sharedData }, { startTelemetry }] = await Promise.all([
      import("../../packages/sdk/kafka/index.ts"),
      import("../../packages/telemetry/index.ts"),
    ]);
    const onProblem = (err: unknown): void => logger.warn({ err }, "trouble with Kafka");
    const runs = await openKafkaRuns({ brokers, prefix, data, env, onProblem });
    const telemetry = await startTelemetry({ mode: "own", env, service, onWarning: (text) => logger.warn(text) });
    return {
      runs,
      telemetry,
      library: runs.library,
      worktrees: sharedData(workspaces),
      ready: (limitMs) => runs.ready(limitMs),
      close: async () => void (await Promise.all([runs.close(), telemetry?.shutdown()])),
    };
  };
