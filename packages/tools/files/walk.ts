import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";

const FOLDERS_AT_ONCE = 32;

export interface Entry {
  readonly path: string;
  readonly dirent: Dirent;
}

export const readFolder = (folder: string): Promise<Dirent[]> => readdir(folder, { withFileTypes: true });

/** All under `top`, shallowest first. It follows no link, and passes over folders that it cannot read. */
export async function* walk(
  top: string,
  enters: (folder: Entry) => boolean,
  read: typeof readFolder = readFolder,
): AsyncGenerator<Entry> {
  const entriesOf = async (folder: string): Promise<Entry[]> =>
    (await read(folder).catch(() => []))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map((dirent) => ({ path: join(folder, dirent.name), dirent }));
  const waiting = [top];
  while (waiting.length > 0) {
    for (const entry of (await Promise.all(waiting.splice(0, FOLDERS_AT_ONCE).map(entriesOf))).flat()) {
      yield entry;
      if (entry.dirent.isDirectory() && enters(entry)) waiting.push(entry.path);
    }
  }
}
