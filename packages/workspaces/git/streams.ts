import { createHash, randomUUID } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { type FileHandle, mkdir, open, readFile, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { constants, createDeflate, createInflate } from "node:zlib";
import type { Store } from "./store.ts";

// A file's way into the store and out of it, a piece at a time. Git would map the whole of it into memory.

const PIECE_BYTES = 64 * 1024;
const LARGE_BYTES = 1024 * 1024;
const MAX_MAPPED_BYTES = 8 * 1024 * 1024;

async function using<Result>(file: Promise<FileHandle>, use: (file: FileHandle) => Promise<Result>): Promise<Result> {
  const opened = await file;
  return use(opened).finally(() => opened.close());
}

/** Each piece is good only until the next is asked for: fresh ones would pile up faster than they are collected. */
async function* piecesOf(file: FileHandle): AsyncGenerator<Buffer> {
  const piece = Buffer.allocUnsafe(PIECE_BYTES);
  for (let position = 0; ; ) {
    const { bytesRead } = await file.read(piece, 0, PIECE_BYTES, position);
    if (bytesRead === 0) return;
    position += bytesRead;
    yield piece.subarray(0, bytesRead);
  }
}

async function* copiesOf(file: FileHandle): AsyncGenerator<Buffer> {
  for await (const piece of piecesOf(file)) yield Buffer.from(piece);
}

const headerFor = (size: number): Buffer => Buffer.from(`blob ${size}\0`);

async function idOf(file: FileHandle): Promise<string> {
  const hash = createHash("sha1").update(headerFor((await file.stat()).size));
  for await (const piece of piecesOf(file)) hash.update(piece);
  return hash.digest("hex");
}

/** The id that git would give the file's content. */
export const idOfFile = (path: Buffer): Promise<string> => using(open(path), idOf);

async function writeAll(target: FileHandle, pieces: AsyncIterable<Buffer>): Promise<void> {
  for await (const piece of pieces) await target.writeFile(piece);
  await target.sync();
}

/** Returns the id of what it wrote, unless the file's size changed meanwhile. */
async function pack(source: FileHandle, target: FileHandle): Promise<string | undefined> {
  const { size } = await source.stat();
  const hash = createHash("sha1").update(headerFor(size));
  let read = 0;
  async function* object(): AsyncGenerator<Buffer> {
    yield headerFor(size);
    for await (const piece of copiesOf(source)) {
      hash.update(piece);
      read += piece.length;
      yield piece;
    }
  }
  await pipeline(object, createDeflate({ level: constants.Z_BEST_SPEED }), (packed) => writeAll(target, packed));
  return read === size ? hash.digest("hex") : undefined;
}

async function putLarge(store: Store, source: FileHandle): Promise<string | undefined> {
  const known = await idOf(source);
  if (existsSync(store.looseFile(known))) return known;
  const draft = join(store.gitDir, "objects", `tmp_obj_${randomUUID()}`);
  try {
    const id = await using(open(draft, "wx"), (target) => pack(source, target));
    if (id === undefined) return undefined;
    await mkdir(dirname(store.looseFile(id)), { recursive: true });
    await rename(draft, store.looseFile(id));
    return id;
  } finally {
    await rm(draft, { force: true });
  }
}

/** Stores a file's content as a loose object, and returns its id. Undefined if it cannot be read, or keeps growing. */
export async function putFile(store: Store, path: Buffer, size: number): Promise<string | undefined> {
  if (size < LARGE_BYTES) {
    const content = await readFile(path).catch(() => undefined);
    return content && store.put(content);
  }
  const source = await open(path).catch(() => undefined);
  if (!source) return undefined;
  const id = await store.hold(async () => (await putLarge(store, source)) ?? "").finally(() => source.close());
  return id || undefined;
}

async function* withoutHeader(object: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let isInHeader = true;
  for await (const piece of object) {
    const end: number = isInHeader ? piece.indexOf(0) : -1;
    isInHeader &&= end < 0;
    if (!isInHeader) yield piece.subarray(end + 1);
  }
}

/** Whether the object lies in a file of its own that is too large to leave to git. */
export const isLargeObject = (store: Store, id: string): boolean =>
  (statSync(store.looseFile(id), { throwIfNoEntry: false })?.size ?? 0) > MAX_MAPPED_BYTES;

/** Writes the content of such an object to a new file. */
export function unpack(store: Store, id: string, path: Buffer, mode: number): Promise<void> {
  return using(open(store.looseFile(id)), (object) =>
    using(open(path, "wx", mode), (target) =>
      pipeline(copiesOf(object), createInflate(), withoutHeader, (content) => writeAll(target, content)),
    ),
  );
}
