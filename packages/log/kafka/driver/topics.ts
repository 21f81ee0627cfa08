import kafkajs, { type PartitionMetadata } from "kafkajs";
import { ArtelError } from "../../../../schemas/errors.ts";
import { kafkaType } from "./errors.ts";
import type { Link } from "./link.ts";
import { type Broker, type NewTopic, TOPIC_RESOURCE } from "./protocol.ts";

const CREATE_TIMEOUT_MS = 10_000;
const ALREADY_EXISTS = 36;
const SET_ON_TOPIC = 1;
/** Kafka's codes for a partition count, a replication factor, a setting or a request that is invalid, and for a policy's veto. */
const REFUSALS = [37, 38, 40, 42, 44];

export interface WantedTopic extends NewTopic {
  /** Settings that it goes without where the cluster does not allow them. */
  readonly wishes: NewTopic["configEntries"];
}

export interface TopicState {
  readonly config: Readonly<Record<string, string | undefined>>;
  readonly replicas: number;
}

interface Creation {
  readonly topicErrors: readonly { topic: string; errorCode: number; errorMessage?: string | null }[];
}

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

/** With the settings that it inherits from the brokers. */
export function describeTopic(link: Link, topic: string): Promise<TopicState> {
  return link.call(async (session) => {
    const broker = await session.leader(topic, 0);
    const { resources } = await broker.describeConfigs({ resources: [{ type: TOPIC_RESOURCE, name: topic }] });
    const { topicMetadata } = await broker.metadata([topic]);
    const entries = resources[0]?.configEntries ?? [];
    const partitions = topicMetadata[0]?.partitionMetadata ?? [];
    return {
      config: Object.fromEntries(entries.map(({ configName, configValue }) => [configName, configValue ?? undefined])),
      // A partition that is being moved lists its old replicas and its new ones.
      replicas: Math.min(...partitions.map(({ replicas }) => replicas.length)),
    };
  });
}

type Settings = Readonly<Record<string, string | number>>;

/** `changesTo` gets all of the topic's settings, and those that it does not inherit. Resolves with what was changed. */
export function changeSettings(
  link: Link,
  topic: string,
  changesTo: (all: TopicState["config"], own: TopicState["config"]) => Settings,
): Promise<Settings> {
  return link.call(async (session) => {
    const broker = await session.leader(topic, 0);
    const resource = { type: TOPIC_RESOURCE, name: topic };
    const entries = (await broker.describeConfigs({ resources: [resource] })).resources[0]?.configEntries ?? [];
    const byName = (some: typeof entries): TopicState["config"] =>
      Object.fromEntries(some.map((each) => [each.configName, each.configValue ?? undefined]));
    const own = byName(entries.filter(({ configSource }) => configSource === SET_ON_TOPIC));
    const changes = changesTo(byName(entries), own);
    if (Object.keys(changes).length === 0) return changes;
    // This request replaces all of a topic's settings, so the others are sent again.
    const configEntries = Object.entries({ ...own, ...changes }).map(([name, value]) => ({
      name,
      value: String(value),
    }));
    await broker.alterConfigs({ resources: [{ ...resource, configEntries }] });
    return changes;
  });
}

/** Another process may create them first. */
export async function createTopics(
  link: Link,
  topicsFor: (brokerCount: number) => readonly WantedTopic[],
): Promise<void> {
  const { brokerCount } = await link.call((session) => session.controller());
  const topics = topicsFor(brokerCount);
  const whole = topics.map((topic) => withSettings(topic, topic.wishes));
  const refused = await askToCreate(link, whole);
  for (const topic of topics.filter(({ topic }) => refused.has(topic))) {
    const refusals = await askToCreate(link, [await allowedOf(link, topic)]);
    if (refusals.size > 0)
      throw new ArtelError(
        "conflict",
        `Kafka refuses to create ${topic.topic}: ${refusals.get(topic.topic)?.replace(/\.$/, "")}.`,
        "Have the cluster allow that, or check ARTEL_KAFKA_PARTITIONS and ARTEL_KAFKA_REPLICAS.",
      );
  }
}

const withSettings = (topic: NewTopic, more: NewTopic["configEntries"]): NewTopic => ({
  ...topic,
  configEntries: [...topic.configEntries, ...more],
});

/** Each vendor words its refusals differently, so the wishes are tried one by one, creating nothing. */
async function allowedOf(link: Link, topic: WantedTopic): Promise<NewTopic> {
  let allowed: NewTopic = topic;
  for (const wish of topic.wishes) {
    const wider = withSettings(allowed, [wish]);
    const refusals = await askToCreate(link, [wider], true);
    if (refusals.size === 0) allowed = wider;
  }
  return allowed;
}

/** Returns the broker's words for each topic that it refuses. */
function askToCreate(link: Link, topics: readonly NewTopic[], validateOnly = false): Promise<Map<string, string>> {
  return link.call(async (session) => {
    const { broker } = await session.controller();
    const refusals = new Map<string, string>();
    // kafkajs decodes those words and then drops them, so this request gets a parser of its own.
    const lookupRequest: Broker["lookupRequest"] =
      (...api) =>
      (request) => {
        const protocol = broker.lookupRequest(...api)(request);
        const parse = (reply: Creation): Promise<unknown> => {
          for (const { topic, errorCode, errorMessage } of reply.topicErrors)
            if (REFUSALS.includes(errorCode)) refusals.set(topic, errorMessage ?? `error ${errorCode}`);
          const topicErrors = reply.topicErrors.filter(
            ({ topic, errorCode }) => errorCode !== ALREADY_EXISTS && !refusals.has(topic),
          );
          return protocol.response.parse({ ...reply, topicErrors } as never);
        };
        return { ...protocol, response: { ...protocol.response, parse } };
      };
    const heeding: Broker = Object.assign(Object.create(broker), { lookupRequest });
    await heeding.createTopics({ topics, validateOnly, timeout: CREATE_TIMEOUT_MS });
    return refusals;
  });
}

/** Murmur2 of the key, as in Kafka's own clients. */
export function partitionerOver(partitions: readonly number[]): (key: string) => number {
  const choose = kafkajs.Partitioners.DefaultPartitioner();
  const partitionMetadata = partitions.map((partitionId) => ({ partitionId, leader: 0 }) as PartitionMetadata);
  return (key) => choose({ topic: "", partitionMetadata, message: { key, value: null } });
}
