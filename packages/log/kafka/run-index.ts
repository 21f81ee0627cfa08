import { z } from "zod";
import { isJsonObject, isSameJson, parseStored } from "../../../schemas/json.ts";
import { Share } from "../../../schemas/summary.ts";
import { NEVER } from "../../core/state/wait.ts";
import { Timetable } from "../../hosting/timetable.ts";
import {
  edgeOf,
  type Link,
  type NewRecord,
  type Place,
  readCompacted,
  type StoredRecord,
  toJson,
} from "./driver/index.ts";
import { RECORD_VERSION, readRecord } from "./format.ts";
import type { Span } from "./spans.ts";
import { extend } from "./spans.ts";

const v = z.literal(RECORD_VERSION);
const Offset = z.int().min(0);

/** A run is `live` from any append until a worker finds nothing to do for it. Only live runs are loaded at takeover. */
const IndexEntry = z.object({
  v,
  live: z.boolean(),
  spans: z.array(z.tuple([Offset, Offset])),
  /** When the run is to be woken. Earlier releases wrote none, and a gateway wakes those runs. */
  expiryMs: z.number().optional(),
  share: Share.optional(),
});
export type IndexEntry = z.infer<typeof IndexEntry>;

/** Where a sweep will cut each topic. */
const Marks = z.object({ commands: Offset, events: Offset, payloads: Offset, index: Offset });
export type Marks = z.infer<typeof Marks>;

const SweepState = z.object({
  /** When the first run was deleted that no sweep has been begun for. */
  erasedAtMs: z.number().optional(),
  /** Of the sweep that is under way. */
  marks: Marks.optional(),
  /** No sweep has cut the events past this offset. */
  upTo: Offset,
});
export type SweepState = z.infer<typeof SweepState>;

/** The last record of each transaction that settles a command or changes the index. */
export const Checkpoint = z.object({
  v,
  /** Every command before `next` is settled, and so are those at the offsets in `settled`. */
  commands: z.object({ next: Offset, settled: z.array(Offset) }),
  /** What those commands caused lies before this offset of the events partition. */
  events: Offset,
  /** Every live run has its entry at or after this offset. */
  liveFrom: Offset,
  /** The first release wrote none. */
  sweep: SweepState.optional(),
  /** No run is to be woken before then, so the next owner need not read the whole index sooner. */
  earliestMs: z.number().optional(),
});
export type Checkpoint = z.infer<typeof Checkpoint>;

/** No run can have this id. */
export const CHECKPOINT_KEY = "!checkpoint";
const EMPTY: Checkpoint = {
  v: RECORD_VERSION,
  commands: { next: 0, settled: [] },
  events: 0,
  liveFrom: 0,
  sweep: { upTo: 0 },
};
const FIRST_LOOK_BACK = 8;
/** A live run's entry is written again once it lies this far back, plus twice the number of live runs. */
const REWRITE_DISTANCE = 256;

/** One partition of the index topic, as its writer knows it. Takeover reads only its tail, where the live runs are. */
export class RunIndex {
  /** It is stored with the next checkpoint. */
  sweep: SweepState;
  /** When to wake the runs whose entries have been read. */
  readonly timetable: Timetable = new Timetable();
  /** No other run is to be woken before then. */
  unreadFromMs: number = NEVER;
  readonly #link: Link;
  readonly #place: Place;
  /** Oldest entry first. `offset` is at or before the entry's record. */
  readonly #live: Map<string, { readonly entry: IndexEntry; offset: number }> = new Map();
  /** As JSON, which takes the least memory. Null hides a deleted run's older entry, until those have been read. */
  #resting: Map<string, string | null> = new Map();
  readonly #changed: Set<string> = new Set();
  readonly #tailFrom: number;
  #end: number;
  #older: Promise<void> | undefined;

  private constructor(link: Link, place: Place, tailFrom: number, end: number, sweep: SweepState) {
    this.sweep = sweep;
    this.#link = link;
    this.#place = place;
    this.#tailFrom = tailFrom;
    this.#end = end;
  }

