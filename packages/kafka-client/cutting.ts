import type { Link } from "./link.ts";
import { TOPIC_RESOURCE } from "./protocol.ts";
import { edgeOf, type Place } from "./reading.ts";

const SET_ON_TOPIC = 1;

/** Kafka cuts only a topic whose policy has `delete`. With no limits, that deletes nothing by itself. */
export const COMPACTED_AND_CUT = { "cleanup.policy": "compact,delete", "retention.ms": -1, "retention.bytes": -1 };

/** Removes a partition's records before `offset`, for good. */
export async function cutBefore(link: Link, place: Place, offset: number): Promise<void> {
  if (offset <= (await edgeOf(link, place, "start"))) return;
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
export function allowCutting(link: Link, topic: string): Promise<void> {
  return link.call(async (session) => {
    const broker = await session.leader(topic, 0);
    const resource = { type: TOPIC_RESOURCE, name: topic };
    const entries = (await broker.describeConfigs({ resources: [resource] })).resources[0]?.configEntries ?? [];
    if (entries.find(({ configName }) => configName === "cleanup.policy")?.configValue !== "compact") return;
    // This request replaces all of a topic's settings, so the others are sent again.
    const own = entries.filter(({ configSource }) => configSource === SET_ON_TOPIC);
    const config = {
      ...Object.fromEntries(own.map((each) => [each.configName, each.configValue])),
      ...COMPACTED_AND_CUT,
    };
    const configEntries = Object.entries(config).map(([name, value]) => ({ name, value: String(value) }));
    await broker.alterConfigs({ resources: [{ ...resource, configEntries }] });
  });
}

/** Of those that this user may see. */
export async function topicsUnder(link: Link, prefix: string): Promise<string[]> {
  const { topicMetadata } = await link.call(async (session) => (await session.controller()).broker.metadata([]));
  return topicMetadata.map(({ topic }) => topic).filter((topic) => topic.startsWith(prefix));
}
