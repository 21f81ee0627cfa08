import { setTimeout as sleep } from "node:timers/promises";
import { isJsonObject, parseStored } from "../../../../schemas/json.ts";
import { readEvent } from "../../../../schemas/read-event.ts";
import type { Event } from "../../../../schemas/types.ts";
import type { QueueFeed } from "../../../hosting/queue/queue-shift.ts";
import type { QueueListener } from "../../../hosting/queue/queue-worker.ts";
import type { QueuedCall, QueueNews } from "../../../runtime/ports.ts";
import { isCopy } from "../copies.ts";
import { follow } from "../driver/following.ts";
import {
  committedOffset,
  edgeOf,
  type Group,
  isPassing,
  Link,
  type NewRecord,
  plainSend,
  type StoredRecord,
} from "../driver/index.ts";
import { RECORD_VERSION } from "../format.ts";
import type { Layout } from "../layout.ts";
import { loadPayload, payloadOf } from "../payloads.ts";
import { RunReader } from "../run-reader.ts";
import type { Span } from "../spans.ts";
import { answerRecords, Request } from "./records.ts";

const POLL_MS = 20;
const RETRY_MS = 1000;
const IDLE_MS = 60_000;
/** A request may come before its event, which is late if this worker is behind, and never comes if its writer died. */
const EVENT_WAIT_MS = 15 * 60_000;
/** Past this, no more requests are read until some runs have been loaded. */
const MAX_LOADING = 200;

export interface QueueParts {
  readonly queue: string;
  readonly reads: Link;
  readonly layout: Layout;
  readonly group: Group;
  /** A run has been deleted. */
  readonly onErased: (run: string) => Promise<void>;
  readonly onRunFailure: (error: unknown, run: string) => void;
}

interface Following {
  /** The events that have come, and that the listener has yet to get. They wait while its history is being loaded. */
  readonly early: Event[];
  /** Of its latest request. The next owner starts there if a call is still open, since any request shows it all of them. */
  offset: number;
  seq: number;
  spans: Span[];
  heardMs: number;
}

/** One partition of a queue, on the worker that has it. It follows the same partition of the events. */
export class QueuePartition implements QueueFeed {
  readonly #partition: number;
  readonly #parts: QueueParts;
  readonly #listener: QueueListener;
  readonly #requests: Link;
  readonly #events: Link;
  readonly #answers: Link;
  readonly #reader: RunReader;
  readonly #runs: Map<string, Following> = new Map();
  readonly #outbox: NewRecord[] = [];
  #nextRequest: number | undefined;
  #nextEvent = 0;
  /** The end of all that a request or the events have shown to be committed. */
  #eventsEnd = 0;
  #isSending = false;

  constructor(partition: number, parts: QueueParts, listener: QueueListener) {
    const { reads, layout } = parts;
    this.#partition = partition;
    this.#parts = parts;
    this.#listener = listener;
    this.#requests = new Link(reads.settings);
    this.#events = new Link(reads.settings);
    this.#answers = new Link(reads.settings);
    this.#reader = new RunReader(reads, layout, partition, () => this.#eventsEnd);
  }

