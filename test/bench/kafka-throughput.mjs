// 200 runs at once on one worker, each of 10 turns: a model call, and a tool call that returns 1 KB. The clock runs from
// the first submit until the gateway has seen every run complete. A first, unmeasured round warms the worker and the
// broker; the figure is the median of three more. Broker, worker, gateway and scripted model share this machine.
import { median, named, readPage, say, until, untilBalanced, withKafka } from "./support/kafka.mjs";

const TARGET = 400;

/** For a comparison with other systems: `{ turnsPerSecond, workerMb }`. */
export function measureKafkaThroughput({ scratch, runs = 200, turns = 10, rounds = 3 }) {
  return withKafka(scratch, async (newCluster) => {
    let calls = 0;
    const cluster = await newCluster(({ turn }) => {
      calls++;
      return turn < turns ? readPage : say("Done.");
    });
    const worker = cluster.worker();
    await untilBalanced([worker]);
    const rates = [];
    for (let round = 0; round <= rounds; round++) {
      const ids = named(`round-${round}`, runs);
      const startMs = performance.now();
      await cluster.start(ids);
      await until(() => calls >= (round + 1) * runs * (turns + 1));
      await cluster.reach(ids, "completed");
      rates.push((runs * turns * 1000) / (performance.now() - startMs));
    }
    const workerMb = (await worker.metrics()).process_resident_memory_bytes / 1e6;
    return { turnsPerSecond: median(rates.slice(1)), workerMb };
  });
}

export default async function ({ scratch }) {
  const result = await measureKafkaThroughput({ scratch });
  if (Array.isArray(result)) return result;
  const { turnsPerSecond: value, workerMb } = result;
  return [
    {
      measure: "Kafka: 200 runs at once on one worker",
      value,
      unit: "turns/s",
      target: `at least ${TARGET}`,
      met: value >= TARGET,
    },
    { measure: "Kafka: that worker's memory", value: workerMb, unit: "MB" },
  ];
}
