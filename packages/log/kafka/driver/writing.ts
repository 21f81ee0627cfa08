import { kafkaType } from "./errors.ts";
import type { CallOptions, Link } from "./link.ts";
import type { Broker, NewRecord, Producer } from "./protocol.ts";
import type { Place } from "./reading.ts";
import type { Session } from "./session.ts";

/** Writes records, and returns the offset of each. */
export type Send = (place: Place, records: readonly NewRecord[]) => Promise<number[]>;

/** Brokers take 1 MiB by default. */
const BATCH_BYTES = 900_000;
const RECORD_OVERHEAD_BYTES = 32;
/** kafkajs spreads a batch's records over the stack. */
const BATCH_RECORDS = 10_000;
const TRANSACTION_TIMEOUT_MS = 60_000;
/** A partition forgets a producer after a day, and with it the fence. A writer that has lately committed is far from that. */
const TRUSTED_MS = 60_000;
/** At 32,767 the next writer gets another producer id, and only the coordinator knows that it fences this one. */
const LAST_TRUSTED_EPOCH = 32_000;
const SEQUENCES = 2 ** 31;
const ALL_REPLICAS = -1;

export const toJson = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));

function sizeOf({ key, value, headers = {} }: NewRecord): number {
  const texts = [key ?? "", ...Object.entries(headers).flat()];
  return texts.reduce((sum, text) => sum + Buffer.byteLength(text), RECORD_OVERHEAD_BYTES + (value?.length ?? 0));
}

/** Kafka stores each batch whole or not at all. */
export function batchesOf(records: readonly NewRecord[]): NewRecord[][] {
  const batches: NewRecord[][] = [];
  let bytes = 0;
  for (const record of records) {
    const batch = batches.at(-1);
    const size = sizeOf(record);
    const fits = batch && bytes + size <= BATCH_BYTES && batch.length < BATCH_RECORDS;
    if (fits) batch.push(record);
    else batches.push([record]);
    bytes = fits ? bytes + size : size;
  }
  return batches;
}

interface ProduceOptions extends CallOptions {
  readonly producer?: Partial<Producer>;
  readonly firstSequence?: number;
}

async function produce(link: Link, place: Place, messages: NewRecord[], options: ProduceOptions): Promise<number[]> {
  const { topic, partition } = place;
  const topicData = [{ topic, partitions: [{ partition, messages, firstSequence: options.firstSequence ?? 0 }] }];
  const { topics } = await link.call(async (session) => {
    const leader = await session.leader(topic, partition);
    return leader.produce({ ...options.producer, acks: ALL_REPLICAS, topicData });
  }, options);
  const first = Number(topics[0]?.partitions[0]?.baseOffset);
  return messages.map((_, index) => first + index);
}

/** Outside any transaction, so a writer that freezes holds no reader up. A retry may write a record twice. */
export function plainSend(link: Link, options: CallOptions = {}): Send {
  return async (place, records) => {
    const offsets: number[][] = [];
    for (const batch of batchesOf(records)) offsets.push(await produce(link, place, batch, options));
    return offsets.flat();
  };
}

/**
 * A transactional producer. kafkajs's own rewinds its sequence after a failed send, so that a different record can be
 * acknowledged as a duplicate and lost. Here a sequence number only ever goes with the same batch, and after a failure
 * the writer must be dropped. Its methods are called one at a time.
 */
export class FencedWriter {
  /** Set it only where `partitionsFence` holds. Until then `sendAlone` uses a transaction. */
  maySendAlone = false;
  readonly #link: Link;
  readonly #producer: Producer;
  readonly #coordinator: (session: Session) => Promise<Broker>;
  readonly #sequences: Map<string, number> = new Map();
  readonly #included: Set<string> = new Set();
  /** The partitions that have a marker of its own, and so no earlier writer's transaction open. */
  readonly #marked: Set<string> = new Set();
  #committedMs = 0;
  #areMarkersDue = false;

  private constructor(link: Link, producer: Producer, coordinator: (session: Session) => Promise<Broker>) {
    this.#link = link;
    this.#producer = producer;
    this.#coordinator = coordinator;
  }

