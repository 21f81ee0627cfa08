import { setTimeout as sleep } from "node:timers/promises";
import { ArtelError } from "../../../schemas/errors.ts";
import { type Change, type Entry, idOf, reversed } from "../git/entries.ts";
import { listed, type TreePath } from "../paths.ts";
import type { WorkspaceFiles } from "../run-files.ts";
import { fit, fitModes, fitMoves } from "./fitting.ts";
import { type ModeChange, type Move, noticeOf, type Step } from "./history.ts";
import { withLastCopies } from "./last-copies.ts";
import { type Net, netOf } from "./net.ts";
import { UNLOGGED } from "./old-undos.ts";
import { standing } from "./standing.ts";
import { closeAbandonedCalls, openCalls } from "./tracking.ts";
import { movedBack, reversedMode } from "./writing.ts";

const POLL_MS = 100;
const MAX_POLLS = 30;

/** What an undo or a redo is to write. All that it replaces has been stored. */
export interface UndoPlan {
  readonly step: Omit<Step, "seq">;
  /** The steps that it takes back, or brings back. */
  readonly steps: readonly Step[];
  /** The ignored files that cannot be moved, since their place is taken. */
  readonly stuck: readonly Move[];
  /** The work is not in the files just now. It may come back, as from a stash, so this is not to count as an undo. */
  readonly isIdle?: boolean;
}

/** A cancelled run has ended before its calls have, and a server's worker takes no turn that would show it. */
export async function awaitLastCalls(files: WorkspaceFiles): Promise<void> {
  for (let polls = 0; polls < MAX_POLLS && openCalls(files.folder).length > 0; polls++) await sleep(POLL_MS);
  await closeAbandonedCalls(files);
}

/** A file that a command only brought into view is moved back, or else stays. It is never removed. */
function withoutBrought(step: Step): Step {
  const brought = new Set(step.brought);
  return { ...step, changes: step.changes.filter(({ path, before }) => before !== null || !brought.has(path)) };
}

/** By path, the first of the steps' edits that came after the last edit by someone else. */
function afterOthers(steps: readonly Step[]): Map<TreePath, Change> {
  const left = new Map<TreePath, Entry>();
  const edits = new Map<TreePath, Change>();
  for (const change of steps.flatMap(({ changes }) => changes)) {
    if (left.get(change.path) !== change.before) edits.set(change.path, change);
    left.set(change.path, change.after);
  }
  return edits;
}

/**
 * Where others' edits cannot be told from the run's, and the run then removed the file, it comes back as they left it.
 * The other such files are `entangled`, each with their version as `before`.
 */
function untangled(steps: readonly Step[], net: Net): { made: Change[]; entangled: Change[] } {
  const theirs = afterOthers(steps);
  const made = new Map(net.changes.map((change) => [change.path, change]));
  const last = new Map(steps.flatMap(({ changes }) => changes.map(({ path, after }) => [path, after] as const)));
  const entangled: Change[] = [];
  for (const edit of net.entangled.flatMap((path) => theirs.get(path) ?? [])) {
    if (last.get(edit.path) === null && edit.before !== null) made.set(edit.path, { ...edit, after: null });
    else entangled.push(edit);
  }
  return { made: [...made.values()], entangled };
}

function remedyFor(entangled: readonly Change[]): string {
  const versions = entangled.flatMap(({ path, before }) => (before ? `${idOf(before)} for ${listed([path])}` : []));
  const remedy = "Take those edits back first, or take the run's out by hand, going by its changes.";
  if (versions.length === 0) return remedy;
  return `${remedy} What the run wrote over is kept. In the data folder, \`git -C snapshots show ID\` prints it: ${versions.join(", ")}.`;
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
  throw new ArtelError("conflict", problem, remedy, { means: [{ action: "changes" }] });
}

/** Plans to take back the steps from the first of `starts` after which files changed. Undefined if none did. */
export async function planUndo(
  files: WorkspaceFiles,
  all: readonly Step[],
  starts: readonly number[],
  runStartMs: number,
): Promise<UndoPlan | undefined> {
  // An old undo may have been cut short, and is then finished.
  const last = all.at(-1);
  const begun = last?.seq === UNLOGGED && !last.isRedo ? last : undefined;
  const done = new Map(begun?.changes.map(({ path, after }) => [path, after]));
  const stand = standing(withLastCopies(files.workspace.folder, begun ? all.slice(0, -1) : all, runStartMs)).steps;
  for (const undoesFrom of begun ? [0] : starts) {
    const steps = stand.filter(({ seq }) => seq >= undoesFrom);
    const net = await netOf(files.store, steps.map(withoutBrought));
    const { made, entangled } = untangled(steps, net);
    const madeModes = netModes(steps);
    const madeMoves = steps.flatMap((step) => step.moves ?? []);
    if (made.length + madeModes.length + madeMoves.length === 0) continue;
    const wanted = made.map((change) => {
      const result = done.get(change.path);
      return result === undefined ? reversed(change) : { path: change.path, before: change.after, after: result };
    });
    const { changes, overlaps } = await fit(files, wanted);
    const atStake = entangled.filter(({ path }) => changes.some((change) => change.path === path));
    refuseOverlaps([...overlaps, ...atStake.map(({ path }) => path)], remedyFor(atStake));
    const modes = fitModes(files.workspace.folder, madeModes.map(reversedMode), changes);
    const { moves, stuck } = fitMoves(files.workspace.folder, movedBack(madeMoves), changes);
    const step = { task: "", undoesFrom, changes, modes, moves };
    return { steps, stuck, step, isIdle: !begun && noticeOf([step]).count === 0 };
  }
  return undefined;
}

/** Plans to put back what the latest undo replaced. Undefined if nothing is undone. */
export async function planRedo(files: WorkspaceFiles, all: readonly Step[]): Promise<UndoPlan | undefined> {
  const latest = standing(all).undone.at(-1);
  if (!latest) return undefined;
  const { undo, takenBack } = latest;
  const { moves, stuck } = fitMoves(files.workspace.folder, movedBack(undo.moves ?? []), []);
  const { changes, overlaps } = await fit(files, undo.changes.map(reversed), moves);
  refuseOverlaps(
    overlaps,
    "Take those edits out of the files first, or move the files aside. What was undone is kept.",
  );
  const modes = fitModes(files.workspace.folder, (undo.modes ?? []).map(reversedMode), changes);
  return { steps: takenBack, stuck, step: { task: "", isRedo: true, changes, modes, moves } };
}
