import { chmodSync, mkdirSync, readdirSync, renameSync, rmdirSync } from "node:fs";
import { takeBack, writeFiles } from "../isolation/write-files.ts";
import { onDisk, parentsOf, statIn, type TreePath } from "../paths.ts";
import type { WorkspaceFiles } from "../run-files.ts";
import type { ModeChange, Move, Step } from "./history.ts";
import { permissionsOf } from "./modes.ts";

/** An undo moves files back after it has written them, and a redo moves them first. */
export type Writing = Pick<Step, "changes" | "modes" | "moves" | "isRedo">;

export const movedBack = (moves: readonly Move[]): Move[] =>
  moves.map(({ from, to }) => ({ from: to, to: from })).reverse();

export const reversedMode = ({ path, before, after }: ModeChange): ModeChange => ({
  path,
  before: after,
  after: before,
});

export const modeOnDisk = (folder: string, path: TreePath): number | undefined => permissionsOf(statIn(folder, path));

/** Nothing is ever replaced: a folder is merged into one that is there, and a file whose place is taken stays. */
function move(folder: string, { from, to }: Move): void {
  const source = statIn(folder, from);
  const target = statIn(folder, to);
  if (!source || parentsOf(to).some((parent) => statIn(folder, parent)?.isDirectory() === false)) return;
  if (!target) {
    mkdirSync(onDisk(folder, parentsOf(to).at(-1) ?? ""), { recursive: true });
    renameSync(onDisk(folder, from), onDisk(folder, to));
  } else if (source.isDirectory() && target.isDirectory()) {
    for (const name of readdirSync(onDisk(folder, from), "latin1"))
      move(folder, { from: `${from}/${name}`, to: `${to}/${name}` });
  }
  for (const left of [from, ...parentsOf(from).reverse()]) {
    if (statIn(folder, left)?.isDirectory() && readdirSync(onDisk(folder, left)).length === 0)
      rmdirSync(onDisk(folder, left));
  }
}

export function moveAll(folder: string, moves: readonly Move[]): void {
  for (const each of moves) move(folder, each);
}

/** What lies deepest comes first, since a folder's mode may bar the way. */
export function setModes(folder: string, modes: readonly ModeChange[]): void {
  for (const { path, after } of modes.toSorted((a, b) => b.path.length - a.path.length))
    if (after !== undefined && modeOnDisk(folder, path) !== undefined) chmodSync(onDisk(folder, path), after);
}

const wantedModes = (modes: readonly ModeChange[]): Map<TreePath, number | undefined> =>
  new Map(modes.map(({ path, after }) => [path, after]));

/** Returns the files that someone else changed meanwhile, which are left alone. */
export async function write({ store, workspace: { folder } }: WorkspaceFiles, writing: Writing): Promise<TreePath[]> {
  const { changes, modes = [], moves = [], isRedo } = writing;
  if (isRedo) moveAll(folder, moves);
  const strayed = await writeFiles(store, folder, changes, wantedModes(modes));
  if (strayed.size > 0) return [...strayed];
  if (!isRedo) moveAll(folder, moves);
  setModes(folder, modes);
  return [];
}

/** Takes back as much of it as is on disk, and leaves no draft. */
export async function unwrite({ store, workspace: { folder } }: WorkspaceFiles, writing: Writing): Promise<void> {
  const { changes, modes = [], moves = [], isRedo } = writing;
  const former = modes.map(reversedMode);
  if (!isRedo) moveAll(folder, movedBack(moves));
  await takeBack(store, folder, changes, wantedModes(former));
  if (isRedo) moveAll(folder, movedBack(moves));
  setModes(folder, former);
}
