import type { Event, RunEntry } from "../../../schemas/types.ts";
import type { CommandWindow } from "./command-window.ts";
import type { FencedWriter, NewRecord, Place, Send } from "./driver/index.ts";
import { eventRecords } from "./event-records.ts";
import type { Layout, TopicName } from "./layout.ts";
import { type Payload, tombstonesOf } from "./payloads.ts";
import { requestRecord } from "./queues/records.ts";
import type { RunIndex, SweepState } from "./run-index.ts";
import { reaches } from "./spans.ts";

/** More than the markers that can lie past `eventsEnd`: those of a commit that was repeated. */
const MARKER_OFFSETS = 32;

/** A run whose events are written again, at the end of the partition. */
export interface Move {
  readonly run: string;
  /** `send` is for their payloads. */
  copy(send: Send): Promise<NewRecord[]>;
}

/** What must be stored whole or not at all. */
export interface Write {
  /** `becomes` says what the index holds for the run afterwards. */
  readonly change?: {
    readonly run: string;
    readonly becomes: "live" | "resting" | "erased";
    readonly events?: readonly Event[];
    readonly entry?: RunEntry | undefined;
    /** When the run is next to be woken. Without it, that stays as it is. */
    readonly expiryMs?: number | undefined;
    /** The queues that its events make requests of. */
    readonly queues?: readonly string[];
  };
  /** Offsets in the commands partition. */
  readonly settles?: readonly number[];
  readonly erases?: readonly Payload[];
  readonly deadLetter?: NewRecord;
  /** Only through `writeAlone`, or the run could have gone on since it was read. */
  readonly moves?: readonly Move[];
  /** What changes in the checkpoint. */
  readonly sweep?: Partial<SweepState>;
}

export interface WriterParts {
  readonly layout: Layout;
  readonly partition: number;
  readonly writer: FencedWriter;
  readonly index: RunIndex;
  readonly window: CommandWindow;
  readonly eventsEnd: number;
  readonly onFailure: (error: unknown) => void;
}

interface WaitingWrite {
  readonly write: Write | (() => Promise<Write>);
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

const queuesAskedBy = (writes: readonly Write[]): string[] => [
  ...new Set(writes.flatMap(({ change }) => change?.queues ?? [])),
];

/** Makes one commit at a time, which carries whatever all the partition's runs brought during the last. */
export class PartitionWriter {
  /** Past the last event that has been committed. */
  eventsEnd: number;
  /** The offset of the oldest command that is not settled, as last committed. */
  nextCommand: number;
  /** Until this resolves, the index may name copies that are not committed. */
  moved: Promise<void> = Promise.resolve();
  readonly #parts: WriterParts;
  /** It holds at most one batch of each open run, and what the command window lets in. */
  readonly #waiting: WaitingWrite[] = [];
  #loop: Promise<void> | undefined;
  #failure: unknown;

  constructor(parts: WriterParts) {
    this.#parts = parts;
    this.eventsEnd = parts.eventsEnd;
    this.nextCommand = parts.window.position;
  }

  write(write: Write): Promise<void> {
    return this.#add(write);
  }

  /** Nothing else is written from the moment that `prepare` is called until what it returns has been committed. */
  writeAlone(prepare: () => Promise<Write>): Promise<void> {
    return this.#add(prepare);
  }

  #add(write: WaitingWrite["write"]): Promise<void> {
    if (this.#failure) return Promise.reject(this.#failure);
    return new Promise((resolve, reject) => {
      this.#waiting.push({ write, resolve, reject });
      this.#loop ??= this.#work();
    });
  }

  /** Resolves once all that waits has been committed, or has failed. */
  async flushed(): Promise<void> {
    await this.#loop;
  }

