import { unreachable } from "./errors.ts";
import { CALL_LIMIT_MS, type Link } from "./link.ts";
import type { FetchedPartition, FetchedRecord } from "./protocol.ts";

export interface Place {
  readonly topic: string;
  readonly partition: number;
}

export interface Cursor extends Place {
  readonly offset: number;
}

export interface StoredRecord {
  readonly offset: number;
  readonly timestampMs: number;
  readonly key: string;
  readonly value: Buffer | null;
  readonly headers: FetchedRecord["headers"];
}

export interface Page extends Place {
  readonly records: readonly StoredRecord[];
  /** Where to read on from. Markers and aborted records take offsets too, so it can move with no record. */
  readonly next: number;
  /** The end of what could be read at that moment. */
  readonly end: number;
}

export interface FetchOptions {
  readonly waitMs?: number;
  /** For each partition. A larger batch still comes, whole. */
  readonly maxBytes?: number;
  /** Reads past open transactions, for records that are known to be committed. */
  readonly isUncommitted?: boolean;
  /** Compaction can leave a batch with no records, of which kafkajs shows nothing. This steps over it. */
  readonly isCompacted?: boolean;
  readonly retryMs?: number;
}

const PARTITION_BYTES = 1024 * 1024;
const FETCH_BYTES = 8 * 1024 * 1024;
const STABLE_WAIT_MS = 500;
/** Longer than any transaction may stay open. */
const STABLE_LIMIT_MS = 90_000;
const EDGES = { start: -2, end: -1, stable: -1 } as const;
const ABORT_MARKER = 0;

/** `end` lies past every record that has been acknowledged; `stable` stops at the first open transaction. */
export function edgeOf(
  link: Link,
  { topic, partition }: Place,
  edge: keyof typeof EDGES,
  limitMs?: number,
): Promise<number> {
  return link.call(
    async (session) => {
      const leader = await session.leader(topic, partition);
      const topics = [{ topic, partitions: [{ partition, timestamp: EDGES[edge] }] }];
      const { responses } = await leader.listOffsets({ isolationLevel: edge === "stable" ? 1 : 0, topics });
      return Number(responses[0]?.partitions[0]?.offset);
    },
    { limitMs },
  );
}

/** One fetch, of partitions that have the same leader. The pages are in the order of the cursors. */
export function fetchPages(link: Link, cursors: readonly Cursor[], options: FetchOptions = {}): Promise<Page[]> {
  const { waitMs = 0, maxBytes = PARTITION_BYTES, isUncommitted = false, retryMs } = options;
  const topics = cursors.map(({ topic, partition, offset }) => ({
    topic,
    partitions: [{ partition, fetchOffset: String(offset), maxBytes }],
  }));
  const request = { topics, isolationLevel: isUncommitted ? 0 : 1, maxWaitTime: waitMs, maxBytes: FETCH_BYTES };
  return link.call(
    async (session) => {
      const [{ topic, partition }] = cursors as [Cursor];
      const { responses } = await session.fetch(await session.leader(topic, partition), request);
      const found = new Map<string, FetchedPartition>();
      for (const { topicName, partitions } of responses)
        for (const each of partitions) found.set(`${topicName}:${each.partition}`, each);
      return cursors.map((cursor) => {
        const fetched = found.get(`${cursor.topic}:${cursor.partition}`);
        if (!fetched) throw unreachable(link.settings.brokers, "it throttles this client");
        return pageOf(cursor, fetched, options);
      });
    },
    { limitMs: waitMs + CALL_LIMIT_MS, retryMs },
  );
}

export async function fetchPage(link: Link, cursor: Cursor, options?: FetchOptions): Promise<Page> {
  return (await fetchPages(link, [cursor], options))[0] as Page;
}

/** For an offset before the partition's end: waits, if a transaction that began before it is still open. */
export async function nextPage(link: Link, cursor: Cursor, options: FetchOptions = {}): Promise<Page> {
  for (const endMs = Date.now() + STABLE_LIMIT_MS; Date.now() < endMs; ) {
    const page = await fetchPage(link, cursor, { ...options, waitMs: STABLE_WAIT_MS });
    if (page.next > cursor.offset) return page;
  }
  throw unreachable(link.settings.brokers, `a transaction stays open on ${cursor.topic}`);
}

/** The committed records of a compacted topic from `from.offset` up to `end`. */
export async function* readCompacted(link: Link, from: Cursor, end: number): AsyncGenerator<readonly StoredRecord[]> {
  for (let { offset } = from; offset < end; ) {
    const page = await nextPage(link, { ...from, offset }, { isCompacted: true });
    yield page.records.filter((record) => record.offset < end);
    offset = page.next;
  }
}

function pageOf(cursor: Cursor, fetched: FetchedPartition, options: FetchOptions): Page {
  const { topic, partition, offset } = cursor;
  const end = Number(options.isUncommitted ? fetched.highWatermark : fetched.lastStableOffset);
  const afterLast = Number(fetched.messages.at(-1)?.offset ?? -1) + 1;
  const isHollow = options.isCompacted && afterLast <= offset && offset < end;
  const records = committed(fetched).filter((record) => record.offset >= offset);
  return { topic, partition, records, next: isHollow ? offset + 1 : Math.max(afterLast, offset), end };
}

/** A producer's records are aborted from the first offset that the broker names, up to its next abort marker. */
function committed({ messages, abortedTransactions }: FetchedPartition): StoredRecord[] {
  const ahead = abortedTransactions.toSorted((a, b) => Number(b.firstOffset) - Number(a.firstOffset));
  const aborting = new Set<string>();
  const records: StoredRecord[] = [];
  for (const { key, value, headers, timestamp, batchContext, isControlRecord, offset: text } of messages) {
    const offset = Number(text);
    for (let next = ahead.at(-1); next && Number(next.firstOffset) <= offset; next = ahead.at(-1)) {
      aborting.add(next.producerId);
      ahead.pop();
    }
    if (isControlRecord) {
      if (key?.readInt16BE(2) === ABORT_MARKER) aborting.delete(batchContext.producerId);
    } else if (!(batchContext.inTransaction && aborting.has(batchContext.producerId))) {
      records.push({ offset, timestampMs: Number(timestamp), key: key?.toString() ?? "", value, headers });
    }
  }
  return records;
}
