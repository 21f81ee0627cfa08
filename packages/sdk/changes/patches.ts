import { isUtf8 } from "node:buffer";
import type { Changes } from "../../../schemas/api.ts";
import { ArtelError } from "../../../schemas/errors.ts";

/** A string cannot be much longer, once it is base64. */
const MAX_WHOLE_BYTES = 256 * 1024 * 1024;
/** A patch up to this size is kept from its first reading, and a longer one is made twice. */
const MAX_KEPT_BYTES = 1024 * 1024;

/** Changes whose patch is made only as fast as it is read, and anew for each call. */
export interface OpenChanges extends Omit<Changes, "patch"> {
  patch(): AsyncGenerator<Uint8Array, void>;
}

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** With the whole patch in memory. */
export async function wholeChanges({ files, patch, notes }: OpenChanges): Promise<Changes> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of patch()) {
    bytes += chunk.length;
    if (bytes > MAX_WHOLE_BYTES)
      throw new ArtelError("invalid_request", "The patch has over 256 MB.", "Read it in pieces, with `artel.patch()`.");
    chunks.push(chunk);
  }
  const whole = Buffer.concat(chunks);
  return { files, patch: isUtf8(whole) ? whole.toString() : { base64: whole.toString("base64") }, notes };
}

/** Cuts the chunks anew. `usable` says how many of the bytes at hand can go, and the rest wait for the next. */
export async function* recut(chunks: Chunks, usable: (bytes: Buffer) => number): AsyncGenerator<Buffer, void> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    const given = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    const bytes = rest.length > 0 ? Buffer.concat([rest, given]) : given;
    const end = usable(bytes);
    rest = bytes.subarray(end);
    if (end > 0) yield bytes.subarray(0, end);
  }
  if (rest.length > 0) yield rest;
}

/** The last character may lack some of its bytes, of which it has at most four. */
export function wholeCharacters(bytes: Buffer): number {
  const tail = Math.max(0, bytes.length - 3);
  const lead = bytes.subarray(tail).findLastIndex((byte) => byte >= 0xc0);
  return lead < 0 ? bytes.length : tail + lead;
}

const wholeTriples = ({ length }: Buffer): number => length - (length % 3);

/** JSON must know at the patch's start whether all of it is UTF-8. */
async function survey(patch: OpenChanges["patch"]): Promise<{ isText: boolean; chunks: Chunks }> {
  const kept: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of recut(patch(), wholeCharacters)) {
    if (!isUtf8(chunk)) return { isText: false, chunks: patch() };
    bytes += chunk.length;
    if (bytes <= MAX_KEPT_BYTES) kept.push(chunk);
  }
  return { isText: true, chunks: bytes <= MAX_KEPT_BYTES ? kept : patch() };
}

/** The JSON of `wholeChanges`, in pieces and of any length. */
export async function* changesAsJson({ files, patch, notes }: OpenChanges): AsyncGenerator<string, void> {
  yield `{"files":${JSON.stringify(files)},"patch":`;
  const { isText, chunks } = await survey(patch);
  yield isText ? '"' : '{"base64":"';
  for await (const chunk of recut(chunks, isText ? wholeCharacters : wholeTriples))
    yield isText ? JSON.stringify(chunk.toString()).slice(1, -1) : chunk.toString("base64");
  yield `${isText ? '"' : '"}'},"notes":${JSON.stringify(notes)}}`;
}
