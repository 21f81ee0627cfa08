import { randomUUID } from "node:crypto";
import { z } from "zod";
import { ArtelError } from "../../../schemas/errors.ts";
import { COMPACTED_AND_CUT } from "./driver/cutting.ts";
import type { Group, Link } from "./driver/index.ts";
import { edgeOf, nextPage, type Place } from "./driver/reading.ts";
import { countPartitions, createTopics, leadersOf, partitionerOver } from "./driver/topics.ts";
import { plainSend, toJson } from "./driver/writing.ts";
import { RECORD_VERSION, readRecord } from "./format.ts";
import {
  checkTopics,
  keepsTombstones,
  keptForEver,
  keptThroughOutage,
  type Rule,
  timedByBroker,
  uncompacted,
} from "./topic-safety.ts";

const DEFAULT_PARTITIONS = 12;
const DEFAULT_REPLICAS = 3;
/** Short, so that a service soon says why it is not starting. */
const CONNECT_RETRY_MS = 2000;
/** Kafka's default, which a cluster may have lowered. */
const MAX_BATCH_BYTES = 1_048_588;
/** The brokers then unpack what other producers send, so that no batch is too large for a reader to unpack. */
const READABLE = { "compression.type": "uncompressed" };
/** A topic is not created without these. The rest of its settings are left out where a hosted cluster forbids them. */
const ESSENTIAL = ["cleanup.policy", "retention.ms", "retention.bytes"];
const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;
// Confluent Cloud allows no smaller or shorter segments, and keeps tombstones no longer.
const TOMBSTONE_MS = 701 * DAY_MS;
const SHORT_SEGMENT = { "segment.ms": 10 * MINUTE_MS };
const SMALL_SEGMENT = { "segment.bytes": 50 * 1024 * 1024, "segment.ms": DAY_MS };
const KEPT = { "cleanup.policy": "delete", "retention.ms": -1, "retention.bytes": -1 };
const COMPACTED = { "cleanup.policy": "compact", ...SMALL_SEGMENT };

/** A run lies in the same partition of each topic that is `byRun`. The others have one partition. */
const TOPICS = {
  // A reply counts from its record's time, so no producer may set that.
  commands: { byRun: true, config: { ...KEPT, "segment.ms": DAY_MS, "message.timestamp.type": "LogAppendTime" } },
  events: { byRun: true, config: { ...KEPT, "segment.ms": DAY_MS } },
  index: { byRun: true, config: { ...COMPACTED, ...COMPACTED_AND_CUT } },
  payloads: { byRun: true, config: { ...COMPACTED, ...COMPACTED_AND_CUT, "max.compaction.lag.ms": 7 * DAY_MS } },
  // A projection that was away for long must still learn what has been removed.
  library: { byRun: false, config: { ...COMPACTED, "delete.retention.ms": TOMBSTONE_MS } },
  signals: { byRun: false, config: { "cleanup.policy": "delete", "retention.ms": MINUTE_MS, ...SHORT_SEGMENT } },
  "dead-letters": { byRun: false, config: { "cleanup.policy": "delete", "retention.ms": 30 * DAY_MS } },
  meta: { byRun: false, config: KEPT },
} as const;

/** Each queue has these two, which are `byRun`. */
const OF_QUEUE = {
  queue: { "cleanup.policy": "delete", "retention.ms": 7 * DAY_MS, ...SMALL_SEGMENT },
  answers: { "cleanup.policy": "delete", "retention.ms": 10 * MINUTE_MS, ...SHORT_SEGMENT },
} as const;

export type TopicName = keyof typeof TOPICS;
const NAMES = Object.keys(TOPICS) as TopicName[];

const RULES: Record<TopicName, readonly Rule[]> = {
  commands: [uncompacted, keptThroughOutage, timedByBroker],
  events: [uncompacted, keptForEver],
  index: [keptForEver],
  payloads: [keptForEver],
  library: [keptForEver, keepsTombstones],
  signals: [],
  "dead-letters": [],
  meta: [keptForEver],
};

/** The first record of the meta topic. `id` tells these topics from earlier ones of the same name. */
const Meta = z.object({ v: z.literal(RECORD_VERSION), id: z.string(), partitions: z.int().min(1) });
type Meta = z.infer<typeof Meta>;

/** Where things lie under one prefix. */
export class Layout {
  readonly prefix: string;
  readonly id: string;
  readonly partitions: readonly number[];
  readonly partitionOf: (run: string) => number;

  constructor(prefix: string, { id, partitions }: Meta) {
    this.prefix = prefix;
    this.id = id;
    this.partitions = Array.from({ length: partitions }, (_, partition) => partition);
    this.partitionOf = partitionerOver(this.partitions);
  }

  place(name: TopicName, partition = 0): Place {
    return { topic: `${this.prefix}.${name}`, partition };
  }

  ofQueue(name: keyof typeof OF_QUEUE, queue: string, partition = 0): Place {
    return { topic: `${this.prefix}.${name}.${queue}`, partition };
  }
}