  /** Only after fencing: the partition must have no other writer. */
  static async open(link: Link, place: Place): Promise<{ index: RunIndex; checkpoint: Checkpoint }> {
    const end = await edgeOf(link, place, "end");
    const checkpoint = await lastCheckpoint(link, place, end);
    const tailFrom = Math.max(checkpoint.liveFrom, await edgeOf(link, place, "start"));
    // Nothing says whether the first release has deleted runs here, so it is taken that it has.
    const index = new RunIndex(link, place, tailFrom, end, checkpoint.sweep ?? { upTo: 0, erasedAtMs: Date.now() });
    index.unreadFromMs = checkpoint.earliestMs ?? NEVER;
    for await (const records of readCompacted(link, { ...place, offset: tailFrom }, end))
      for (const record of records) if (record.key !== CHECKPOINT_KEY) index.#learn(record);
    return { index, checkpoint };
  }

  get liveRuns(): string[] {
    return [...this.#live.keys()];
  }

  get hasChanges(): boolean {
    return this.#changed.size > 0;
  }

  get earliestMs(): number {
    return Math.min(this.timetable.earliestMs, this.unreadFromMs);
  }

  expiryMsOf(run: string): number {
    const live = this.#live.get(run);
    return live ? (live.entry.expiryMs ?? NEVER) : expiryMsIn(this.#resting.get(run));
  }

  isLive(run: string): boolean {
    return this.#live.has(run);
  }

  shareOf(run: string): Share | undefined {
    return this.#entry(run)?.share;
  }

  spansOf(run: string): readonly Span[] {
    return this.#entry(run)?.spans ?? [];
  }

  /** A run may be changed only after it has been looked up. The entry of a live run is the index's own. */
  async find(run: string): Promise<IndexEntry | undefined> {
    if (!this.#live.has(run) && !this.#resting.has(run)) await this.readOlder();
    return this.#entry(run);
  }

  /** Reads the entries before the tail, once. */
  readOlder(): Promise<void> {
    this.#older ??= this.#mergeOlder();
    return this.#older;
  }

  /** `offsets` are those of the run's new events. */
  markLive(run: string, offsets: readonly number[]): void {
    let live = this.#live.get(run);
    if (!live) {
      live = { entry: { v: RECORD_VERSION, spans: [], ...this.#entry(run), live: true }, offset: this.#end };
      this.#live.set(run, live);
      this.#resting.delete(run);
      this.#changed.add(run);
    }
    for (const offset of offsets) if (extend(live.entry.spans, offset)) this.#changed.add(run);
  }

  /** Only for a live run. */
  setExpiry(run: string, atMs: number): void {
    const entry = this.#live.get(run)?.entry;
    if (!entry || atMs === this.expiryMsOf(run)) return;
    entry.expiryMs = stored(atMs);
    this.timetable.set(run, atMs);
    this.#changed.add(run);
  }

  /** Only for a live run. */
  setShare(run: string, share: Share | undefined): void {
    const entry = this.#live.get(run)?.entry;
    if (!entry || isSameJson(entry.share ?? null, share ?? null)) return;
    entry.share = share;
    this.#changed.add(run);
  }

  markResting(run: string): void {
    const live = this.#live.get(run);
    if (live) this.#putToRest(run, JSON.stringify({ ...live.entry, live: false }));
  }

  remove(run: string): void {
    this.#putToRest(run, null);
    this.timetable.set(run, NEVER);
    this.sweep.erasedAtMs ??= Date.now();
  }

  /** The runs that have events before this offset. Only after `readOlder`. */
  runsBefore(offset: number): string[] {
    for (const [run, json] of this.#resting) if (json === null) this.#resting.delete(run);
    return [...this.#live.keys(), ...this.#resting.keys()].filter((run) => (this.spansOf(run)[0]?.[0] ?? 0) < offset);
  }

  /** All of the run's events have been written again. A reader that has the old entry keeps it. */
  move(run: string, offsets: readonly number[]): void {
    const live = this.#live.get(run);
    const entry: IndexEntry = {
      v: RECORD_VERSION,
      live: live !== undefined,
      spans: [],
      expiryMs: stored(this.expiryMsOf(run)),
      share: this.shareOf(run),
    };
    for (const offset of offsets) extend(entry.spans, offset);
    if (live) this.#live.set(run, { entry, offset: live.offset });
    else this.#resting.set(run, JSON.stringify(entry));
    this.#changed.add(run);
  }

  /** The changed entries and a checkpoint. Call `written` with the offset of the last. */
  takeRecords(progress: Pick<Checkpoint, "commands" | "events">): NewRecord[] {
    const horizon = this.#end - REWRITE_DISTANCE - 2 * this.#live.size;
    for (const [run, { offset }] of this.#live) {
      if (offset >= horizon) break;
      this.#changed.add(run);
    }
    const records = [...this.#changed].map((run) => ({ key: run, value: this.#takeValue(run) }));
    this.#changed.clear();
    const [oldest] = this.#live.values();
    const checkpoint: Checkpoint = {
      v: RECORD_VERSION,
      ...progress,
      liveFrom: oldest?.offset ?? this.#end,
      sweep: this.sweep,
      earliestMs: stored(this.earliestMs),
    };
    return [...records, { key: CHECKPOINT_KEY, value: toJson(checkpoint) }];
  }

  written(lastOffset: number): void {
    this.#end = lastOffset + 1;
  }

  #takeValue(run: string): Buffer | null {
    const live = this.#live.get(run);
    const resting = this.#resting.get(run);
    if (!live) return resting ? Buffer.from(resting) : null;
    this.#live.delete(run);
    this.#live.set(run, { entry: live.entry, offset: this.#end });
    return toJson(live.entry);
  }

  #putToRest(run: string, json: string | null): void {
    this.#live.delete(run);
    this.#resting.set(run, json);
    this.#changed.add(run);
  }

  #entry(run: string): IndexEntry | undefined {
    const resting = this.#resting.get(run);
    return this.#live.get(run)?.entry ?? (resting ? readEntry(run, resting) : undefined);
  }

  #learn({ key: run, value, offset }: StoredRecord): void {
    const entry = value && readEntry(run, value);
    this.#live.delete(run);
    this.#resting.delete(run);
    this.timetable.set(run, entry?.expiryMs ?? NEVER);
    if (entry?.live) this.#live.set(run, { entry, offset });
    else this.#resting.set(run, value?.toString() ?? null);
  }

  async #mergeOlder(): Promise<void> {
    const all = new Map<string, string | null>();
    const note = (run: string, json: string | null | undefined): unknown =>
      json ? all.set(run, json) : all.delete(run);
    const offset = await edgeOf(this.#link, this.#place, "start");
    for await (const records of readCompacted(this.#link, { ...this.#place, offset }, this.#tailFrom))
      for (const { key, value } of records) if (key !== CHECKPOINT_KEY) note(key, value?.toString());
    for (const run of [...this.#live.keys(), ...this.#resting.keys()]) all.delete(run);
    for (const [run, json] of all) this.timetable.set(run, expiryMsIn(json));
    for (const [run, json] of this.#resting) note(run, json);
    this.unreadFromMs = NEVER;
    this.#resting = all;
  }
}

const stored = (ms: number): number | undefined => (ms === NEVER ? undefined : ms);

/** Most entries have none, and are not parsed. One that is damaged fails only its own run, when that is loaded. */
function expiryMsIn(json: string | null | undefined): number {
  const entry = json?.includes('"expiryMs"') ? parseStored(json) : undefined;
  return isJsonObject(entry) && typeof entry.expiryMs === "number" ? entry.expiryMs : NEVER;
}

const readEntry = (run: string, json: Buffer | string): IndexEntry =>
  readRecord(IndexEntry, json, `the index entry of run ${run}`);

/** It is the last committed record, so only markers and aborted transactions have to be looked past. */
export async function lastCheckpoint(link: Link, place: Place, end: number): Promise<Checkpoint> {
  const start = await edgeOf(link, place, "start");
  for (let to = end, length = FIRST_LOOK_BACK; to > start; to -= length, length *= 8) {
    let last: StoredRecord | undefined;
    for await (const records of readCompacted(link, { ...place, offset: Math.max(to - length, start) }, to))
      last = records.findLast(({ key }) => key === CHECKPOINT_KEY) ?? last;
    if (last)
      return readRecord(Checkpoint, last.value, `the checkpoint of ${place.topic}, partition ${place.partition}`);
  }
  return EMPTY;
}
