// A turn is a model call that answers at once, and a read_file of 1 KB. One cluster's role is on a queue, and another's
// on the run's own worker. They take turns at runs of 50 turns; the figures are medians of seven, after two to warm up.
// Bytes are the keys and values of all topics but `signals`, for one run of 50 turns and one of 500.
import kafkajs from "kafkajs";
import { atMost, median } from "./support/figures.mjs";
import { reach, readPage, say, until, untilBalanced, withKafka } from "./support/kafka.mjs";

const TURNS = 50;
const WARM_UPS = 2;
const ROUNDS = 7;

async function prepare(newCluster, queue) {
  const calledMs = new Map();
  const script = ({ run, turn }) => {
    const isLast = turn === Number(run.split("-")[0]);
    if (turn === 0 || isLast) calledMs.set(run, [...(calledMs.get(run) ?? []), performance.now()]);
    return isLast ? say("Done.") : readPage;
  };
  const cluster = await newCluster(script, { queue, contextTokens: 10_000_000, tools: ["read_file"] });
  await untilBalanced([cluster.worker()]);
  if (queue) await untilBalanced([cluster.worker("--queue", queue)]);
  async function msPerTurn(turns, round) {
    const run = `${turns}-${round}`;
    await cluster.start([run]);
    await until(() => calledMs.get(run)?.length === 2, 50);
    await reach(cluster.runs, [run], "completed");
    const [first, last] = calledMs.get(run);
    return (last - first) / turns;
  }
  return { ...cluster, msPerTurn };
}

async function bytesOf({ brokers, prefix }) {
  const kafka = new kafkajs.Kafka({ brokers: [brokers], logLevel: kafkajs.logLevel.NOTHING });
  const admin = kafka.admin();
  const consumer = kafka.consumer({ groupId: `count-${Date.now()}`, maxWaitTimeInMs: 100 });
  const topics = (await admin.listTopics()).filter(
    (topic) => topic.startsWith(`${prefix}.`) && !topic.endsWith(".signals"),
  );
  let bytes = 0;
  let heardMs = Number.POSITIVE_INFINITY;
  await consumer.subscribe({ topics, fromBeginning: true });
  await consumer.run({
    async eachMessage({ message: { key, value } }) {
      bytes = bytes + (key?.length ?? 0) + (value?.length ?? 0);
      heardMs = Date.now();
    },
  });
  await until(() => Date.now() - heardMs > 2000);
  await Promise.all([admin.disconnect(), consumer.disconnect()]);
  return bytes;
}

export default ({ scratch }) =>
  withKafka(scratch, async (newCluster) => {
    const own = await prepare(newCluster);
    const queued = await prepare(newCluster, "reading");
    const times = [[], []];
    for (let round = 0; round < WARM_UPS + ROUNDS; round++)
      for (const [at, cluster] of [own, queued].entries()) times[at].push(await cluster.msPerTurn(TURNS, round));
    const [ownMs, queuedMs] = times.map((all) => median(all.slice(WARM_UPS)));
    const sizes = [await bytesOf(queued)];
    for (const turns of [TURNS, 10 * TURNS]) {
      await queued.msPerTurn(turns, "bytes");
      sizes.push(await bytesOf(queued));
    }
    return [
      { measure: "Kafka: a turn on the run's own worker", value: ownMs, unit: "ms" },
      atMost("Kafka: a turn through a queue, against that", queuedMs / ownMs, 2.5),
      atMost(
        "Kafka: bytes of 500 turns through a queue, against 50",
        (sizes[2] - sizes[1]) / (sizes[1] - sizes[0]),
        12,
      ),
    ];
  });
