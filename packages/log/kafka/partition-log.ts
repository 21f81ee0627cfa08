import { randomUUID } from "node:crypto";
import { ArtelError, messageOf } from "../../../schemas/errors.ts";
import type { Share } from "../../../schemas/types.ts";
import type { Claim, Delivery, Replayed } from "../../hosting/custody.ts";
import { isOfLog } from "../../hosting/custody.ts";
import { isDamage } from "../../hosting/refusals.ts";
import type { PartitionCustody } from "../../hosting/run-shift.ts";
import { isForRun } from "../../hosting/store.ts";
import type { Journal } from "../../runtime/index.ts";
import { listingOf } from "../listing.ts";
import { CommandWindow } from "./command-window.ts";
import { acceptedMsOf, type LogCommand, readLetter } from "./commands.ts";
import { isOutOfRange } from "./driver/errors.ts";
import { follow } from "./driver/following.ts";
import type { NewRecord } from "./driver/index.ts";
import { Link } from "./driver/link.ts";
import type { Page } from "./driver/reading.ts";
import { edgeOf, type StoredRecord } from "./driver/reading.ts";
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
import { Waker } from "./waker.ts";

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
  /** How long the records of a deleted run may stay in the topics. */
  readonly eraseLimitMs: number;
  readonly queues?: Pick<QueueClient, "prepare" | "whenOpen"> | undefined;
  /** Nothing more can be written. Only a new owner can tell what became of the last transaction. */
  readonly onFailure: (error: unknown) => void;
  readonly onDeadLetter: (reason: string) => void;
  readonly onProblem: (error: unknown, run?: string) => void;
}

/** The live runs of every partition come first. A command that needs the whole index does not wait for this. */
const WARM_UP_DELAY_MS = 15_000;
const MAX_OPEN_COMMANDS = 256;
const DEAD_LETTER_BYTES = 64 * 1024;
const REASON_CHARS = 2000;
const NO_RUN: StoredRun = { events: [], payloads: [] };

/** One partition of the log, in the hands of its only writer. The caller sees to it that a run has one journal at a time. */
export class PartitionLog implements PartitionCustody {
  readonly sweep: Sweep;
  readonly #options: PartitionOptions;
  readonly #link: Link;
  readonly #index: RunIndex;
  readonly #window: CommandWindow;
  readonly #writer: PartitionWriter;
  readonly #reader: RunReader;
  readonly #waker: Waker;
  /** By run. */
  readonly #unsettled: Map<string, TopicDelivery[]> = new Map();
  /** Nobody else writes while this lasts, and what an earlier owner knew may be out of date. */
  readonly #birth: string = randomUUID();
  #onRoom: (() => void) | undefined;

