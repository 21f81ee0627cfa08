import type { Stats } from "node:fs";
import { type Change, type Entry, isPlainFile, modeOf } from "../git/entries.ts";
import { parentsOf, type TreePath } from "../paths.ts";
import type { ModeChange } from "./history.ts";
import { statOf } from "./ignored.ts";

// Git keeps only whether a file is executable. So the modes that a new file would not get are noted beside it.

const UMASK = process.umask();

export type Modes = readonly (readonly [path: TreePath, mode: number])[];

const usualMode = (isExecutable: boolean): number => (isExecutable ? 0o777 : 0o666) & ~UMASK;

const usualModeOf = (entry: Entry): number | undefined =>
  entry !== null && isPlainFile(entry) ? usualMode(modeOf(entry) === "100755") : undefined;

/** Undefined for a link, which has none of its own. */
export const permissionsOf = (stats: Stats | undefined): number | undefined =>
  stats?.isFile() || stats?.isDirectory() ? stats.mode & 0o7777 : undefined;

export function unusualMode(stats: Stats | undefined): number | undefined {
  const mode = permissionsOf(stats);
  return mode === undefined || mode === usualMode((mode & 0o100) !== 0) ? undefined : mode;
}

const unusualModes = (folder: string, paths: readonly TreePath[]): Modes =>
  [...new Set(paths)].flatMap((path) => {
    const mode = unusualMode(statOf(folder, path));
    return mode === undefined ? [] : [[path, mode] as const];
  });

/** The unusual modes of the files that the changes are about to remove, and of their folders. */
export function modesRemoved(folder: string, changes: readonly Change[]): Modes {
  const removed = changes.flatMap(({ path, after }) => (after === null ? [...parentsOf(path), path] : []));
  return unusualModes(folder, removed);
}

/** The changes of mode since `noted`, to or from an unusual one. `watched` had usual ones, unless they are noted. */
export function modesSince(
  folder: string,
  noted: Modes,
  watched: readonly TreePath[],
  changes: readonly Change[],
  sinceMs: number,
): ModeChange[] {
  const former = new Map(noted);
  const entries = new Map(changes.map(({ path, before }) => [path, before]));
  const known = new Set(watched);
  const newFolders = changes.flatMap(({ path, before }) => (before === null ? parentsOf(path) : []));
  const modeBefore = (path: TreePath, stats: Stats): number | undefined => {
    if (entries.has(path)) return usualModeOf(entries.get(path) ?? null);
    return known.has(path) ? usualMode((stats.mode & 0o100) !== 0) : undefined;
  };
  return [...new Set([...former.keys(), ...entries.keys(), ...newFolders, ...known])].flatMap((path) => {
    const stats = statOf(folder, path);
    const after = permissionsOf(stats);
    if (former.has(path)) return former.get(path) === after ? [] : { path, before: former.get(path), after };
    const isSet = stats && unusualMode(stats) !== undefined && stats.ctimeMs >= sinceMs;
    return isSet ? { path, before: modeBefore(path, stats), after } : [];
  });
}
