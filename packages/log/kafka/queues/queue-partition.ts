import { setTimeout as sleep } from "node:timers/promises";
import { isJsonObject, parseStored } from "../../../../schemas/json.ts";
import { readEvent } from "../../../../schemas/read-event.ts";
import type { Event } from "../../../../schemas/types.ts";
import { FollowedRun } from "../../../hosting/queue/followed-run.ts";
import type { QueueContext } from "../../../hosting/queue/taken-call.ts";
import { isCopy } from "../copies.ts";
import {
  committedOffset,
  edgeOf,
  fetchPage,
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

const WAIT_MS = 5000;
const POLL_MS = 20;
const RETRY_MS = 1000;
const IDLE_MS = 60_000;
/** A request may come before its event, which is late if this worker is behind, and never comes if its writer died. */
const EVENT_WAIT_MS = 15 * 60_000;
/** Past this, no more requests are read until some runs have been loaded. */
const MAX_LOADING = 200;

export interface QueueParts extends Omit<QueueContext, "send"> {
  readonly reads: Link;
  readonly layout: Layout;
  readonly group: Group;
  readonly drainLimitMs: number;
  /** The folders that this worker keeps for runs. */
  readonly kept: { dropRun(run: string): Promise<void>; dropPartition(partition: number): Promise<void> };
  readonly onRunFailure: (error: unknown, run: string) => void;
}

interface Following {
  /** Undefined while its history is being loaded. The events that come meanwhile wait in `early`. */
  run?: FollowedRun;
  readonly early: Event[];
  /** Of its latest request. The next owner starts there if a call is still open, since any request shows it all of them. */
  offset: number;
  seq: number;
  spans: Span[];
  heardMs: number;
}

/** One partition of a queue, on the worker that has it. It follows the same partition of the events. */
export class QueuePartition {
  /** Rejects once the partition must be taken afresh. */
  readonly failure: Promise<never>;
  readonly #partition: number;
  readonly #parts: QueueParts;
  readonly #links: readonly [requests: Link, events: Link, answers: Link];
  readonly #reader: RunReader;
  readonly #runs: Map<string, Following> = new Map();
  readonly #outbox: NewRecord[] = [];
  #nextRequest: number | undefined;
  #nextEvent = 0;
  /** The end of all that a request or the events have shown to be committed. */
  #eventsEnd = 0;
  #isSending = false;
  #isLeaving = false;

  constructor(partition: number, parts: QueueParts) {
    const { reads, layout } = parts;
    this.#partition = partition;
    this.#parts = parts;
    this.#links = [new Link(reads.settings), new Link(reads.settings), new Link(reads.settings)];
    this.#reader = new RunReader(reads, layout, partition, () => this.#eventsEnd);
    this.failure = this.#work();
  }

  /** Where the next owner must start. */
  get progress(): number | undefined {
    const isOpen = ({ run, seq }: Following): boolean => !run || run.state.seq < seq || run.calls.length > 0;
    // What it has let go of in a drain is still to be done.
    if (this.#isLeaving || this.#nextRequest === undefined) return undefined;
    return [...this.#runs.values()]
      .filter(isOpen)
      .reduce((least, { offset }) => Math.min(least, offset), this.#nextRequest);
  }

  get openCalls(): number {
    return [...this.#runs.values()].reduce((sum, { run }) => sum + (run?.calls.length ?? 0), 0);
  }

  /** Resolves once its claimed calls have ended and are recorded, or `signal` aborts. */
  async drain(signal: AbortSignal): Promise<void> {
    // Nobody else can have the partition meanwhile, so it goes on taking calls. Not to the end, or a drain might have none.
    const untilMs = Date.now() + this.#parts.drainLimitMs / 2;
    const mustStay = (): boolean =>
      [...this.#runs.values()].some(({ run }) => run?.calls.some((call) => call.mustFinish));
    while (mustStay() && Date.now() < untilMs && !signal.aborted) await sleep(POLL_MS);
    this.#isLeaving = true;
    for (const { run } of this.#runs.values()) run?.drain();
    while (this.openCalls > 0 && !signal.aborted) await sleep(POLL_MS);
  }

  async close(): Promise<void> {
    this.#isLeaving = true;
    for (const link of this.#links) link.close();
    const runs = [...this.#runs.values()].flatMap(({ run }) => run ?? []);
    const ending = runs.flatMap(({ calls }) => calls.map(({ done }) => done));
    for (const id of [...this.#runs.keys()]) this.#forget(id);
    await Promise.all(ending);
  }

  async #work(): Promise<never> {
    const { layout } = this.#parts;
    this.#nextEvent = await edgeOf(this.#links[1], layout.place("events", this.#partition), "stable");
    this.#eventsEnd = this.#nextEvent;
    return Promise.race([this.#readRequests(), this.#readEvents()]);
  }

  async #readRequests(): Promise<never> {
    const { layout, queue, group } = this.#parts;
    const [link] = this.#links;
    const place = layout.ofQueue("queue", queue, this.#partition);
    const committed = await committedOffset(link, group, this.#partition);
    const first = await edgeOf(link, place, "start");
    for (let offset = Math.max(committed, first); ; ) {
      const { records, next } = await fetchPage(link, { ...place, offset }, { waitMs: WAIT_MS });
      for (const record of records) {
        while ([...this.#runs.values()].filter(({ run }) => !run).length >= MAX_LOADING) await sleep(POLL_MS);
        if (!this.#isLeaving) this.#take(record);
      }
      offset = next;
      this.#nextRequest = next;
      for (const [id, { run, seq, heardMs }] of this.#runs)
        if (run?.calls.length === 0 && Date.now() - heardMs > (run.state.seq < seq ? EVENT_WAIT_MS : IDLE_MS))
          this.#forget(id);
    }
  }

  #take({ value, offset }: StoredRecord): void {
    const request = Request.safeParse(parseStored(value)).data;
    if (!request) return;
    const known = this.#runs.get(request.run);
    const following = Object.assign(known ?? { early: [] }, {
      offset,
      seq: request.seq,
      spans: request.spans,
      heardMs: Date.now(),
    });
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
      if (this.#runs.get(id) !== following || this.#isLeaving) return;
      const send: QueueContext["send"] = ({ queue: _, ...call }, news) => this.#send({ ...call, ...news });
      // With what has come meanwhile, or a call that is already over would be begun.
      const history = [...events, ...following.early.splice(0).filter(({ seq }) => seq > events.length)];
      following.run = new FollowedRun(history, { ...this.#parts, send });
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

  async #readEvents(): Promise<never> {
    const place = this.#parts.layout.place("events", this.#partition);
    for (;;) {
      const { records, next } = await fetchPage(
        this.#links[1],
        { ...place, offset: this.#nextEvent },
        { waitMs: WAIT_MS },
      );
      // From here on, a run that is taken up loads these itself.
      const followed = records.map((record) => [record, this.#runs.get(record.key)] as const);
      this.#nextEvent = next;
      this.#eventsEnd = Math.max(this.#eventsEnd, next);
      for (const [record, following] of followed) if (following && !isCopy(record)) await this.#note(record, following);
      for (const [id, following] of new Map(followed.map(([{ key }, each]) => [key, each])))
        this.#catchUp(id, following);
      for (const { key, value } of records)
        if (value === null) await this.#parts.kept.dropRun(key).catch((error) => this.#parts.onRunFailure(error, key));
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
    if (!following?.run || this.#runs.get(id) !== following) return;
    following.heardMs = Date.now();
    try {
      following.run.apply(following.early.splice(0));
      if (following.run.state.hasEnded && following.run.state.seq >= following.seq) this.#forget(id);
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
    const run = this.#runs.get(id)?.run;
    this.#runs.delete(id);
    run?.stop();
    if (run) void this.#parts.ports.tools.release(run.state.context.nonce).catch(() => {});
  }

  #send(answer: { readonly run: string }): void {
    this.#outbox.push(...answerRecords(answer));
    if (!this.#isSending) void this.#flush();
  }

  async #flush(): Promise<void> {
    const { layout, queue } = this.#parts;
    const send = plainSend(this.#links[2], { retryMs: 0 });
    this.#isSending = true;
    while (this.#outbox.length > 0)
      await send(layout.ofQueue("answers", queue, this.#partition), this.#outbox.splice(0)).catch(() => {});
    this.#isSending = false;
  }
}
