import { stat } from "node:fs/promises";
import { inLane } from "../lanes.ts";
import type { FileCall } from "./file-call.ts";

const LARGE_BYTES = 512 * 1024;
/** A file's times are coarse, so they vouch for its content only once it has lain still. */
const STILL_MS = 50;
const KEPT_MS = 1000;

/** By run. */
const latest = new Map<
  string,
  { readonly version: string; readonly content: unknown; readonly expiry: NodeJS.Timeout }
>();

/** Reads a run's large files one at a time, and a file only once for all the pages that one reply asks for. */
export async function openOnce<Content>(
  { nonce, signal }: FileCall,
  file: string,
  read: () => Promise<Content>,
): Promise<Content> {
  const isSmall = (await stat(file)).size < LARGE_BYTES;
  if (isSmall) return read();
  return inLane(`reading ${nonce}`, 1, signal, async () => {
    const { ino, size, ctimeMs } = await stat(file);
    const version = `${file} ${ino} ${size} ${ctimeMs}`;
    const isStill = Date.now() - ctimeMs > STILL_MS;
    const known = latest.get(nonce);
    clearTimeout(known?.expiry);
    latest.delete(nonce);
    const content = known?.version === version ? (known.content as Content) : await read();
    if (isStill)
      latest.set(nonce, { version, content, expiry: setTimeout(() => latest.delete(nonce), KEPT_MS).unref() });
    return content;
  });
}