  /** When this resolves, every earlier writer with this id is fenced, and its last transaction has ended. */
  static async open(link: Link, transactionalId: string, anyTopic: string): Promise<FencedWriter> {
    const coordinator = (session: Session): Promise<Broker> =>
      session.coordinator("transaction", transactionalId, anyTopic);
    const { producerId, producerEpoch } = await link.call(async (session) =>
      (await coordinator(session)).initProducerId({ transactionalId, transactionTimeout: TRANSACTION_TIMEOUT_MS }),
    );
    return new FencedWriter(link, { transactionalId, producerId, producerEpoch }, coordinator);
  }

  /**
   * Whether a partition refuses an earlier writer's batch outside a transaction, as Apache Kafka does and Redpanda may not.
   * It is tried on `place`, which gets empty records, under an id that nobody else uses.
   */
  static async partitionsFence(link: Link, transactionalId: string, place: Place): Promise<boolean> {
    const former = await FencedWriter.open(link, transactionalId, place.topic);
    const { producerId, producerEpoch } = former.#producer;
    const send = (): Promise<unknown> =>
      former.#produce(place, [{ key: "", value: null }], { producerId, producerEpoch });
    await former.fence(place);
    await send();
    const next = await FencedWriter.open(link, transactionalId, place.topic);
    await next.fence(place);
    return send().then(
      () => false,
      (error) => kafkaType(error) === "INVALID_PRODUCER_EPOCH" || Promise.reject(error),
    );
  }

  /**
   * From then on the partitions refuse `sendAlone` from earlier writers. Where that matters, call it before reading.
   * Its markers also end a transaction whose own were lost, as when a lone broker stops in the middle of a commit.
   */
  async fence(...places: Place[]): Promise<void> {
    await this.include(places);
    await this.commit();
    await this.#awaitMarkers();
  }

  /** Adds partitions to the open transaction, or opens one. `send` does it too, at one request for each. */
  async include(places: readonly Place[]): Promise<void> {
    const added = places.filter((place) => !this.#included.has(nameOf(place)));
    if (added.length === 0) return;
    const topics = added.map(({ topic, partition }) => ({ topic, partitions: [partition] }));
    await this.#ask((coordinator) => coordinator.addPartitionsToTxn({ ...this.#producer, topics }));
    for (const place of added) this.#included.add(nameOf(place));
  }

  readonly send: Send = async (place, records) => {
    const offsets: number[][] = [];
    for (const batch of batchesOf(records)) {
      await this.include([place]);
      offsets.push(await this.#produce(place, batch, this.#producer));
    }
    return offsets.flat();
  };

  /**
   * As `send`, for records that need nothing else to be stored with them. One batch is stored whole by itself, and the
   * partition checks its epoch, so it mostly goes with no transaction: in one request, and not three and a marker.
   */
  readonly sendAlone: Send = async (place, records) => {
    const [batch, ...more] = batchesOf(records);
    const { producerId, producerEpoch } = this.#producer;
    const isTrusted =
      this.maySendAlone && Date.now() < this.#committedMs + TRUSTED_MS && producerEpoch <= LAST_TRUSTED_EPOCH;
    const isClear = this.#included.size === 0 && this.#marked.has(nameOf(place));
    if (!batch || more.length > 0 || !isClear || !isTrusted) return this.send(place, records);
    await this.#awaitMarkers();
    return this.#produce(place, batch, { producerId, producerEpoch });
  };

  async commit(): Promise<void> {
    if (this.#included.size === 0) return;
    const askedMs = Date.now();
    await this.#end();
    for (const name of this.#included) this.#marked.add(name);
    this.#included.clear();
    this.#committedMs = askedMs;
    this.#areMarkersDue = true;
  }

  /** The coordinator answers a repeated commit only once every partition has its marker. */
  async #awaitMarkers(): Promise<void> {
    if (this.#areMarkersDue) await this.#end();
    this.#areMarkersDue = false;
  }

  #end(): Promise<unknown> {
    return this.#ask((coordinator) => coordinator.endTxn({ ...this.#producer, transactionResult: true }));
  }

  #produce(place: Place, batch: NewRecord[], producer: Partial<Producer>): Promise<number[]> {
    const firstSequence = this.#sequences.get(nameOf(place)) ?? 0;
    this.#sequences.set(nameOf(place), (firstSequence + batch.length) % SEQUENCES);
    return produce(this.#link, place, batch, { producer, firstSequence });
  }

  #ask(request: (coordinator: Broker) => Promise<unknown>): Promise<unknown> {
    return this.#link.call(async (session) => request(await this.#coordinator(session)));
  }
}

const nameOf = ({ topic, partition }: Place): string => `${topic}:${partition}`;
