import { resolve } from "node:path";
import type { OpenLog } from "./serve.ts";

/** The embedded log. This process does the runs' work too. */
export const embeddedStore: OpenLog = async ({ data, env, service, workspaces }, logger, teams, observer) => {
  const { programOf } = await import("../../packages/sdk/team-parts.ts");
  const { openEmbedded } = await import("../../packages/sdk/embedded.ts");
  const { noteServedWorkspaces } = await import("../../packages/sdk/leftovers.ts");
  const runs = openEmbedded({
    data,
    env,
    service,
    serving: true,
    observer,
    program: programOf(() => teams.parts),
    hidden: [resolve(workspaces)],
    onError: (err, run) => logger.error({ err, run }, "a run was let go"),
    onWarning: (text) => logger.warn(text),
  });
  const { knowledge, telemetry } = await runs.host.adapters;
  noteServedWorkspaces(data, resolve(workspaces));
  return { runs, knowledge, telemetry, chores: { env, store: runs.store }, close: () => runs.close() };
};

/** Kafka. Workers do the runs' work. */
export const kafkaStore =
  (brokers: string, prefix: string): OpenLog =>
  async ({ data, env, service, workspaces }, logger, teams) => {
    const [{ openKafkaRuns, sharedData }, { startTelemetry }] = await Promise.all([
      import("../../packages/sdk/kafka.ts"),
      import("../../packages/telemetry/index.ts"),
    ]);
    const { programOf } = await import("../../packages/sdk/team-parts.ts");
    const onProblem = (err: unknown): void => logger.warn({ err }, "trouble with Kafka");
    const runs = await openKafkaRuns({ brokers, prefix, data, env, onProblem, program: programOf(() => teams.parts) });
    const telemetry = await startTelemetry({ mode: "own", env, service, onWarning: (text) => logger.warn(text) });
    return {
      runs,
      telemetry,
      knowledge: runs.knowledge,
      chores: { env, store: runs.store, topics: runs.topics },
      worktrees: sharedData(workspaces),
      ready: (limitMs) => runs.store.ready(limitMs),
      async close() {
        await Promise.all([runs.close(), telemetry?.shutdown()]);
      },
    };
  };
