// The agent loop that the peers are compared on, 200 runs of 10 turns at once, on one worker. The clock runs from the
// first submit until the gateway has seen every run complete. A first, unmeasured round warms the worker and the broker;
// the figure is the median of three more. Broker, worker, gateway and scripted model share this machine.
import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { openKafkaRuns } from "../../dist/packages/sdk/kafka/index.js";
import { buildTeam } from "../../dist/packages/sdk/team/index.js";
import { anyBroker, lacksKafka, newPrefix } from "../kafka/broker.mjs";
import { loopReply, loopRequest } from "./support/agent-loop.mjs";
import { startChatServer } from "./support/chat-server.mjs";
import { atLeast, median } from "./support/figures.mjs";
import { named, PARTITIONS, reach, SKIPPED, until } from "./support/kafka.mjs";

const TARGET = 400;
const parameters = { type: "object", properties: { page: { type: "number" }, reason: { type: "string" } } };
const FETCH_PAGE = {
  kind: "function",
  name: "fetch_page",
  description: "Fetches a page.",
  parameters,
  effect: "none",
  approval: false,
};

/** Returns `{ turnsPerSecond, workerMb, workerMsPerTurn }`. */
export async function measureKafkaThroughput({ scratch, runs = 200, turns = 10, rounds = 3 }) {
  let calls = 0;
  const model = await startChatServer((body) => {
    calls++;
    return loopReply(body);
  });
  const roles = { reader: { tools: ["fetch_page"], turns: turns + 1 } };
  const team = buildTeam(
    { ...model.team, name: "loop", lead: "reader", roles },
    { functionTools: { fetch_page: FETCH_PAGE } },
  );
  const broker = await anyBroker();
  const address = { brokers: broker.brokers, prefix: newPrefix(), data: join(scratch, "data") };
  const gateway = await openKafkaRuns({ ...address, env: process.env });
  const worker = fork(new URL("support/kafka-loop-worker.mjs", import.meta.url), [JSON.stringify(address)]);
  const usage = () => worker.send("usage") && once(worker, "message").then(([reply]) => reply);
  const start = (run) =>
    gateway.submit({
      type: "start",
      id: randomUUID(),
      run,
      request: loopRequest(turns),
      constraints: [],
      team,
      workspace: scratch,
    });
  try {
    await once(worker, "message");
    await until(async () => (await usage()).partitions === PARTITIONS, 100);
    const results = [];
    for (let round = 0; round <= rounds; round++) {
      const [ids, before, startMs] = [named(`round-${round}`, runs), await usage(), performance.now()];
      await Promise.all(ids.map(start));
      await until(() => calls >= (round + 1) * runs * (turns + 1));
      await reach(gateway, ids, "completed");
      const [elapsedMs, after] = [performance.now() - startMs, await usage()];
      const workerMs = (after.userCPUTime + after.systemCPUTime - before.userCPUTime - before.systemCPUTime) / 1000;
      if (round > 0) results.push({ elapsedMs, workerMs });
    }
    return {
      turnsPerSecond: (runs * turns * 1000) / median(results.map(({ elapsedMs }) => elapsedMs)),
      workerMsPerTurn: median(results.map(({ workerMs }) => workerMs)) / (runs * turns),
      workerMb: (await usage()).maxRSS / 1000,
    };
  } finally {
    worker.kill("SIGKILL");
    model.close();
    await gateway.close();
    await broker.close();
  }
}

export default async function ({ scratch }) {
  if (lacksKafka()) return SKIPPED;
  const { turnsPerSecond: value, workerMsPerTurn, workerMb } = await measureKafkaThroughput({ scratch });
  return [
    atLeast("Kafka: 200 runs at once on one worker", value, TARGET, "turns/s"),
    { measure: "Kafka: that worker's processor time", value: workerMsPerTurn, unit: "ms a turn" },
    { measure: "Kafka: that worker's peak memory", value: workerMb, unit: "MB" },
  ];
}
