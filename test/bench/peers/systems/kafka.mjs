// Artel on Kafka. As with Temporal, one process holds both the worker and the client that starts runs and waits for them.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openKafkaRuns, startWorker } from "../../../../dist/packages/sdk/kafka.js";
import { partsOf } from "../../../../dist/packages/sdk/team-parts.js";
import { loopTeam } from "../../support/agent-loop.mjs";

const PARTITIONS = 12;

export async function open({ data, model: { baseUrl }, ports: [port] }) {
  const address = { brokers: `127.0.0.1:${port}`, prefix: "peers", data: join(data, "artel"), env: process.env };
  const parts = partsOf(await loopTeam(baseUrl));
  const team = parts.recorded;
  const runs = await openKafkaRuns(address);
  const worker = await startWorker({
    ...address,
    teams: [parts],
    report: ({ error }) => error && console.error(error),
  });
  while (worker.load().partitions < PARTITIONS) await sleep(100);
  return async (run, request) => {
    await runs.submit({ type: "start", id: randomUUID(), run, request, constraints: [], team, workspace: data });
    for await (const event of runs.events(run, { follow: true }))
      if (event.type === "run.completed") return event.data.output;
  };
}
