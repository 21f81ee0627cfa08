import { createHash } from "node:crypto";
import { closeSync, fstatSync, openSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import type { TreePath } from "../paths.ts";

// Git's index of SHA-1 objects, as gitformat-index(5) gives it. No git command moves an entry to another index together
// with the size and times of its file, and those are what spares reading the file.

const HEADER_BYTES = 12;
const HASH_BYTES = 20;
/** Where each field of an entry begins. */
const AT = { mode: 24, size: 36, id: 40, flags: 60, path: 62 } as const;
const FLAGS = { extended: 0x4000, pathLength: 0x0fff } as const;

export interface IndexEntry {
  readonly path: TreePath;
  /** Where it begins in the index's bytes. */
  readonly at: number;
}

const padded = (length: number): number => (length + 8) & ~7;

export class IndexFile {
  readonly entries: IndexEntry[] = [];
  /** False for a split or sparse index, which lists only some of its files. */
  readonly isWhole: boolean;
  readonly #bytes: Buffer;
  readonly #writtenAtMs: number;

  constructor(file: string) {
    const handle = openSync(file, "r");
    try {
      this.#writtenAtMs = fstatSync(handle).mtimeMs;
      this.#bytes = readFileSync(handle);
    } finally {
      closeSync(handle);
    }
    const version = this.#bytes.readUInt32BE(4);
    if (version < 2 || version > 4) throw new RangeError(`${file} is an index of version ${version}.`);
    this.isWhole = this.#hasOnlyOptionalExtensions(this.#readEntries(version));
  }

  /** Returns where they end. */
  #readEntries(version: number): number {
    const bytes = this.#bytes;
    const text = bytes.toString("latin1");
    let at = HEADER_BYTES;
    for (let left = bytes.readUInt32BE(8); left > 0; left--) {
      let start = at + AT.path + (bytes.readUInt16BE(at + AT.flags) & FLAGS.extended ? 2 : 0);
      let shared = "";
      if (version === 4) {
        // A path begins with how much to cut off the one before it.
        let cut = bytes.readUInt8(start) & 0x7f;
        while (bytes.readUInt8(start) & 0x80) {
          start++;
          cut = ((cut + 1) << 7) | (bytes.readUInt8(start) & 0x7f);
        }
        start++;
        const previous = this.entries.at(-1)?.path ?? "";
        shared = previous.slice(0, previous.length - cut);
      }
      const end = text.indexOf("\0", start);
      if (end < 0) throw new RangeError("The index is cut short.");
      this.entries.push({ path: shared + text.slice(start, end), at });
      at = version === 4 ? end + 1 : at + padded(end - at);
    }
    return at;
  }

  #hasOnlyOptionalExtensions(start: number): boolean {
    const bytes = this.#bytes;
    for (let at = start; at < bytes.length - HASH_BYTES; at += 8 + bytes.readUInt32BE(at + 4))
      if (!/[A-Z]/.test(bytes.toString("latin1", at, at + 1))) return false;
    return true;
  }

  /** It is a file or a link, and is not in a conflict, only announced, or marked for git to look away from. */
  isOrdinary({ at }: IndexEntry): boolean {
    const isSubmodule = this.#bytes.readUInt32BE(at + AT.mode) === 0o160000;
    return !isSubmodule && this.#bytes.readUInt16BE(at + AT.flags) <= FLAGS.pathLength;
  }

  /** Of the file on disk, which need not be that of its object. */
  sizeOf({ at }: IndexEntry): number {
    return this.#bytes.readUInt32BE(at + AT.size);
  }

  idOf({ at }: IndexEntry): string {
    return this.#bytes.toString("hex", at + AT.id, at + AT.flags);
  }

  /** As an `Entry` gives it. */
  versionOf(entry: IndexEntry): string {
    return `${this.#bytes.readUInt32BE(entry.at + AT.mode).toString(8)} ${this.idOf(entry)}`;
  }

  /** Writes an index that has some of this one's ordinary entries, each without the first `cut` bytes of its path. */
  writePart(file: string, entries: readonly IndexEntry[], cut: number): void {
    const length = entries.reduce((sum, { path }) => sum + padded(AT.path + path.length - cut), HEADER_BYTES);
    const part = Buffer.alloc(length + HASH_BYTES);
    part.write("DIRC");
    part.writeUInt32BE(2, 4);
    part.writeUInt32BE(entries.length, 8);
    let to = HEADER_BYTES;
    for (const { path, at } of entries) {
      this.#bytes.copy(part, to, at, at + AT.flags);
      part.writeUInt16BE(Math.min(path.length - cut, FLAGS.pathLength), to + AT.flags);
      part.write(path.slice(cut), to + AT.path, "latin1");
      to += padded(AT.path + path.length - cut);
    }
    createHash("sha1").update(part.subarray(0, length)).digest().copy(part, length);
    writeFileSync(file, part);
    // Git doubts an entry that is as new as its index, and must go on doubting it.
    const seconds = Math.floor(this.#writtenAtMs / 1000);
    utimesSync(file, seconds, seconds);
  }
}
