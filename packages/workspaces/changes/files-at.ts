import { mkdirSync, readdirSync } from "node:fs";
import { capture, refuseLarge } from "../git/capture.ts";
import type { Change, Entry, Version } from "../git/entries.ts";
import { mergeFile } from "../git/merge-file.ts";
import { writeFiles } from "../isolation/write-files.ts";
import type { TreePath } from "../paths.ts";
import { mendPaths } from "../relocate.ts";
import type { WorkspaceFiles } from "../run-files.ts";
import type { Move, Step } from "./history.ts";
import { entryOnDisk } from "./look.ts";
import { netOf } from "./net.ts";
import { standing } from "./standing.ts";
import { moveAll, movedBack, setModes } from "./writing.ts";

/** A point in a run. */
export interface Point {
  /** The files as the run found them. There is none outside a repository, or in a very large one. */
  readonly snapshot: string | undefined;
  /** What the run had done to them by then. */
  readonly steps: readonly Step[];
  /** Where a fork's forebears worked. */
  readonly formerFolders?: readonly string[];
}

type Versions = Map<TreePath, Entry>;

/** Each file that the steps touched, as it was before the first of them. */
const untouched = (steps: readonly Step[]): Versions =>
  new Map(steps.flatMap(({ changes }) => changes.map(({ path, before }): Version => [path, before])).reverse());

/** The files that may no longer be as the run found them, each with its version then. */
async function foundAgain(files: WorkspaceFiles, all: readonly Step[], snapshot?: string): Promise<Versions> {
  const { store } = files;
  const versions = untouched(all);
  if (snapshot === undefined) return versions;
  const found = await store.entries(snapshot);
  for (const [path, entry] of versions) versions.set(path, found.get(path) ?? entry);
  // These show what a person, or a tool that is not watched, has changed since.
  const now = await capture(store, files.workspace, { include: found.keys(), inspect: refuseLarge }).catch(
    () => undefined,
  );
  if (now === undefined) return new Map([...versions, ...found]);
  for (const { path, after } of await store.changes(now, snapshot)) versions.set(path, after);
  return versions;
}

/** As their patch would apply. Where it would not, the file is as the run left it. */
async function addChanges({ store }: WorkspaceFiles, versions: Versions, steps: readonly Step[]): Promise<void> {
  for (const { path, before, after } of (await netOf(store, steps)).changes) {
    const merged = await mergeFile(store, store.git, {
      current: versions.get(path) ?? null,
      base: before,
      incoming: after,
    });
    versions.set(path, merged.kind === "clean" ? merged.entry : after);
  }
}

const movesOf = (steps: readonly Step[]): Move[] => standing(steps).steps.flatMap(({ moves = [] }) => moves);

function restoreModes(folder: string, all: readonly Step[], steps: readonly Step[]): void {
  const found = all.flatMap(({ modes = [] }) => modes.map(({ path, before }) => ({ path, after: before })));
  const set = standing(steps).steps.flatMap(({ modes = [] }) => modes);
  const latest = new Map([...found.reverse(), ...set].map((change) => [change.path, change]));
  setModes(folder, [...latest.values()]);
}

async function fillEmpty(
  files: WorkspaceFiles,
  snapshot: string,
  steps: readonly Step[],
  folder: string,
): Promise<TreePath[]> {
  const { store } = files;
  const versions: Versions = await store.entries(snapshot);
  await addChanges(files, versions, steps);
  await store.checkOut([...versions], folder);
  return [...versions.keys()];
}

async function rewindCopy(
  files: WorkspaceFiles,
  all: readonly Step[],
  point: Point,
  copy: string,
): Promise<TreePath[]> {
  const versions = await foundAgain(files, all, point.snapshot);
  await addChanges(files, versions, point.steps);
  moveAll(copy, [...movedBack(movesOf(all)), ...movesOf(point.steps)]);
  const changes: Change[] = [];
  for (const [path, after] of versions) {
    const before = await entryOnDisk(files.store, copy, path, Number.POSITIVE_INFINITY);
    if (before !== after) changes.push({ path, before, after });
  }
  await writeFiles(files.store, copy, changes);
  return changes.map(({ path }) => path);
}

/**
 * Gives `folder` the files as the run found them, plus its changes at the point. `all` is every step of the run so far.
 * The folder is new or empty, or else a copy of the workspace as it is now, which keeps what no record has: ignored files.
 */
export async function filesAt(
  files: WorkspaceFiles,
  all: readonly Step[],
  given: Point,
  folder: string,
): Promise<void> {
  const isStored = given.snapshot !== undefined && (await files.store.has(given.snapshot));
  const point = isStored ? given : { ...given, snapshot: undefined };
  mkdirSync(folder, { recursive: true });
  const isEmpty = readdirSync(folder).length === 0;
  const written =
    isEmpty && point.snapshot
      ? await fillEmpty(files, point.snapshot, point.steps, folder)
      : await rewindCopy(files, all, point, folder);
  mendPaths([files.workspace.folder, ...(point.formerFolders ?? [])], folder, written);
  restoreModes(folder, all, point.steps);
}