/** Creates the topics that are missing, and refuses those that runs could not be found in, or would be lost from. */
export async function openLayout(link: Link): Promise<Layout> {
  const { prefix, partitions: wanted } = link.settings;
  const topics = NAMES.map((name) => `${prefix}.${name}`);
  const found = await countPartitions(link, topics, CONNECT_RETRY_MS);
  const counts = new Map(NAMES.flatMap((name, at) => (found[at] ? [[name, found[at]]] : [])));
  if (counts.size < NAMES.length) await createMissing(link, counts);
  await checkTopics(link, new Map(NAMES.map((name) => [`${prefix}.${name}`, RULES[name]])));
  const meta = await readMeta(link, counts.get("commands") as number);
  if (wanted !== undefined && wanted !== meta.partitions)
    throw recounted(prefix, "ARTEL_KAFKA_PARTITIONS asks for", wanted, meta);
  for (const [name, count] of counts) {
    const isAccepted = count === meta.partitions || (count > meta.partitions && wanted === meta.partitions);
    if (TOPICS[name].byRun && !isAccepted) throw recounted(prefix, `${prefix}.${name} has`, count, meta);
  }
  return new Layout(prefix, meta);
}

const recounted = (prefix: string, subject: string, count: number, { partitions }: Meta): ArtelError =>
  new ArtelError(
    "conflict",
    `${subject} ${count} partitions, but the runs under the prefix ${prefix} are spread over ${partitions}.`,
    `Set ARTEL_KAFKA_PARTITIONS=${partitions} to go on with the first ${partitions}, or use a new prefix.`,
    { means: [{ setting: "prefix" }] },
  );

function create(
  link: Link,
  topics: readonly { topic: string; numPartitions: number; config: object }[],
): Promise<void> {
  return createTopics(link, (brokerCount) => {
    const replicationFactor = link.settings.replicas ?? Math.min(DEFAULT_REPLICAS, brokerCount);
    const safety = {
      "min.insync.replicas": Math.ceil(replicationFactor / 2),
      "unclean.leader.election.enable": false,
      "max.message.bytes": MAX_BATCH_BYTES,
    };
    return topics.map(({ config, ...topic }) => {
      const entries = Object.entries({ ...config, ...READABLE, ...safety }).map(([name, value]) => ({
        name,
        value: String(value),
      }));
      return {
        ...topic,
        replicationFactor,
        configEntries: entries.filter(({ name }) => ESSENTIAL.includes(name)),
        wishes: entries.filter(({ name }) => !ESSENTIAL.includes(name)),
      };
    });
  });
}

/** Creates a queue's topics if they are missing. */
export async function openQueue(link: Link, layout: Layout, queue: string): Promise<void> {
  const numPartitions = layout.partitions.length;
  for (const [name, config] of Object.entries(OF_QUEUE)) {
    const { topic } = layout.ofQueue(name as keyof typeof OF_QUEUE, queue);
    const [found] = await countPartitions(link, [topic], CONNECT_RETRY_MS);
    if (!found) await create(link, [{ topic, numPartitions, config }]);
    const count = found || (await leadersOf(link, topic)).length;
    if (count < numPartitions)
      throw new ArtelError(
        "conflict",
        `${topic} has ${count} partitions, and the runs are spread over ${numPartitions}.`,
        "Give it as many.",
      );
  }
}

/** For the owner of runs. A queue's own workers need no right to read settings. */
export function checkQueue(link: Link, layout: Layout, queue: string): Promise<void> {
  const rules = new Map<string, Rule[]>();
  rules.set(layout.ofQueue("queue", queue).topic, [uncompacted, keptThroughOutage]);
  rules.set(layout.ofQueue("answers", queue).topic, [uncompacted]);
  return checkTopics(link, rules);
}

/** For a worker of a queue, which may have no right to the other topics. */
export async function readLayout(link: Link): Promise<Layout> {
  const place = { topic: `${link.settings.prefix}.meta`, partition: 0 };
  const [found] = await countPartitions(link, [place.topic], CONNECT_RETRY_MS);
  return found ? new Layout(link.settings.prefix, await firstMeta(link, place)) : openLayout(link);
}

export const queueGroup = (layout: Layout, queue: string): Group => {
  const { topic } = layout.ofQueue("queue", queue);
  return { id: topic, topic, partitions: layout.partitions };
};

/** The commands topic comes first and sets the count, so services that start at once agree. */
async function createMissing(link: Link, counts: Map<TopicName, number>): Promise<void> {
  const { prefix, partitions = DEFAULT_PARTITIONS } = link.settings;
  for (const names of [NAMES.slice(0, 1), NAMES.slice(1)]) {
    const missing = names.filter((name) => !counts.has(name));
    if (missing.length === 0) continue;
    const sized = missing.map((name) => ({
      topic: `${prefix}.${name}`,
      numPartitions: TOPICS[name].byRun ? (counts.get("commands") ?? partitions) : 1,
      config: TOPICS[name].config,
    }));
    await create(link, sized);
    for (const name of missing) counts.set(name, (await leadersOf(link, `${prefix}.${name}`)).length);
  }
}

async function readMeta(link: Link, partitions: number): Promise<Meta> {
  const place = { topic: `${link.settings.prefix}.meta`, partition: 0 };
  const end = await edgeOf(link, place, "end");
  if (end === 0) {
    const meta: Meta = { v: RECORD_VERSION, id: randomUUID(), partitions };
    await plainSend(link)(place, [{ key: "meta", value: toJson(meta) }]);
  }
  return firstMeta(link, place);
}

async function firstMeta(link: Link, place: Place): Promise<Meta> {
  const { records } = await nextPage(link, { ...place, offset: 0 });
  return readRecord(Meta, records[0]?.value ?? null, `the first record of ${place.topic}`);
}

export const workerGroup = (layout: Layout): Group => ({
  id: `${layout.prefix}.workers`,
  topic: layout.place("commands").topic,
  partitions: layout.partitions,
});
