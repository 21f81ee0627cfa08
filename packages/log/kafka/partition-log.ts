import { ArtelError } from "../../../schemas/errors.ts";
import type { Event, RunEntry } from "../../../schemas/types.ts";
import { isDamage } from "../../hosting/refusals.ts";
import type { Share } from "../../hosting/store.ts";
import type { Journal } from "../../runtime/index.ts";
import { listingOf } from "../listing.ts";
import { CommandWindow } from "./command-window.ts";
import { acceptedMsOf, type LogCommand, readLetter } from "./commands.ts";
import { isOutOfRange } from "./driver/errors.ts";
import type { NewRecord } from "./driver/index.ts";
import { Link } from "./driver/link.ts";
import { edgeOf, fetchPage, type StoredRecord } from "./driver/reading.ts";
import { FencedWriter, toJson } from "./driver/writing.ts";
import { isFencingProven } from "./fencing.ts";
import { RECORD_VERSION } from "./format.ts";
import type { Layout } from "./layout.ts";
import { PartitionWriter, type Write, type WriterParts } from "./partition-writer.ts";
import type { Payload } from "./payloads.ts";
import type { QueueClient } from "./queues/queue-client.ts";
import { queuesOf } from "./queues/records.ts";
import { RunIndex } from "./run-index.ts";
import { RunReader, type StoredRun } from "./run-reader.ts";
import { Sweep } from "./sweep.ts";

/** A command that has been read, and is read again by the next owner unless it is settled. */
export interface TopicDelivery {
  readonly command: LogCommand;
  readonly offset: number;
  readonly acceptedMs: number;
  readonly payload: Payload | undefined;
}

export interface PartitionOptions {
  /** For reading runs and payloads. It may be shared, and is left open. */
  readonly reads: Link;
  readonly layout: Layout;
  readonly partition: number;
  readonly queues?: Pick<QueueClient, "prepare" | "whenOpen"> | undefined;
  /** Nothing more can be written. Only a new owner can tell what became of the last transaction. */
  readonly onFailure: (error: unknown) => void;
  readonly onDeadLetter: (reason: string) => void;
}

const COMMAND_WAIT_MS = 10_000;
const MAX_OPEN_COMMANDS = 256;
const DEAD_LETTER_BYTES = 64 * 1024;
const REASON_CHARS = 2000;
const NO_RUN: StoredRun = { events: [], payloads: [] };

/** One partition of the log, in the hands of its only writer. The caller sees to it that a run has one journal at a time. */
export class PartitionLog implements Share {
  readonly sweep: Sweep;
  readonly #options: PartitionOptions;
  readonly #link: Link;
  readonly #index: RunIndex;
  readonly #window: CommandWindow;
  readonly #writer: PartitionWriter;
  readonly #reader: RunReader;
  /** By run. */
  readonly #unsettled: Map<string, TopicDelivery[]> = new Map();
  #onRoom: (() => void) | undefined;

  private constructor(options: PartitionOptions, link: Link, parts: WriterParts) {
    this.#options = options;
    this.#link = link;
    this.#index = parts.index;
    this.#window = parts.window;
    this.#writer = new PartitionWriter(parts);
    this.#reader = new RunReader(options.reads, options.layout, options.partition, () => this.#writer.eventsEnd);
    this.sweep = new Sweep({ ...options, index: this.#index, writer: this.#writer });
  }

  /** Fences the former owner first, and only then reads. */
  static async open(options: PartitionOptions): Promise<PartitionLog> {
    const { reads, layout, partition } = options;
    const events = layout.place("events", partition);
    // Not beside the fence below: Kafka 4.4 can stall for a minute on the markers of both.
    const maySendAlone = await isFencingProven(reads, layout);
    // A broker takes one request at a time from a connection, so each writer has its own.
    const link = new Link(reads.settings);
    try {
      const writer = await FencedWriter.open(link, `${layout.prefix}.writer-${partition}`, events.topic);
      writer.maySendAlone = maySendAlone;
      await writer.fence(events);
      const [eventsEnd, { index, checkpoint }] = await Promise.all([
        edgeOf(link, events, "end"),
        RunIndex.open(reads, layout.place("index", partition)),
      ]);
      const window = new CommandWindow(checkpoint.commands);
      return new PartitionLog(options, link, { ...options, writer, index, window, eventsEnd });
    } catch (error) {
      link.close();
      throw error;
    }
  }

  get liveRuns(): string[] {
    return this.#index.liveRuns;
  }

  isLive(run: string): boolean {
    return this.#index.isLive(run);
  }

  get nextCommand(): number {
    return this.#writer.nextCommand;
  }

  /** Reads the rest of the index now, so that the next new run need not wait for it. */
  warmUp(): Promise<void> {
    return this.#index.readOlder();
  }

  /** It has no events if there is no such run. */
  async load(run: string): Promise<StoredRun> {
    await this.#writer.moved;
    const entry = await this.#index.find(run);
    if (!entry) return NO_RUN;
    return this.#reader.load(run, entry).catch((error) => {
      const hasMoved = this.#index.spansOf(run)[0]?.[0] !== entry.spans[0]?.[0];
      return isDamage(error) && hasMoved ? this.load(run) : Promise.reject(error);
    });
  }

