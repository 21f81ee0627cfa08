import kafkajs, { type PartitionMetadata } from "kafkajs";
import { kafkaType } from "./errors.ts";
import type { Link } from "./link.ts";
import type { NewTopic } from "./protocol.ts";

const CREATE_TIMEOUT_MS = 10_000;

/** The leader's node id, for each partition. It waits for a topic that has just been created. */
export const leadersOf = (link: Link, topic: string): Promise<readonly number[]> =>
  link.call((session) => session.leaders(topic));

/** How many partitions each topic has: none if it is missing. */
export function countPartitions(link: Link, topics: readonly string[], retryMs: number): Promise<number[]> {
  const noneIfMissing = (error: unknown): never[] | Promise<never> =>
    kafkaType(error) === "UNKNOWN_TOPIC_OR_PARTITION" ? [] : Promise.reject(error);
  return link.call(
    async (session) => {
      const counts: number[] = [];
      for (const topic of topics) counts.push((await session.leaders(topic).catch(noneIfMissing)).length);
      session.isStale ||= counts.includes(0);
      return counts;
    },
    { retryMs },
  );
}

/** Another process may create them first. */
export function createTopics(link: Link, topicsFor: (brokerCount: number) => readonly NewTopic[]): Promise<void> {
  return link.call(async (session) => {
    const { broker, brokerCount } = await session.controller();
    await broker.createTopics({ topics: topicsFor(brokerCount), timeout: CREATE_TIMEOUT_MS }).catch((error) => {
      if (kafkaType(error) !== "TOPIC_ALREADY_EXISTS") throw error;
    });
  });
}

/** Murmur2 of the key, as in Kafka's own clients. */
export function partitionerOver(partitions: readonly number[]): (key: string) => number {
  const choose = kafkajs.Partitioners.DefaultPartitioner();
  const partitionMetadata = partitions.map((partitionId) => ({ partitionId, leader: 0 }) as PartitionMetadata);
  return (key) => choose({ topic: "", partitionMetadata, message: { key, value: null } });
}
