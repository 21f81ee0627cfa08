import { setTimeout as sleep } from "node:timers/promises";
import { ArtelError } from "../../../schemas/errors.ts";
import { type Change, reversed } from "../git/entries.ts";
import { mergeFile } from "../git/merge-file.ts";
import { isBlocked } from "../isolation/write-files.ts";
import { isAtOrUnder, listed, statIn, type TreePath } from "../paths.ts";
import type { WorkspaceFiles } from "../run-files.ts";
import type { ModeChange, Move, Step } from "./history.ts";
import { entryOnDisk, isUnstored } from "./look.ts";
import { netOf } from "./net.ts";
import { UNLOGGED } from "./old-undos.ts";
import { standing } from "./standing.ts";
import { closeAbandonedCalls, openCalls } from "./tracking.ts";
import { modeOnDisk, movedBack, reversedMode } from "./writing.ts";

const POLL_MS = 100;
const MAX_POLLS = 30;

/** What an undo or a redo is to write. All that it replaces has been stored. */
export interface UndoPlan {
  readonly step: Omit<Step, "seq">;
  /** The steps that it takes back, or brings back. */
  readonly steps: readonly Step[];
}

/** A cancelled run has ended before its calls have, and a server's worker takes no turn that would show it. */
export async function awaitLastCalls(files: WorkspaceFiles): Promise<void> {
  for (let polls = 0; polls < MAX_POLLS && openCalls(files.folder).length > 0; polls++) await sleep(POLL_MS);
  await closeAbandonedCalls(files);
}

/** Where a file lies before the moves are made. */
const placeBefore = (moves: readonly Move[], path: TreePath): TreePath =>
  moves.reduceRight((at, { from, to }) => (isAtOrUnder(to, at) ? from + at.slice(to.length) : at), path);

/** Works out how `wanted` go into the files as they will be after `moves`, and writes none of them. */
async function fit(
  { store, workspace: { folder } }: WorkspaceFiles,
  wanted: readonly Change[],
  moves: readonly Move[] = [],
): Promise<{ changes: Change[]; overlaps: TreePath[] }> {
  const changes: Change[] = [];
  const overlaps: TreePath[] = [];
  const removed = new Set<TreePath>();
  for (const { path, before, after } of wanted.toSorted((a, b) => Number(!!a.after) - Number(!!b.after))) {
    const place = statIn(folder, path) ? path : placeBefore(moves, path);
    const current = await entryOnDisk(store, folder, place, Number.POSITIVE_INFINITY);
    const isInTheWay = isUnstored(current) || (after !== null && isBlocked(folder, path, removed));
    const merged = isInTheWay
      ? undefined
      : await mergeFile(store, store.git, { current, base: before, incoming: after });
    if (merged?.kind !== "clean") overlaps.push(path);
    else if (merged.entry !== current) {
      changes.push({ path, before: current, after: merged.entry });
      if (merged.entry === null) removed.add(path);
    }
  }
  return { changes, overlaps };
}

/** A mode that someone has set since stays. That of a file which is to go is noted, for when it comes back. */
function fitModes(folder: string, wanted: readonly ModeChange[], changes: readonly Change[]): ModeChange[] {
  const modes = new Map<TreePath, ModeChange>();
  for (const { path, before, after } of wanted) {
    const current = modeOnDisk(folder, path);
    if (current !== after && (current === undefined || current === before))
      modes.set(path, { path, before: current, after });
  }
  for (const { path, after } of changes)
    if (after === null) modes.set(path, { path, before: modeOnDisk(folder, path) });
  return [...modes.values()];
}

function netModes(steps: readonly Step[]): ModeChange[] {
  const net = new Map<TreePath, ModeChange>();
  for (const change of steps.flatMap(({ modes = [] }) => modes))
    net.set(change.path, { ...(net.get(change.path) ?? change), after: change.after });
  return [...net.values()].filter(({ before, after }) => before !== after);
}

function refuseOverlaps(paths: readonly TreePath[], remedy: string): void {
  if (paths.length === 0) return;
  const problem = `Nothing was changed, since other edits overlap the run's in: ${listed([...new Set(paths)].sort(), paths.length)}.`;
  throw new ArtelError("conflict", problem, remedy);
}

/** Plans to take back the steps from the first of `starts` after which files changed. Undefined if none did. */
export async function planUndo(
  files: WorkspaceFiles,
  all: readonly Step[],
  starts: readonly number[],
): Promise<UndoPlan | undefined> {
  // An old undo may have been cut short, and is then finished.
  const last = all.at(-1);
  const begun = last?.seq === UNLOGGED && !last.isRedo ? last : undefined;
  const done = new Map(begun?.changes.map(({ path, after }) => [path, after]));
  const stand = standing(begun ? all.slice(0, -1) : all).steps;
  for (const undoesFrom of begun ? [0] : starts) {
    const steps = stand.filter(({ seq }) => seq >= undoesFrom);
    const { changes: made, entangled } = await netOf(files.store, steps);
    const madeModes = netModes(steps);
    const moves = movedBack(steps.flatMap((step) => step.moves ?? []));
    if (made.length + madeModes.length + moves.length === 0) continue;
    const wanted = made.map((change) => {
      const result = done.get(change.path);
      return result === undefined ? reversed(change) : { path: change.path, before: change.after, after: result };
    });
    const { changes, overlaps } = await fit(files, wanted);
    const atStake = entangled.filter((path) => changes.some((change) => change.path === path));
    refuseOverlaps(
      [...overlaps, ...atStake],
      "Take those edits back first, or take the run's out by hand: `artel changes` prints them.",
    );
    const modes = fitModes(files.workspace.folder, madeModes.map(reversedMode), changes);
    return { steps, step: { task: "", undoesFrom, changes, modes, moves } };
  }
  return undefined;
}

/** Plans to put back what the latest undo replaced. Undefined if nothing is undone. */
export async function planRedo(files: WorkspaceFiles, all: readonly Step[]): Promise<UndoPlan | undefined> {
  const latest = standing(all).undone.at(-1);
  if (!latest) return undefined;
  const { undo, takenBack } = latest;
  const moves = movedBack(undo.moves ?? []);
  const { changes, overlaps } = await fit(files, undo.changes.map(reversed), moves);
  refuseOverlaps(
    overlaps,
    "Take those edits out of the files first, or move the files aside. What was undone is kept.",
  );
  const modes = fitModes(files.workspace.folder, (undo.modes ?? []).map(reversedMode), changes);
  return { steps: takenBack, step: { task: "", isRedo: true, changes, modes, moves } };
}
