import { hash } from "node:crypto";
import { crc32 } from "node:zlib";
import { damagedLog, readEvent } from "../../../schemas/read-event.ts";
import type { Event } from "../../../schemas/types.ts";
import type { Database } from "./driver/index.ts";

const LARGE_CHARS = 4096;
const PAGE_EVENTS = 500;
const USUAL_FIELDS = ["v", "run", "seq", "at", "type", "task", "data"].length;

/** `payloads` gives the hash of each field of `data` that is stored apart, and is null here. */
type Stored = Omit<Event, "data"> & { data: Record<string, unknown>; payloads?: Record<string, string> };

const hashOf = (json: string): string => hash("sha256", json, "base64url");

function withoutPayloads(db: Database, event: Event): string {
  const stored: Stored = { ...event, data: { ...event.data } };
  for (const [field, value] of Object.entries(stored.data)) {
    const json = JSON.stringify(value) ?? "";
    if (json.length < LARGE_CHARS) continue;
    const hash = hashOf(json);
    db.run("INSERT OR IGNORE INTO payloads (run, hash, json) VALUES (?, ?, ?)", event.run, hash, json);
    stored.data[field] = null;
    stored.payloads = { ...stored.payloads, [field]: hash };
  }
  return JSON.stringify(stored);
}

/** The usual event, without what its row says already. It is always of version 1. */
type Short = [at: string, type: string, task: string, data: unknown];

function shortForm(event: Event): Short | undefined {
  const { v, at, type, task, data } = event;
  return v === 1 && task !== undefined && Object.keys(event).length === USUAL_FIELDS
    ? [at, type, task, data]
    : undefined;
}

/** A short body does not hold its seq, so its checksum does. */
const checksum = (body: string, seq: number): number => crc32(body, body.startsWith("[") ? seq : 0);

export function insertEvent(db: Database, event: Event): void {
  const { run, seq } = event;
  const whole = JSON.stringify(shortForm(event) ?? event);
  const body = whole.length < LARGE_CHARS ? whole : withoutPayloads(db, event);
  db.run("INSERT INTO events (run, seq, crc, body) VALUES (?, ?, ?, ?)", run, seq, checksum(body, seq), body);
}

function restore(db: Database, run: string, seq: number, crc: number, body: string): Event {
  const place = (): string => `event ${seq} of run ${run} in ${db.path}`;
  if (checksum(body, seq) !== crc) throw damagedLog(`${place()} does not match its checksum`);
  const stored = JSON.parse(body) as Stored | Short;
  if (Array.isArray(stored)) {
    const [at, type, task, data] = stored;
    return readEvent({ v: 1, run, seq, at, type, task, data }, place);
  }
  if (!stored.payloads) return readEvent(stored, place);
  const { payloads, ...event } = stored;
  for (const [field, hash] of Object.entries(payloads)) {
    const json = db.get<{ json: string }>("SELECT json FROM payloads WHERE run = ? AND hash = ?", run, hash)?.json;
    if (json === undefined || hashOf(json) !== hash)
      throw damagedLog(`the "${field}" of ${place()} is missing or altered`);
    event.data[field] = JSON.parse(json);
  }
  return readEvent(event, place);
}

/** Reads a page at a time, so that no transaction stays open while the caller is slow. */
export function* selectEvents(db: Database, run: string, after: number): Generator<Event> {
  for (let last = after, isFull = true; isFull; ) {
    const rows = db.all<{ seq: number; crc: number; body: string }>(
      `SELECT seq, crc, body FROM events WHERE run = ? AND seq > ? ORDER BY seq LIMIT ${PAGE_EVENTS}`,
      run,
      last,
    );
    for (const { seq, crc, body } of rows) {
      last++;
      if (seq !== last) throw damagedLog(`event ${last} of run ${run} is missing from ${db.path}`);
      yield restore(db, run, seq, crc, body);
    }
    isFull = rows.length === PAGE_EVENTS;
  }
}