  async #work(): Promise<void> {
    // A turn of the event loop lets the runs that the last commit woke join the next.
    await new Promise(setImmediate);
    while (this.#waiting.length > 0) {
      const alone = this.#waiting.findIndex(({ write }) => typeof write === "function");
      const group = this.#waiting.splice(0, alone < 0 ? this.#waiting.length : Math.max(alone, 1));
      const writes: Write[] = [];
      for (const { write, reject } of group) {
        // A failure to prepare has written nothing, and so spoils no other write.
        const ready = typeof write === "function" ? await write().catch(reject) : write;
        if (ready) writes.push(ready);
      }
      try {
        const transaction = this.#transact(writes);
        if (writes.some(({ moves }) => moves)) this.moved = transaction;
        await transaction;
        for (const { resolve } of group) resolve();
      } catch (error) {
        this.#failure = error;
        this.#parts.onFailure(error);
        for (const { reject } of [...group, ...this.#waiting.splice(0)]) reject(error);
      }
      await new Promise(setImmediate);
    }
    this.#loop = undefined;
  }

  async #transact(writes: readonly Write[]): Promise<void> {
    const { writer, index, window, layout, partition } = this.#parts;
    const changes = writes.flatMap(({ change }) => change ?? []);
    const isAlone = this.#areOnlyEvents(writes);
    const settled = writes.flatMap(({ settles }) => settles ?? []);
    const hasEvents = changes.some(({ events, becomes }) => events?.length || becomes === "erased");
    const movesIndex =
      settled.length > 0 || changes.some(({ run, becomes }) => becomes !== "live" || !index.isLive(run));
    await writer.include([
      ...(hasEvents && !isAlone ? [this.#place("events")] : []),
      ...(isAlone ? [] : queuesAskedBy(writes).map((queue) => layout.ofQueue("queue", queue, partition))),
      ...(movesIndex ? [this.#place("index")] : []),
    ]);

    const tombstones = writes.flatMap(({ erases = [] }) => erases.flatMap(tombstonesOf));
    await writer.send(this.#place("payloads"), tombstones);
    for (const { sweep } of writes) Object.assign(index.sweep, sweep);
    const moves = writes.flatMap((write) => write.moves ?? []);
    // With no transaction the requests go first: one without its event does nothing, but an event without one would wait.
    if (isAlone) await this.#sendRequests(writes, writer.sendAlone);
    const eventsEnd = await (moves.length > 0 ? this.#sendMoves(moves) : this.#sendChanges(changes, isAlone));
    if (!isAlone) await this.#sendRequests(writes, writer.send);
    const deadLetters = writes.flatMap(({ deadLetter }) => deadLetter ?? []);
    await writer.send(this.#parts.layout.place("dead-letters"), deadLetters);

    for (const offset of settled) window.settle(offset);
    const isDue = settled.length > 0 || index.hasChanges || writes.some(({ sweep }) => sweep);
    const commands = isDue ? window.checkpoint : undefined;
    if (commands) {
      const offsets = await writer.send(this.#place("index"), index.takeRecords({ commands, events: eventsEnd }));
      index.written(offsets.at(-1) as number);
    }
    await writer.commit();
    this.eventsEnd = eventsEnd;
    this.nextCommand = commands?.next ?? this.nextCommand;
  }

  /** Whether they only add events to live runs, where the index as it stands will lead a reader to them. */
  #areOnlyEvents(writes: readonly Write[]): boolean {
    const { index } = this.#parts;
    const end = writes.reduce(
      (sum, { change }) => sum + (change?.events?.length ?? 0),
      this.eventsEnd + MARKER_OFFSETS,
    );
    return writes.every(
      ({ change, settles, erases, deadLetter, moves, sweep }) =>
        !(settles?.length || erases?.length || deadLetter || moves || sweep) &&
        change?.becomes === "live" &&
        index.isLive(change.run) &&
        (change.expiryMs === undefined || change.expiryMs === index.expiryMsOf(change.run)) &&
        reaches(index.spansOf(change.run), end),
    );
  }

  async #sendRequests(writes: readonly Write[], send: Send): Promise<void> {
    const { index, layout, partition } = this.#parts;
    for (const queue of queuesAskedBy(writes)) {
      const requests = writes.flatMap(({ change }) =>
        change?.queues?.includes(queue)
          ? requestRecord(change.run, change.events?.at(-1)?.seq ?? 0, index.spansOf(change.run))
          : [],
      );
      await send(layout.ofQueue("queue", queue, partition), requests);
    }
  }

  /** Returns the new end of the events. */
  async #sendChanges(changes: readonly NonNullable<Write["change"]>[], isAlone: boolean): Promise<number> {
    const { writer, index } = this.#parts;
    const records: NewRecord[][] = [];
    for (const { run, becomes, events = [], entry } of changes) {
      if (becomes === "erased") records.push([{ key: run, value: null }]);
      else records.push(await eventRecords(writer.send, this.#place("payloads"), events, entry));
    }
    const offsets = await (isAlone ? writer.sendAlone : writer.send)(this.#place("events"), records.flat());
    const end = (offsets.at(-1) ?? this.eventsEnd - 1) + 1;
    for (const [at, { run, becomes, expiryMs, entry }] of changes.entries()) {
      const own = offsets.splice(0, records[at]?.length);
      if (becomes === "erased") index.remove(run);
      else if (becomes === "live" || own.length > 0) index.markLive(run, own);
      if (expiryMs !== undefined) index.setExpiry(run, expiryMs);
      if (entry) index.setShare(run, entry.share);
      if (becomes === "resting") index.markResting(run);
    }
    return end;
  }

  /** Returns the new end of the events. */
  async #sendMoves(moves: readonly Move[]): Promise<number> {
    const { writer, index } = this.#parts;
    const records: NewRecord[][] = [];
    for (const { copy } of moves) records.push(await copy(writer.send));
    const offsets = await writer.send(this.#place("events"), records.flat());
    const end = (offsets.at(-1) ?? this.eventsEnd - 1) + 1;
    for (const [at, { run }] of moves.entries()) index.move(run, offsets.splice(0, records[at]?.length));
    return end;
  }

  #place(name: TopicName): Place {
    return this.#parts.layout.place(name, this.#parts.partition);
  }
}
