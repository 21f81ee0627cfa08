import { createRequire } from "node:module";
import { promisify } from "node:util";
import { unzip } from "node:zlib";
import kafkajs from "kafkajs";
import { ArtelError, messageOf } from "../../../../schemas/errors.ts";

type Unpack = (packed: Buffer) => Promise<Buffer>;

/** Producers fill a batch to about 1 MiB before they pack it. */
export const MAX_UNPACKED_BYTES = 64 * 1024 * 1024;
const XERIAL_MAGIC = Buffer.from("\x82SNAPPY\0", "latin1");
const XERIAL_HEADER_BYTES = 16;
const LZ4_MOST_GROWTH = 255;

function checkSize(bytes: number): void {
  if (bytes > MAX_UNPACKED_BYTES) throw new Error(`it would take more than ${MAX_UNPACKED_BYTES} bytes`);
}

const gzip: Unpack = (packed) => promisify(unzip)(packed, { maxOutputLength: MAX_UNPACKED_BYTES });

/** Java's clients write blocks in xerial's frame, and librdkafka one bare block. */
const snappy: Unpack = async (packed) => {
  const { uncompress } = createRequire(import.meta.url)("snappyjs") as {
    uncompress(block: Buffer, maxBytes: number): Buffer;
  };
  if (!packed.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return uncompress(packed, MAX_UNPACKED_BYTES);
  const blocks: Buffer[] = [];
  let room = MAX_UNPACKED_BYTES;
  for (let at = XERIAL_HEADER_BYTES; at < packed.length; ) {
    const end = at + 4 + packed.readUInt32BE(at);
    const block = uncompress(packed.subarray(at + 4, end), room);
    blocks.push(block);
    room -= block.length;
    at = end;
  }
  return Buffer.concat(blocks);
};

/** The library takes no limit, so the most that the frame's blocks can hold is added up first. */
function mostInLz4(frame: Buffer): number {
  const flags = frame.readUInt8(4);
  const blockBytes = 4 ** (4 + (frame.readUInt8(5) >> 4));
  const checksumBytes = flags & 0x10 ? 4 : 0;
  const headerBytes = 7 + (flags & 0x08 ? 8 : 0) + (flags & 0x01 ? 4 : 0);
  let most = 0;
  for (let at = headerBytes; frame.readUInt32LE(at) !== 0; ) {
    const size = frame.readUInt32LE(at) & 0x7fff_ffff;
    most += Math.min(blockBytes, size * LZ4_MOST_GROWTH);
    at += 4 + size + checksumBytes;
  }
  return most;
}

const lz4: Unpack = async (packed) => {
  checkSize(mostInLz4(packed));
  const { decompressFrame } = await import("lz4-napi");
  return decompressFrame(packed);
};

const zstd: Unpack = async (packed) => {
  const { Decompress } = await import("fzstd");
  const blocks: Uint8Array[] = [];
  let bytes = 0;
  const stream = new Decompress((block) => {
    bytes += block.length;
    checkSize(bytes);
    blocks.push(block);
  });
  stream.push(packed, true);
  return Buffer.concat(blocks);
};

const CODECS = { GZIP: gzip, Snappy: snappy, LZ4: lz4, ZSTD: zstd } as const;
type CodecName = keyof typeof CODECS;

/** By the memory of a fetch's reply, which all its batches share. */
const unpackedBytes: WeakMap<ArrayBufferLike, number> = new WeakMap();

export async function unpack(name: CodecName, packed: Buffer): Promise<Buffer> {
  const before = unpackedBytes.get(packed.buffer) ?? 0;
  // At an error of this name kafkajs ends the page, and the next fetch begins with this batch.
  if (before > MAX_UNPACKED_BYTES) throw Object.assign(new Error("full"), { name: "KafkaJSPartialMessageError" });
  const records = await CODECS[name](packed).catch((error) => {
    throw new ArtelError(
      "invalid_request",
      `A batch in ${name} cannot be unpacked: ${messageOf(error)}.`,
      "Have its producer send smaller batches, and move the group's offset past this one.",
    );
  });
  // Small replies share Node's pool with one another.
  if (packed.buffer.byteLength > Buffer.poolSize) unpackedBytes.set(packed.buffer, before + records.length);
  return records;
}

/** kafkajs has one table of codecs for the whole process. What the program around Artel packs with stays as it is. */
export function addCodecs(): void {
  const table = kafkajs.CompressionCodecs as Record<number, () => { compress(encoder: unknown): unknown }>;
  for (const name of Object.keys(CODECS) as CodecName[]) {
    const type = kafkajs.CompressionTypes[name];
    const former = table[type];
    const codec = {
      compress: (encoder: unknown): unknown => former?.().compress(encoder),
      decompress: (packed: Buffer): Promise<Buffer> => unpack(name, packed),
    };
    table[type] = () => codec;
  }
}
