import { ArtelError } from "../../../schemas/errors.ts";
import { describeTopic, kafkaType, type Link, type TopicState } from "./driver/index.ts";
import { changeSettings } from "./driver/topics.ts";

/** What is wrong with a topic's settings, each with the value that mends it. */
export type Rule = (topic: TopicState) => Fault[];

interface Fault {
  readonly setting: string;
  readonly needed: string | number;
  /** Topics of earlier releases inherit it from the brokers, so Artel sets it where nobody has chosen otherwise. */
  readonly isAdopted?: boolean;
  /** It is not worth refusing a cluster that forbids it. */
  readonly isWish?: boolean;
}

const DAY_MS = 86_400_000;
/** A writer's largest batch, with room for its headers. */
const LEAST_BATCH_BYTES = 1_000_000;
const ENDLESS = -1;

const hasPolicy = ({ config }: TopicState, policy: string): boolean =>
  config["cleanup.policy"]?.includes(policy) ?? false;

/** A broker that does not report a setting does not have it. */
const atLeast = ({ config }: TopicState, setting: string, needed: number): Fault[] =>
  Number(config[setting]) < needed ? [{ setting, needed }] : [];

function unlimited(topic: TopicState, setting: string, enough = Number.POSITIVE_INFINITY): Fault[] {
  const limit = Number(topic.config[setting]);
  return hasPolicy(topic, "delete") && limit >= 0 && limit < enough ? [{ setting, needed: ENDLESS }] : [];
}

const takesBatches: Rule = (topic) => atLeast(topic, "max.message.bytes", LEAST_BATCH_BYTES);

/** Records that share a key are all needed. */
export const uncompacted: Rule = (topic) =>
  hasPolicy(topic, "compact") ? [{ setting: "cleanup.policy", needed: "delete" }] : [];

/** What has been acknowledged outlives the loss of a broker. */
const durable: Rule = (topic) => {
  const setting = "unclean.leader.election.enable";
  const elections = topic.config[setting] === "true" ? [{ setting, needed: "false", isAdopted: true }] : [];
  return [...elections, ...atLeast(topic, "min.insync.replicas", Math.ceil(topic.replicas / 2))];
};

const keptFor =
  (leastMs?: number): Rule =>
  (topic) => [...unlimited(topic, "retention.ms", leastMs), ...unlimited(topic, "retention.bytes"), ...durable(topic)];

export const keptForEver: Rule = keptFor();

/** For what is needed only until a worker has read it. */
export const keptThroughOutage: Rule = keptFor(DAY_MS);

/** A reply counts from its record's time, which would otherwise be by its gateway's clock. */
export const timedByBroker: Rule = ({ config }) => {
  const setting = "message.timestamp.type";
  return config[setting] === "CreateTime" ? [{ setting, needed: "LogAppendTime", isAdopted: true, isWish: true }] : [];
};

/** A reader that was away must still learn what has been removed. */
export const keepsTombstones: Rule = (topic) =>
  hasPolicy(topic, "compact") ? atLeast(topic, "delete.retention.ms", 30 * DAY_MS) : [];

/** Refuses topics on which records would be lost, whoever made them, and names all that must change. */
export async function checkTopics(link: Link, rulesByTopic: ReadonlyMap<string, readonly Rule[]>): Promise<void> {
  const found = await Promise.all([...rulesByTopic].map(([topic, rules]) => faultsOf(link, topic, rules)));
  const faults = found.flat();
  if (faults.length === 0) return;
  throw new ArtelError(
    "conflict",
    `Kafka could lose or refuse records: ${faults.join("; ")}.`,
    "Set them with kafka-configs.sh --alter --topic TOPIC --add-config NAME=VALUE, or use a new prefix.",
    { means: [{ setting: "prefix" }] },
  );
}

async function faultsOf(link: Link, topic: string, rules: readonly Rule[]): Promise<string[]> {
  const state = await describeTopic(link, topic).catch((error) => {
    if (kafkaType(error) !== "TOPIC_AUTHORIZATION_FAILED") throw error;
    const problem = `This user may not read the settings of ${topic}, so they cannot be checked.`;
    throw new ArtelError("conflict", problem, "Give it the right DescribeConfigs on the topic.");
  });
  const faults = [takesBatches, ...rules].flatMap((rule) => rule(state));
  const adopted = await adopt(link, topic, faults);
  const left = faults.filter(({ setting, isWish }) => !isWish && !adopted.includes(setting));
  return left.map(({ setting, needed }) => `${topic} has ${setting}=${state.config[setting]} and needs ${needed}`);
}

/** Resolves with the settings that it has mended. What this user or cluster may not set is then named as a fault. */
async function adopt(link: Link, topic: string, faults: readonly Fault[]): Promise<string[]> {
  const wanted = faults.filter(({ isAdopted }) => isAdopted);
  if (wanted.length === 0) return [];
  const changed = await changeSettings(link, topic, (_, own) =>
    Object.fromEntries(wanted.flatMap(({ setting, needed }) => (setting in own ? [] : [[setting, needed]]))),
  ).catch(() => ({}));
  return Object.keys(changed);
}
