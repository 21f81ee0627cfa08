import type { Readable } from "node:stream";

const END_BYTES = 1000;
const EVERY_MS = 200;

/** Gives `show` the end of what the streams have said, a few times a second at most. Returns what stops that. */
export function showEnd(streams: readonly Readable[], show: (text: string) => void): () => void {
  let end = Buffer.alloc(0);
  let timer: NodeJS.Timeout | undefined;
  const showNow = (): void => {
    timer = undefined;
    // The cut may fall inside a character.
    show(end.toString().replace(/^\ufffd+/, ""));
  };
  const add = (chunk: Buffer): void => {
    end = Buffer.concat([end, chunk.subarray(-END_BYTES)]).subarray(-END_BYTES);
    timer ??= setTimeout(showNow, EVERY_MS);
  };
  for (const stream of streams) stream.on("data", add);
  return () => clearTimeout(timer);
}
