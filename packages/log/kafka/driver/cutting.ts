import type { Link } from "./link.ts";
import { edgeOf, type Place } from "./reading.ts";
import { changeSettings } from "./topics.ts";

/** Kafka cuts only a topic whose policy has `delete`. With no limits, that deletes nothing by itself. */
export const COMPACTED_AND_CUT = { "cleanup.policy": "compact,delete", "retention.ms": -1, "retention.bytes": -1 };

/** Removes a partition's records before `offset`, for good. */
export async function cutBefore(link: Link, place: Place, offset: number): Promise<void> {
  const start = await edgeOf(link, place, "start");
  if (offset <= start) return;
  const { topic, partition } = place;
  const topics = [{ topic, partitions: [{ partition, offset: String(offset) }] }];
  await link.call(async (session) => (await session.leader(topic, partition)).deleteRecords({ topics }));
}

/** Removes the records that were written before `atMs`. */
export async function cutOlder(link: Link, place: Place, atMs: number): Promise<void> {
  const { topic, partition } = place;
  const end = await edgeOf(link, place, "stable");
  const topics = [{ topic, partitions: [{ partition, timestamp: Math.floor(atMs) }] }];
  const { responses } = await link.call(async (session) =>
    (await session.leader(topic, partition)).listOffsets({ isolationLevel: 1, topics }),
  );
  const firstYounger = Number(responses[0]?.partitions[0]?.offset);
  await cutBefore(link, place, firstYounger < 0 ? end : Math.min(firstYounger, end));
}

/** Lets a topic that is only compacted be cut too. */
export async function allowCutting(link: Link, topic: string): Promise<void> {
  await changeSettings(link, topic, (all) => (all["cleanup.policy"] === "compact" ? COMPACTED_AND_CUT : {}));
}

/** Of those that this user may see. */
export async function topicsUnder(link: Link, prefix: string): Promise<string[]> {
  const { topicMetadata } = await link.call(async (session) => (await session.controller()).broker.metadata([]));
  return topicMetadata.map(({ topic }) => topic).filter((topic) => topic.startsWith(prefix));
}
