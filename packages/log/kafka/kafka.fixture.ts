import { afterAll, beforeAll, onTestFinished } from "vitest";
import { anyBroker, newPrefix } from "../../../test/kafka/broker.mjs";
import { edgeOf, Link, type Place, readCompacted, readSettings, type StoredRecord } from "./driver/index.ts";
import { openLayout } from "./layout.ts";
import { PartitionLog } from "./partition-log.ts";
import { QueueClient } from "./queues/queue-client.ts";

/** Call it inside `describe`. The function that it returns makes a test's own topics. */
export function useBroker() {
  let broker: Awaited<ReturnType<typeof anyBroker>>;
  beforeAll(async () => {
    broker = await anyBroker();
  });
  afterAll(() => broker?.close());

  return async (partitions = 1) => {
    const address = { brokers: broker.brokers, prefix: newPrefix(), env: { ARTEL_KAFKA_PARTITIONS: `${partitions}` } };
    const settings = readSettings(address);
    const newLink = () => {
      const link = new Link(settings);
      onTestFinished(() => link.close());
      return link;
    };
    const link = newLink();
    const layout = await openLayout(link);
    const takeOver = async (partition = 0) => {
      const queues = new QueueClient(link, layout, () => {});
      onTestFinished(() => queues.close());
      const log = await PartitionLog.open({
        reads: link,
        layout,
        partition,
        queues,
        onFailure() {},
        onDeadLetter() {},
        onProblem() {},
      });
      onTestFinished(() => log.close());
      return log;
    };
    return { address, settings, link, newLink, layout, takeOver };
  };
}

/** What a `read_committed` consumer gets from a partition. */
export async function recordsOf(link: Link, place: Place) {
  const records: StoredRecord[] = [];
  const end = await edgeOf(link, place, "end");
  for await (const page of readCompacted(link, { ...place, offset: await edgeOf(link, place, "start") }, end))
    records.push(...page);
  return records;
}
