import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { newerLog } from "../../schemas/read-event.ts";

const FORMAT = 1;

export function readRecord<Content>(path: string): Content | undefined {
  if (!statSync(path, { throwIfNoEntry: false })) return undefined;
  const { v, content } = JSON.parse(readFileSync(path, "utf8")) as { v: number; content: Content };
  if (v > FORMAT) throw newerLog(`${path} has format ${v}, and this release reads up to ${FORMAT}`);
  return content;
}

/** Whole or not at all. A record has one writer at a time. */
export function writeRecord<Content>(path: string, content: Content): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(`${path}.new`, JSON.stringify({ v: FORMAT, content }), { flush: true });
  renameSync(`${path}.new`, path);
}
