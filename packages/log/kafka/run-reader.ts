import { parseStored } from "../../../schemas/json.ts";
import { damagedLog, readEvent } from "../../../schemas/read-event.ts";
import type { Event } from "../../../schemas/types.ts";
import { withoutRepeats } from "./copies.ts";
import { isOutOfRange, type Link, nextPage, type StoredRecord } from "./driver/index.ts";
import type { Layout } from "./layout.ts";
import { loadPayload, type Payload, payloadOf } from "./payloads.ts";
import type { IndexEntry } from "./run-index.ts";
import { extend, SPAN_GAP, type Span } from "./spans.ts";

export interface StoredRun {
  readonly events: readonly Event[];
  readonly payloads: readonly Payload[];
}

interface Search {
  readonly run: string;
  readonly entry: IndexEntry;
  readonly found: StoredRecord[];
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

const GUESSED_RECORD_BYTES = 1024;
const LEAST_FETCH_BYTES = 16 * 1024;
const MOST_FETCH_BYTES = 256 * 1024;

/** Loads runs from one events partition. Those asked for at about the same time share one pass over it. */
export class RunReader {
  readonly #link: Link;
  readonly #layout: Layout;
  readonly #partition: number;
  readonly #committedEnd: () => number;
  #waiting: Search[] = [];
  #isReading = false;

  constructor(link: Link, layout: Layout, partition: number, committedEnd: () => number) {
    this.#link = link;
    this.#layout = layout;
    this.#partition = partition;
    this.#committedEnd = committedEnd;
  }

  /** It brings the last span of a live run's entry up to date. */
  async records(run: string, entry: IndexEntry): Promise<readonly StoredRecord[]> {
    const found: Search["found"] = [];
    await new Promise<void>((resolve, reject) => {
      this.#waiting.push({ run, entry, found, resolve, reject });
      if (!this.#isReading) void this.#readAll();
    });
    return withoutRepeats(found);
  }

  /** As `records`, but read as events. */
  async load(run: string, entry: IndexEntry): Promise<StoredRun> {
    const events: Event[] = [];
    const payloads: Payload[] = [];
    for (const { offset, value: bytes } of await this.records(run, entry)) {
      const value = parseStored(bytes);
      const payload = payloadOf(value);
      if (payload) payloads.push(payload);
      const whole = payload
        ? await loadPayload(this.#link, this.#layout.place("payloads", this.#partition), payload)
        : value;
      events.push(readEvent(whole, () => `offset ${offset} of events partition ${this.#partition}`));
    }
    if (events.length === 0) throw damagedLog(`the events of run ${run} are not where the index says`);
    return { events, payloads };
  }

  async #readAll(): Promise<void> {
    this.#isReading = true;
    await new Promise(setImmediate);
    while (this.#waiting.length > 0) {
      const searches = new Map(this.#waiting.splice(0).map((search) => [search.run, search]));
      try {
        await this.#pass(searches);
      } catch (error) {
        for (const search of searches.values()) search.reject(error);
      }
    }
    this.#isReading = false;
  }

  async #pass(searches: Map<string, Search>): Promise<void> {
    const end = this.#committedEnd();
    const place = this.#layout.place("events", this.#partition);
    for (let position = 0; ; ) {
      const [from, to] = this.#nextStretch(searches, position, end) ?? [];
      if (from === undefined || to === undefined) return;
      const bytes = (to - from) * GUESSED_RECORD_BYTES * searches.size;
      const maxBytes = Math.min(Math.max(bytes, LEAST_FETCH_BYTES), MOST_FETCH_BYTES);
      const page = await nextPage(this.#link, { ...place, offset: from }, { maxBytes }).catch((error) => {
        if (!isOutOfRange(error)) throw error;
      });
      if (!page) {
        rejectAt(searches, from, damagedLog(`${place.topic} has lost offset ${from} of partition ${place.partition}`));
        continue;
      }
      for (const record of page.records) collect(searches.get(record.key), record);
      position = page.next;
    }
  }

  /** The first stretch from `position` on that any search needs. Searches that need no more are resolved. */
  #nextStretch(searches: Map<string, Search>, position: number, end: number): Span | undefined {
    let first: Span | undefined;
    for (const search of searches.values()) {
      const span = position < end && reach(search.entry).find(([, to]) => to > position);
      if (span && (!first || span[0] < first[0])) first = span;
      if (span) continue;
      searches.delete(search.run);
      search.resolve();
    }
    return first && [Math.max(first[0], position), first[1]];
  }
}

/** A live run's last span may have grown since its entry was written. */
const reach = ({ spans, live }: IndexEntry): Span[] =>
  spans.map(([from, to], index) => [from, live && index === spans.length - 1 ? to + SPAN_GAP : to]);

/** A queue's old request may name offsets that have been swept away, and that must not fail the other searches. */
function rejectAt(searches: Map<string, Search>, offset: number, error: unknown): void {
  for (const search of searches.values()) {
    if (!reach(search.entry).some(([from, to]) => from <= offset && (offset < to || offset === from))) continue;
    searches.delete(search.run);
    search.reject(error);
  }
}

function collect(search: Search | undefined, record: StoredRecord): void {
  const { offset } = record;
  if (!search || !reach(search.entry).some(([from, to]) => from <= offset && offset < to)) return;
  search.found.push(record);
  extend(search.entry.spans, offset);
}
