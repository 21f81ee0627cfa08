import { setTimeout as sleep } from "node:timers/promises";
import { ArtelError, messageOf } from "../../../schemas/errors.ts";
import { type Change, reversed } from "../git/entries.ts";
import { mergeFile } from "../git/merge-file.ts";
import { isBlocked, takeBack, writeFiles } from "../isolation/write-files.ts";
import { listed, type TreePath } from "../paths.ts";
import type { WorkspaceFiles } from "../run-files.ts";
import { entryOnDisk, isUnstored } from "./look.ts";
import { closeAbandonedCalls, openCalls } from "./tracking.ts";

const MAX_BYTES = 1024 ** 3;
const POLL_MS = 100;
const MAX_POLLS = 30;

/** A cancelled run has ended before its calls have, and a server's worker takes no turn that would show it. */
export async function awaitLastCalls(files: WorkspaceFiles): Promise<void> {
  for (let polls = 0; polls < MAX_POLLS && openCalls(files.folder).length > 0; polls++) await sleep(POLL_MS);
  await closeAbandonedCalls(files);
}

/** What undo has written since the run last changed a file, and has not been put back. */
function undone({ history }: WorkspaceFiles): Change[] {
  const lines = history.read();
  const start = lines.findLastIndex((line) => "isRedone" in line || ("changes" in line && line.changes.length > 0));
  const changes = lines.slice(start + 1).flatMap((line) => ("undoes" in line ? line.undoes : []));
  return [...new Map(changes.map((change) => [change.path, change])).values()];
}

/** Works out how `wanted` go into the files as they are now, and writes none of them. */
async function plan(
  { store, workspace: { folder } }: WorkspaceFiles,
  wanted: readonly Change[],
  done: readonly Change[] = [],
): Promise<{ changes: Change[]; overlaps: TreePath[] }> {
  const [changes, overlaps, removed]: [Change[], TreePath[], Set<TreePath>] = [[], [], new Set()];
  const results = new Map(done.map(({ path, after }) => [path, after]));
  for (const { path, before, after } of wanted.toSorted((a, b) => Number(!!a.after) - Number(!!b.after))) {
    const current = await entryOnDisk(store, folder, path, MAX_BYTES);
    if (results.get(path) === current) continue;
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

function refuseOverlaps(paths: readonly TreePath[], remedy: string): void {
  if (paths.length === 0) return;
  const problem = `Nothing was changed, since other edits overlap the run's in: ${listed([...new Set(paths)].sort(), paths.length)}.`;
  throw new ArtelError("conflict", problem, remedy);
}

/** If one file cannot be written, or was saved just now, the others are put back. */
async function writeAll({ store, workspace: { folder } }: WorkspaceFiles, changes: readonly Change[]): Promise<void> {
  const outcome = await writeFiles(store, folder, changes).then(
    (strayed) => (strayed.size > 0 ? `${listed([...strayed])} changed meanwhile` : undefined),
    messageOf,
  );
  if (outcome === undefined) return;
  await takeBack(store, folder, changes);
  throw new ArtelError("conflict", `Nothing was changed: ${outcome}.`, "Mend that, and try again.");
}

/** Takes `made` out of the files. What it replaces is stored first, and after a crash it can simply be repeated. */
export async function undo(
  files: WorkspaceFiles,
  made: readonly Change[],
  entangled: readonly TreePath[],
): Promise<Change[]> {
  const { changes, overlaps } = await plan(files, made.map(reversed), undone(files));
  const atStake = entangled.filter((path) => changes.some((change) => change.path === path));
  refuseOverlaps(
    [...overlaps, ...atStake],
    "Take those edits back first, or take the run's out by hand: `artel changes` prints them.",
  );
  if (changes.length === 0) return [];
  files.history.add({ undoes: changes });
  await writeAll(files, changes);
  return changes;
}

/** Puts back what undo replaced. */
export async function redo(files: WorkspaceFiles): Promise<Change[]> {
  const wanted = undone(files).map(reversed);
  const { changes, overlaps } = await plan(files, wanted);
  refuseOverlaps(overlaps, "Take those edits back first.");
  await writeAll(files, changes);
  if (wanted.length > 0) files.history.add({ isRedone: true });
  return changes;
}
