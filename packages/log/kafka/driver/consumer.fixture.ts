import kafkajs, { type EachMessagePayload } from "kafkajs";
import { asAdmin } from "./admin.fixture.ts";

const END = "end of reading";

/** All that another client can read under a prefix, aborted records too. It writes a last record to each partition, to stop at. */
export async function readEverything(brokers: string, prefix: string) {
  const kafka = new kafkajs.Kafka({ brokers: brokers.split(","), logLevel: kafkajs.logLevel.NOTHING });
  const { topics } = await asAdmin(brokers, async (admin) =>
    admin.fetchTopicMetadata({ topics: (await admin.listTopics()).filter((name) => name.startsWith(`${prefix}.`)) }),
  );
  const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  for (const { name, partitions } of topics)
    await producer.send({
      topic: name,
      messages: partitions.map(({ partitionId }) => ({ partition: partitionId, key: END, value: END })),
    });
  await producer.disconnect();
  const consumer = kafka.consumer({ groupId: `${prefix}-reader`, readUncommitted: true, maxWaitTimeInMs: 100 });
  await consumer.subscribe({ topics: topics.map(({ name }) => name), fromBeginning: true });
  const texts: string[] = [];
  let open = topics.flatMap(({ partitions }) => partitions).length;
  await new Promise<void>((resolve, reject) => {
    const eachMessage = async ({ message: { key, value, headers = {} } }: EachMessagePayload) => {
      texts.push([key, value, ...Object.values(headers)].join(" "));
      if (String(key) === END && --open === 0) resolve();
    };
    consumer.run({ autoCommit: false, eachMessage }).catch(reject);
  }).finally(() => consumer.disconnect());
  return texts.join("\n");
}