  async journal(run: string): Promise<Journal> {
    const history = (await this.load(run)).events;
    let seq = history.length;
    let listed = "";
    return {
      history,
      append: async ({ events, entry, commands }) => {
        if (events.some((event, index) => event.run !== run || event.seq !== seq + index + 1))
          throw new ArtelError(
            "fenced",
            `The batch does not follow event ${seq} of run ${run}.`,
            "Open the run again.",
          );
        seq += events.length;
        const listing = listingOf(entry);
        const queues: string[] = [];
        // A fork has calls open that no request of its own has announced.
        const asking = events.some(({ type }) => type === "run.recovered") ? [...history, ...events] : events;
        const closed: string[] = [];
        for (const queue of queuesOf(asking)) {
          const isOpen = await this.#options.queues?.prepare(queue, run);
          (isOpen ? queues : closed).push(queue);
        }
        const change = { run, becomes: "live", events, queues, entry: listing === listed ? undefined : entry } as const;
        if (events.length > 0) listed = listing;
        await this.#write(
          { change },
          this.#take(run, ({ command }) => commands.includes(command.id)),
        );
        for (const queue of closed) this.#options.queues?.whenOpen(queue, run, () => this.#askLate(queue, run));
      },
    };
  }

  rest(run: string): Promise<void> {
    return this.#index.isLive(run) ? this.#write({ change: { run, becomes: "resting" } }) : Promise.resolve();
  }

  addFork(delivery: TopicDelivery, events: readonly Event[], entry: RunEntry): Promise<void> {
    return this.#write({ change: { run: entry.id, becomes: "resting", events, entry } }, this.#takeOne(delivery));
  }

  async erase(delivery: TopicDelivery): Promise<void> {
    const { payloads } = await this.load(delivery.command.run).catch((error) =>
      isDamage(error) ? NO_RUN : Promise.reject(error),
    );
    const change = { run: delivery.command.run, becomes: "erased" } as const;
    return this.#write({ change, erases: payloads }, this.#takeOne(delivery));
  }

  /** Settles the command, unless a batch has, and files it as a dead letter. */
  refuse(delivery: TopicDelivery, reason: string): Promise<void> {
    const { command, offset } = delivery;
    const deadLetter = this.#deadLetter({ offset, key: command.run, value: toJson(command) }, reason);
    return this.#write({ deadLetter }, this.#takeOne(delivery));
  }

  /** The commands that no owner has settled, in order and without end. Junk goes to the dead letters. */
  async *commands(): AsyncGenerator<TopicDelivery> {
    const { reads, layout, partition } = this.#options;
    for (;;) {
      const { records, next } = await this.#fetchCommands();
      for (const record of records) {
        while (this.#window.size >= MAX_OPEN_COMMANDS) await new Promise<void>((resolve) => (this.#onRoom = resolve));
        const { offset } = record;
        if (!this.#window.admit(offset)) continue;
        const letter = await readLetter(reads, layout, partition, record);
        if ("junk" in letter) {
          // A failure is reported through `onFailure`.
          this.#write({ deadLetter: this.#deadLetter(record, letter.junk), settles: [offset] }).catch(() => {});
        } else {
          const delivery = { ...letter, offset, acceptedMs: acceptedMsOf(record) };
          this.#unsettled.set(letter.command.run, [...(this.#unsettled.get(letter.command.run) ?? []), delivery]);
          yield delivery;
        }
      }
      this.#window.skipTo(next);
    }
  }

  /** Resolves once all that is queued has been committed, or has failed. */
  flushed(): Promise<void> {
    return this.#writer.flushed();
  }

  /** What is still being written fails. */
  close(): void {
    this.#link.close();
  }

  /** Sends the request that could not go with its event. After a crash, the run's recovery does. */
  #askLate(queue: string, run: string): void {
    const request = async (): Promise<Write> =>
      this.#index.isLive(run) ? { change: { run, becomes: "live", queues: [queue] } } : {};
    // A failure is reported through `onFailure`.
    this.#writer.writeAlone(request).catch(() => {});
  }

  async #fetchCommands(): Promise<{ records: readonly StoredRecord[]; next: number }> {
    const place = this.#options.layout.place("commands", this.#options.partition);
    const offset = this.#window.position;
    try {
      return await fetchPage(this.#link, { ...place, offset }, { waitMs: COMMAND_WAIT_MS });
    } catch (error) {
      const start = isOutOfRange(error) ? await edgeOf(this.#link, place, "start") : offset;
      if (start <= offset) throw error;
      const reason = `Kafka removed the commands from this offset up to ${start} before a worker had read them`;
      await this.#write({ deadLetter: this.#deadLetter({ offset, key: "", value: null }, reason) });
      return { records: [], next: start };
    }
  }

  async #write(write: Write, settled: readonly TopicDelivery[] = []): Promise<void> {
    const settles = [...(write.settles ?? []), ...settled.map(({ offset }) => offset)];
    const erases = [...(write.erases ?? []), ...settled.flatMap(({ payload }) => payload ?? [])];
    await this.#writer.write({ ...write, settles, erases });
    this.#onRoom?.();
  }

  #takeOne(delivery: TopicDelivery): TopicDelivery[] {
    return this.#take(delivery.command.run, (each) => each === delivery);
  }

  #take(run: string, isTaken: (delivery: TopicDelivery) => boolean): TopicDelivery[] {
    const all = this.#unsettled.get(run) ?? [];
    const left = all.filter((delivery) => !isTaken(delivery));
    if (left.length > 0) this.#unsettled.set(run, left);
    else this.#unsettled.delete(run);
    return all.filter(isTaken);
  }

  #deadLetter({ offset, key, value }: Pick<StoredRecord, "offset" | "key" | "value">, why: string): NewRecord {
    const reason = why.slice(0, REASON_CHARS);
    this.#options.onDeadLetter(reason);
    const record = value?.subarray(0, DEAD_LETTER_BYTES).toString() ?? null;
    const { partition } = this.#options;
    const letter = { v: RECORD_VERSION, at: new Date().toISOString(), reason, partition, offset, record };
    return { key: key.slice(0, REASON_CHARS) || null, value: toJson(letter) };
  }
}
