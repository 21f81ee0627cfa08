import { mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { idOf } from "../git/entries.ts";
import { isLargeObject } from "../git/streams.ts";
import { nameFor } from "../paths.ts";
import type { WorkspaceFiles } from "../run-files.ts";
import type { Step } from "./history.ts";

/** Below this, the versions of a file are not worth a look. */
const SMALL_BYTES = 16 * 1024;
const MAX_LOOSE_BYTES = 2 * 1024 * 1024;

const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
const total = (paths: readonly string[]): number => paths.reduce((bytes, path) => bytes + sizeOf(path), 0);

/** By id, the path of each version that the steps replaced. */
const replacedIn = (steps: readonly Step[]): Map<string, string> =>
  new Map(
    steps.flatMap(({ changes }) =>
      changes.flatMap(({ path, before, after }) => (before && after ? [[idOf(before), path] as const] : [])),
    ),
  );

async function pack({ store, history, folder }: WorkspaceFiles): Promise<void> {
  const packs = join(store.gitDir, "objects", "pack");
  const name = `run-${basename(folder)}`;
  mkdirSync(packs, { recursive: true });
  const older = readdirSync(packs).flatMap((file) => (file.startsWith(name) ? join(packs, file) : []));
  // Git would hold a large version in memory, to pack it and to unpack it.
  const versions = new Map([...replacedIn(history.steps())].filter(([id]) => !isLargeObject(store, id)));
  const loose = [...versions.keys()].map((id) => store.looseFile(id));
  // So the time spent packing keeps in step with what is written.
  if (total(loose) < Math.max(MAX_LOOSE_BYTES, total(older))) return;
  // Git looks for likenesses among the objects of one name.
  const input = [...versions].map(([id, path]) => `${id} ${nameFor(path)}\n`).join("");
  const flags = ["-q", "--threads=1", "--delta-base-offset", "--window-memory=64m"];
  const { text: id } = await store.git(["pack-objects", ...flags, join(packs, name)], { input });
  for (const path of [...older.filter((each) => !each.includes(id)), ...loose]) rmSync(path, { force: true });
}

/** Stores a run's old versions of files as their differences, so that many edits of a large file take little room. */
export async function packOldVersions(files: WorkspaceFiles, latest: readonly Step[]): Promise<void> {
  if (total([...replacedIn(latest).keys()].map((id) => files.store.looseFile(id))) < SMALL_BYTES) return;
  // It only saves room.
  await files.alone("packing", () => pack(files)).catch(() => {});
}
