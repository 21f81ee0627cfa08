import { hash } from "node:crypto";
import { z } from "zod";
import { isJsonObject, parseStored } from "../../../schemas/json.ts";
import { fetchPage, isOutOfRange, type Link, type NewRecord, type Place, type Send } from "./driver/index.ts";

/** JSON that is larger goes to the payloads topic, in chunks of this size. */
export const CHUNK_BYTES = 512 * 1024;
export const MAX_CHUNKS = 1024;

/** Stands in a record, as `payload`, for the record's whole JSON. Chunk N has the key `KEY/N`. */
const Payload = z.object({ key: z.string(), offsets: z.array(z.int().min(0)).max(MAX_CHUNKS), sha256: z.string() });
export type Payload = z.infer<typeof Payload>;

const digestOf = (bytes: Buffer): string => hash("sha256", bytes, "hex");

export const payloadOf = (value: unknown): Payload | undefined =>
  isJsonObject(value) && value.payload !== undefined ? Payload.safeParse(value.payload).data : undefined;

export async function storePayload(send: Send, place: Place, key: string, json: Buffer): Promise<Payload> {
  const chunks = Array.from({ length: Math.ceil(json.length / CHUNK_BYTES) }, (_, index) => ({
    key: `${key}/${index}`,
    value: json.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES),
  }));
  return { key, offsets: await send(place, chunks), sha256: digestOf(json) };
}

/** Undefined if it has been erased, or is not what the record says. */
export async function loadPayload(link: Link, place: Place, { offsets, sha256 }: Payload): Promise<unknown> {
  const chunks: Buffer[] = [];
  for (const offset of offsets) {
    const chunk = await loadChunk(link, place, offset);
    if (!chunk) return undefined;
    chunks.push(chunk);
  }
  const json = Buffer.concat(chunks);
  return digestOf(json) === sha256 ? parseStored(json) : undefined;
}

async function loadChunk(link: Link, place: Place, offset: number): Promise<Buffer | null | undefined> {
  // The record that names it is committed, but the marker in this partition may come a moment later.
  const options = { isUncommitted: true, maxBytes: CHUNK_BYTES };
  try {
    const page = await fetchPage(link, { ...place, offset }, options);
    return page.records.find((record) => record.offset === offset)?.value;
  } catch (error) {
    if (isOutOfRange(error)) return undefined;
    throw error;
  }
}

export const tombstonesOf = ({ key, offsets }: Payload): NewRecord[] =>
  offsets.map((_, index) => ({ key: `${key}/${index}`, value: null }));