  /** Where the next owner must start. */
  get progress(): number | undefined {
    // What it has let go of in a drain is still to be done.
    if (this.#listener.isLeaving || this.#nextRequest === undefined) return undefined;
    let least = this.#nextRequest;
    for (const [id, { seq, offset }] of this.#runs) {
      const run = this.#listener.progressOf(id);
      const isOpen = !run || run.seq < seq || run.hasCalls;
      if (isOpen) least = Math.min(least, offset);
    }
    return least;
  }

  /** Tells the listener of the runs that have calls, until it rejects. The partition must then be taken afresh. */
  async follow(): Promise<void> {
    this.#nextEvent = await edgeOf(this.#events, this.#parts.layout.place("events", this.#partition), "stable");
    this.#eventsEnd = this.#nextEvent;
    await Promise.race([this.#readRequests(), this.#readEvents()]);
  }

  /** What is lost on the way is sent again by the call. */
  send({ queue: _, ...call }: QueuedCall, news: QueueNews): void {
    this.#outbox.push(...answerRecords({ ...call, ...news }));
    if (!this.#isSending) void this.#flush();
  }

  close(): void {
    this.#runs.clear();
    for (const link of [this.#requests, this.#events, this.#answers]) link.close();
  }

  async #readRequests(): Promise<void> {
    const { layout, queue, group } = this.#parts;
    const link = this.#requests;
    const place = layout.ofQueue("queue", queue, this.#partition);
    const committed = await committedOffset(link, group, this.#partition);
    const first = await edgeOf(link, place, "start");
    const loading = (): number => [...this.#runs.keys()].filter((id) => !this.#listener.progressOf(id)).length;
    for await (const { records, next } of follow(link, { ...place, offset: Math.max(committed, first) })) {
      for (const record of records) {
        while (loading() >= MAX_LOADING) await sleep(POLL_MS);
        if (!this.#listener.isLeaving) this.#take(record);
      }
      this.#nextRequest = next;
      this.#forgetIdle();
    }
  }

  #forgetIdle(): void {
    for (const [id, { seq, heardMs }] of this.#runs) {
      const run = this.#listener.progressOf(id);
      if (!run || run.hasCalls) continue;
      if (Date.now() - heardMs > (run.seq < seq ? EVENT_WAIT_MS : IDLE_MS)) this.#forget(id);
    }
  }

  #take({ value, offset }: StoredRecord): void {
    const request = Request.safeParse(parseStored(value)).data;
    if (!request) return;
    const known = this.#runs.get(request.run);
    const latest = { offset, seq: request.seq, spans: request.spans, heardMs: Date.now() };
    const following = Object.assign(known ?? { early: [] }, latest);
    this.#runs.set(request.run, following);
    if (!known) void this.#load(request.run, following);
  }

  async #load(id: string, following: Following): Promise<void> {
    const { spans } = following;
    const end = (spans.at(-1) as Span)[1];
    const all: Span[] = end < this.#nextEvent ? [...spans, [end, this.#nextEvent]] : spans;
    this.#eventsEnd = Math.max(this.#eventsEnd, end);
    try {
      const { events } = await this.#reader.load(id, { v: RECORD_VERSION, live: false, spans: all });
      if (this.#runs.get(id) !== following) return;
      // With what has come meanwhile, or a call that is already over would be begun.
      const since = following.early.splice(0).filter(({ seq }) => seq > events.length);
      this.#listener.begin(id, [...events, ...since]);
    } catch (error) {
      // No other request may come for this call, so trouble that passes is waited out.
      const mayPass = isPassing(error);
      if (mayPass) await sleep(RETRY_MS, undefined, { ref: false });
      if (this.#runs.get(id) !== following) return;
      // A sweep may have moved the run, and then a later request says where to.
      if (mayPass || following.spans !== spans) return this.#load(id, following);
      this.#fail(id, error);
    }
  }

  async #readEvents(): Promise<void> {
    const { layout, onErased, onRunFailure } = this.#parts;
    const from = { ...layout.place("events", this.#partition), offset: this.#nextEvent };
    for await (const { records, next } of follow(this.#events, from)) {
      // From here on, a run that is taken up loads these itself.
      const followed = new Map(records.map(({ key }) => [key, this.#runs.get(key)]));
      this.#nextEvent = next;
      this.#eventsEnd = Math.max(this.#eventsEnd, next);
      for (const record of records) {
        const following = followed.get(record.key);
        if (following && !isCopy(record)) await this.#note(record, following);
      }
      for (const [id, following] of followed) this.#catchUp(id, following);
      for (const { key, value } of records)
        if (value === null) await onErased(key).catch((error) => onRunFailure(error, key));
    }
  }

  async #note({ key, value, offset }: StoredRecord, following: Following): Promise<void> {
    const { reads, layout } = this.#parts;
    const stored = parseStored(value);
    const payload = payloadOf(stored);
    const whole = payload ? await loadPayload(reads, layout.place("payloads", this.#partition), payload) : stored;
    try {
      if (isJsonObject(whole)) following.early.push(readEvent(whole, () => `offset ${offset} of the events`));
      else this.#forget(key);
    } catch (error) {
      this.#fail(key, error);
    }
  }

  #catchUp(id: string, following: Following | undefined): void {
    if (!following || this.#runs.get(id) !== following || !this.#listener.progressOf(id)) return;
    following.heardMs = Date.now();
    try {
      this.#listener.apply(id, following.early.splice(0));
      const run = this.#listener.progressOf(id);
      if (run?.hasEnded && run.seq >= following.seq) this.#forget(id);
    } catch (error) {
      this.#fail(id, error);
    }
  }

  /** Its call then goes undelivered, and is asked for again. */
  #fail(id: string, error: unknown): void {
    this.#forget(id);
    this.#parts.onRunFailure(error, id);
  }

  #forget(id: string): void {
    this.#runs.delete(id);
    this.#listener.forget(id);
  }

  async #flush(): Promise<void> {
    const { layout, queue } = this.#parts;
    const send = plainSend(this.#answers, { retryMs: 0 });
    this.#isSending = true;
    while (this.#outbox.length > 0)
      await send(layout.ofQueue("answers", queue, this.#partition), this.#outbox.splice(0)).catch(() => {});
    this.#isSending = false;
  }
}