  private constructor(options: PartitionOptions, link: Link, parts: WriterParts) {
    this.#options = options;
    this.#link = link;
    this.#index = parts.index;
    this.#window = parts.window;
    this.#writer = new PartitionWriter(parts);
    this.#reader = new RunReader(options.reads, options.layout, options.partition, () => this.#writer.eventsEnd);
    this.sweep = new Sweep({ ...options, index: this.#index, writer: this.#writer });
    const commands = options.layout.place("commands", options.partition);
    this.#waker = new Waker(options.reads, commands, this.#index, options.onFailure);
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
      await writer.fence(events, layout.place("index", partition), layout.place("payloads", partition));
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

  leftRuns(): string[] {
    return this.#index.liveRuns;
  }

  shareOf(run: string): Share | undefined {
    return this.#index.shareOf(run);
  }

  /** All of the partition's runs are this writer's already. */
  async claim(run: string): Promise<Claim> {
    return {
      posted: [],
      open: (known) => this.journal(run, known?.birth === this.#birth ? known : undefined),
      birth: () => this.#birth,
      erase: async (command, _, removeRemains) => {
        // First, since after a crash only a command that is not settled comes again.
        await removeRemains().catch((error) => this.#options.onProblem(error, run));
        await this.#erase(run, command);
      },
      release: async ({ rests }) => {
        if (rests && this.#index.isLive(run)) await this.#write({ change: { run, becomes: "resting" } });
      },
    };
  }

  follow(deliver: (delivery: Delivery) => void, fail: (error: unknown) => void): () => void {
    let isFollowing = true;
    const read = async (): Promise<void> => {
      for await (const delivery of this.commands()) {
        if (!isFollowing) return;
        const { command, acceptedMs } = delivery;
        const purpose = isForRun(command) ? "serve" : "record";
        deliver({ command, acceptedMs, purpose, refuse: (error) => this.#refuse(delivery, error) });
      }
    };
    read().catch((error) => {
      if (isFollowing) fail(error);
    });
    return () => {
      isFollowing = false;
    };
  }

  get nextCommand(): number {
    return this.#writer.nextCommand;
  }

  /** Until `signal` aborts, wakes runs and sweeps deleted ones away. It also reads the rest of the index. */
  keepUp(signal: AbortSignal): void {
    const { eraseLimitMs, onFailure, onProblem } = this.#options;
    const readOlder = (): Promise<void> => this.#index.readOlder().then(() => this.#waker.setAlarm(), onFailure);
    const warmUp = setTimeout(readOlder, WARM_UP_DELAY_MS).unref();
    signal.addEventListener("abort", () => clearTimeout(warmUp));
    this.#waker.start();
    void this.sweep.keepUp(eraseLimitMs, signal, onProblem);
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

  async journal(run: string, known?: Replayed): Promise<Journal> {
    const history = (known ?? (await this.load(run))).events;
    let seq = history.length;
    let listed = "";
    return {
      history,
      state: known?.state,
      // Only a command, by its place in line, shows that no earlier reply is still on its way.
      heardUntilMs: (_, acceptedMs = 0) => acceptedMs,
      append: async ({ events, entry, expiryMs, commands, isCopy }) => {
        if (events.some((event, index) => event.run !== run || event.seq !== seq + index + 1))
          throw new ArtelError(
            "fenced",
            `The batch does not follow event ${seq} of run ${run}.`,
            "Open the run again.",
          );
        seq += events.length;
        if (isCopy)
          return this.#write(
            { change: { run, becomes: "resting", events, entry, expiryMs } },
            this.#takeByIds(run, commands),
          );
        const listing = listingOf(entry);
        const queues: string[] = [];
        // A fork has calls open that no request of its own has announced.
        const asking = events.some(({ type }) => type === "run.recovered") ? [...history, ...events] : events;
        const closed: string[] = [];
        for (const queue of queuesOf(asking)) {
          const isOpen = await this.#options.queues?.prepare(queue, run);
          (isOpen ? queues : closed).push(queue);
        }
        const change = {
          run,
          becomes: "live",
          events,
          queues,
          expiryMs,
          entry: listing === listed ? undefined : entry,
        } as const;
        if (events.length > 0) listed = listing;
        await this.#write({ change }, this.#takeByIds(run, commands));
        for (const queue of closed) this.#options.queues?.whenOpen(queue, run, () => this.#askLate(queue, run));
      },
    };
  }

  /** The commands that no owner has settled, in order and without end. Junk goes to the dead letters. */
  async *commands(): AsyncGenerator<TopicDelivery> {
    const { reads, layout, partition } = this.#options;
    for await (const { records, next } of this.#commandPages()) {
      for (const record of records) {
        while (this.#window.size >= MAX_OPEN_COMMANDS) await this.#nextRoom();
        const { offset } = record;
        const isNew = this.#window.admit(offset);
        if (!isNew) continue;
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

  /** Resolves once all that waits has been committed, or has failed. */
  flushed(): Promise<void> {
    return this.#writer.flushed();
  }

  /** What is still being written fails. */
  close(): void {
    this.#waker.stop();
    this.#link.close();
  }

  /** Sends the request that could not go with its event. After a crash, the run's recovery does. */
  #askLate(queue: string, run: string): void {
    const request = async (): Promise<Write> =>
      this.#index.isLive(run) ? { change: { run, becomes: "live", queues: [queue] } } : {};
    // A failure is reported through `onFailure`.
    this.#writer.writeAlone(request).catch(() => {});
  }

  async *#commandPages(): AsyncGenerator<Page> {
    const place = this.#options.layout.place("commands", this.#options.partition);
    for (;;) {
      try {
        yield* follow(this.#link, { ...place, offset: this.#window.position });
      } catch (error) {
        const offset = this.#window.position;
        const start = isOutOfRange(error) ? await edgeOf(this.#link, place, "start") : offset;
        if (start <= offset) throw error;
        const reason = `Kafka removed the commands from this offset up to ${start} before a worker had read them`;
        await this.#write({ deadLetter: this.#deadLetter({ offset, key: "", value: null }, reason) });
        this.#window.skipTo(start);
      }
    }
  }

  #nextRoom(): Promise<void> {
    return new Promise((resolve) => {
      this.#onRoom = resolve;
    });
  }

  async #erase(run: string, command: string): Promise<void> {
    const { payloads } = await this.load(run).catch((error) => (isDamage(error) ? NO_RUN : Promise.reject(error)));
    await this.#write({ change: { run, becomes: "erased" }, erases: payloads }, this.#takeByIds(run, [command]));
  }

  /** Settles the command, unless a batch has, and files it as a dead letter. */
  async #refuse(delivery: TopicDelivery, error: unknown): Promise<void> {
    if (isOfLog(error)) return;
    const { command, offset } = delivery;
    const deadLetter = this.#deadLetter({ offset, key: command.run, value: toJson(command) }, messageOf(error));
    const settled = this.#take(command.run, (each) => each === delivery);
    await this.#write({ deadLetter }, settled).catch(this.#options.onFailure);
  }

  async #write(write: Write, settled: readonly TopicDelivery[] = []): Promise<void> {
    const settles = [...(write.settles ?? []), ...settled.map(({ offset }) => offset)];
    const erases = [...(write.erases ?? []), ...settled.flatMap(({ payload }) => payload ?? [])];
    await this.#writer.write({ ...write, settles, erases });
    for (const { command } of settled) if (command.type === "expire") this.#waker.afterExpire(command.run);
    this.#waker.setAlarm();
    this.#onRoom?.();
  }

  #takeByIds(run: string, ids: readonly string[]): TopicDelivery[] {
    return this.#take(run, ({ command }) => ids.includes(command.id));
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
