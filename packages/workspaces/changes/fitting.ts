import { readdirSync, type Stats } from "node:fs";
import type { Change, Entry } from "../git/entries.ts";
import { type Merged, mergeFile, readText, type Sides } from "../git/merge-file.ts";
import type { Store } from "../git/store.ts";
import { isBlocked } from "../isolation/write-files.ts";
import { isAtOrUnder, onDisk, parentsOf, statIn, type TreePath } from "../paths.ts";
import type { WorkspaceFiles } from "../run-files.ts";
import type { ModeChange, Move } from "./history.ts";
import { entryOnDisk, isUnstored } from "./look.ts";
import { modeOnDisk } from "./writing.ts";

// How what an undo or a redo wants goes into the files as they are now.

/** Where a file lies before the moves are made. Undefined if they leave its place empty. */
function placeBefore(moves: readonly Move[], path: TreePath): TreePath | undefined {
  let at = path;
  for (const { from, to } of moves.toReversed()) {
    if (isAtOrUnder(to, at)) at = from + at.slice(to.length);
    else if (isAtOrUnder(from, at)) return undefined;
  }
  return at;
}

/** Git may have written the file anew with other line endings, which is nobody's edit. */
async function merge(store: Store, sides: Sides): Promise<Merged> {
  const merged = await mergeFile(store, store.git, sides);
  if (merged.kind === "clean" || sides.current === null || sides.base === null) return merged;
  const plain = async (entry: Entry): Promise<string | undefined> =>
    (await readText(store.git, entry))?.replaceAll("\r\n", "\n");
  const current = await plain(sides.current);
  const isUnedited = current !== undefined && current === (await plain(sides.base));
  return isUnedited ? { kind: "clean", entry: sides.incoming } : merged;
}

/** Works out how `wanted` go into the files as they will be after `moves`, and writes none of them. */
export async function fit(
  { store, workspace: { folder } }: WorkspaceFiles,
  wanted: readonly Change[],
  moves: readonly Move[] = [],
): Promise<{ changes: Change[]; overlaps: TreePath[] }> {
  const changes: Change[] = [];
  const overlaps: TreePath[] = [];
  const removed = new Set<TreePath>();
  for (const { path, before, after } of wanted.toSorted((a, b) => Number(!!a.after) - Number(!!b.after))) {
    const place = placeBefore(moves, path);
    const current = place === undefined ? null : await entryOnDisk(store, folder, place, Number.POSITIVE_INFINITY);
    const isInTheWay =
      isUnstored(current) || (after !== null && place !== undefined && isBlocked(folder, path, removed));
    const merged = isInTheWay ? undefined : await merge(store, { current, base: before, incoming: after });
    if (merged?.kind !== "clean") overlaps.push(path);
    else if (merged.entry !== current) {
      changes.push({ path, before: current, after: merged.entry });
      if (merged.entry === null) removed.add(path);
    }
  }
  return { changes, overlaps };
}

/** A mode that someone has set since stays. That of a file which is to go is noted, for when it comes back. */
export function fitModes(folder: string, wanted: readonly ModeChange[], changes: readonly Change[]): ModeChange[] {
  const modes = new Map<TreePath, ModeChange>();
  for (const { path, before, after } of wanted) {
    const current = modeOnDisk(folder, path);
    if (current !== after && (current === undefined || before === undefined || current === before))
      modes.set(path, { path, before: current, after });
  }
  for (const { path, after } of changes)
    if (after === null) modes.set(path, { path, before: modeOnDisk(folder, path) });
  return [...modes.values()];
}

/** The moves that can be made once `changes` are written, and the files whose place is taken. */
export function fitMoves(
  folder: string,
  wanted: readonly Move[],
  changes: readonly Change[],
): { moves: Move[]; stuck: Move[] } {
  const moves: Move[] = [];
  const stuck: Move[] = [];
  const removed = new Set(changes.flatMap(({ path, after }) => (after === null ? path : [])));
  const there = (path: TreePath): Stats | undefined => {
    const place = placeBefore(moves, path);
    return place === undefined || removed.has(place) ? undefined : statIn(folder, place);
  };
  const fitOne = ({ from, to }: Move): void => {
    const source = there(from);
    const target = there(to);
    if (source?.isDirectory() && target?.isDirectory()) {
      for (const name of readdirSync(onDisk(folder, placeBefore(moves, from) ?? from), "latin1"))
        fitOne({ from: `${from}/${name}`, to: `${to}/${name}` });
    } else if (source && (target || parentsOf(to).some((parent) => there(parent)?.isDirectory() === false)))
      stuck.push({ from, to });
    else if (source || changes.some(({ path, after }) => after !== null && isAtOrUnder(from, path)))
      moves.push({ from, to });
  };
  wanted.forEach(fitOne);
  return { moves, stuck };
}
