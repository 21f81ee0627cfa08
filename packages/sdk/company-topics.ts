import { setTimeout as sleep } from "node:timers/promises";
import { ArtelError } from "../../schemas/errors.ts";
import type { Shift, ShiftStart } from "../hosting/held-partition.ts";
import { Partitions } from "../hosting/partitions.ts";
import {
  committedOffset,
  countPartitions,
  edgeOf,
  follow,
  type Group,
  Link,
  Membership,
  partitionerOver,
  plainSend,
  type Settings,
  type StoredRecord,
  toJson,
} from "../log/kafka/driver/index.ts";
import { RECORD_VERSION } from "../log/kafka/format.ts";
import type { Layout } from "../log/kafka/layout.ts";
import { systemClock } from "../runtime/clock.ts";

const WAIT_MS = 5000;
const RETRY_MS = 1000;
const DEAD_LETTER_BYTES = 64 * 1024;

export interface Consumer {
  readonly topic: string;
  /** Tells it from the topic's other consumers. */
  readonly name: string;
  /** Where to go on at the earliest, since Kafka lets a group's offsets expire. */
  knownOffset(partition: number): number;
  /** Resolves once the record is settled, with the reason if it is junk. If it rejects, the record comes again. */
  take(record: StoredRecord, partition: number): Promise<string | undefined>;
  onSettled(partition: number, next: number): void;
  onProblem(error: unknown): void;
}

/** The topics that are the company's own: those that start runs, and those that hear of them. */
export class CompanyTopics {
  readonly #link: Link;
  readonly #layout: () => Promise<Layout>;

  constructor(settings: Settings, layout: () => Promise<Layout>) {
    this.#link = new Link(settings);
    this.#layout = layout;
  }

  async publish(topic: string, key: string, value: string, headers: Record<string, string>): Promise<void> {
    const partition = partitionerOver(await this.#partitionsOf(topic))(key);
    await plainSend(this.#link)({ topic, partition }, [{ key, value: Buffer.from(value), headers }]);
  }

  /** Shares the topic's partitions with the other gateways, until `signal` aborts. */
  async consume(consumer: Consumer, signal: AbortSignal): Promise<void> {
    const { topic, name, onProblem } = consumer;
    let reading: { readonly count: number; readonly members: Partitions } | undefined;
    while (!signal.aborted) {
      try {
        const partitions = await this.#partitionsOf(topic);
        if (partitions.length !== reading?.count) {
          await reading?.members.close();
          const group = { id: `${this.#link.settings.prefix}.triggers.${name}.${topic}`, topic, partitions };
          const members = new Partitions({
            join: (member) => new Membership(this.#link.settings, group, member),
            begin: async (start) => this.#beginShift(consumer, group, start),
            clock: systemClock,
            report: (news) => {
              if (news.type === "problem") onProblem(news.error);
            },
          });
          reading = { count: partitions.length, members };
        }
      } catch (error) {
        if (!signal.aborted) onProblem(error);
      }
      await sleep(WAIT_MS, undefined, { signal }).catch(() => {});
    }
    await reading?.members.close();
  }

  close(): void {
    this.#link.close();
  }

  async #partitionsOf(topic: string): Promise<number[]> {
    const [count = 0] = await countPartitions(this.#link, [topic], RETRY_MS);
    if (count === 0) throw new ArtelError("unavailable", `There is no topic ${topic}.`, "Create it.");
    return [...Array(count).keys()];
  }

  #beginShift(consumer: Consumer, group: Group, { partition, signal, fail }: ShiftStart): Shift {
    const link = new Link(this.#link.settings);
    const place = { topic: group.topic, partition };
    let offset: number | undefined;
    const read = async (): Promise<void> => {
      const committed = await committedOffset(link, group, partition);
      const first = await edgeOf(link, place, "start");
      offset = Math.max(committed, first, consumer.knownOffset(partition));
      for await (const { records, next } of follow(link, { ...place, offset })) {
        for (const record of records) {
          if (signal.aborted) return;
          const reason = await consumer.take(record, partition);
          if (reason) await this.#bury(link, { ...place, reason }, record);
          offset = record.offset + 1;
          consumer.onSettled(partition, offset);
        }
        offset = next;
      }
    };
    const done = read().catch((error) => {
      if (!signal.aborted) fail(error);
    });
    const stop = (): Promise<void> => {
      link.close();
      return done;
    };
    return {
      get progress() {
        return offset;
      },
      drain: stop,
      stop,
    };
  }

  async #bury(link: Link, about: object, { key, offset, value }: StoredRecord): Promise<void> {
    const record = value?.subarray(0, DEAD_LETTER_BYTES).toString() ?? null;
    const letter = toJson({ v: RECORD_VERSION, at: new Date().toISOString(), ...about, offset, record });
    await plainSend(link)((await this.#layout()).place("dead-letters"), [{ key, value: letter }]);
  }
}
