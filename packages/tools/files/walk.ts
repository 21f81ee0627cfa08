import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";

const FOLDERS_AT_ONCE = 32;

export interface Entry {
  readonly path: string;
  readonly dirent: Dirent;
}

async function entriesOf(folder: string): Promise<Entry[]> {
  const dirents = await readdir(folder, { withFileTypes: true }).catch(() => []);
  return dirents
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map((dirent) => ({ path: join(folder, dirent.name), dirent }));
}

/** All under `top`, shallowest first. It follows no link, and passes over folders that it cannot read. */
export async function* walk(top: string, enters: (folder: Entry) => boolean): AsyncGenerator<Entry> {
  const waiting = [top];
  while (waiting.length > 0) {
    for (const entry of (await Promise.all(waiting.splice(0, FOLDERS_AT_ONCE).map(entriesOf))).flat()) {
      yield entry;
      if (entry.dirent.isDirectory() && enters(entry)) waiting.push(entry.path);
    }
  }
}
