import { statSync } from "node:fs";
import { join } from "node:path";
import { isUndoOrRedo, type Line, type Step } from "../changes/history.ts";
import type { Change } from "../git/entries.ts";
import { isAtOrUnder, type TreePath } from "../paths.ts";
import { readRecord, writeRecord } from "../records.ts";
import type { RunFiles } from "../run-files.ts";

export interface Edit extends Change {
  readonly tasks: readonly string[];
}

interface Settlement {
  /** The paths whose edits it settles, in the first `through` lines of the run's history. */
  readonly settles: readonly TreePath[];
  readonly through?: number | undefined;
}

/** A commit that has been made, and that the branch may or may not have reached. */
export interface PendingCommit extends Settlement {
  readonly id: string;
  /** In the repository's own paths and ids. */
  readonly changes: readonly Change[];
}

interface Stored {
  /** Only the first release kept edits here. */
  readonly edits: readonly Edit[];
  readonly pending?: PendingCommit | undefined;
}

const fileOf = ({ folder }: RunFiles): string => join(folder, "edits.json");
const readStored = (files: RunFiles): Stored => readRecord<Stored>(fileOf(files)) ?? { edits: [] };

/** A step's changes, without those to ignored files that a move brought into view. `exposed` follows these files. */
function withoutExposed({ changes, brought = [], moves = [] }: Step, exposed: Set<TreePath>): Change[] {
  for (const path of brought) if (moves.some(({ to }) => isAtOrUnder(to, path))) exposed.add(path);
  const left = changes.filter(({ path, after }) => after === null && exposed.has(path));
  const movedOn = new Set(left.map(({ before }) => before));
  for (const { path, before, after } of changes) if (before === null && movedOn.has(after)) exposed.add(path);
  const others = changes.filter(({ path }) => !exposed.has(path));
  for (const { path } of left) exposed.delete(path);
  return others;
}

const isOfTaskInWorkspace = (line: Line): line is Step =>
  "task" in line && line.within === undefined && !isUndoOrRedo(line);

/** The ignored files that the run's moves have brought into view. */
export function exposedFiles(lines: readonly Line[]): TreePath[] {
  const exposed = new Set<TreePath>();
  for (const step of lines.filter(isOfTaskInWorkspace)) withoutExposed(step, exposed);
  return [...exposed];
}

/** What a run's tasks have done to the workspace and not yet committed, as of the first `through` lines of its history. */
export function readLedger(files: RunFiles): Stored & { readonly through: number } {
  const { edits: old, pending } = readStored(files);
  const lines = files.history.read();
  const settled = new Map<TreePath, number>();
  for (const [index, line] of lines.entries()) {
    if ("settles" in line) for (const path of line.settles) settled.set(path, line.through);
    if ("undoes" in line) for (const { path } of line.undoes) settled.set(path, index);
    if ("undoesFrom" in line) for (const { path } of line.changes) settled.set(path, index);
  }
  const edits = old.filter(({ path }) => !settled.has(path));
  const latest = new Map(edits.map(({ path }, index) => [path, index]));
  const exposed = new Set<TreePath>();
  for (const [index, line] of lines.entries()) {
    if (!isOfTaskInWorkspace(line)) continue;
    for (const change of withoutExposed(line, exposed).filter(({ path }) => index >= (settled.get(path) ?? 0))) {
      const place = latest.get(change.path) ?? -1;
      const last = edits[place];
      // An edit that goes on from the last one of its file joins it, and so does one that a crash had recorded twice.
      if (last && (last.after === change.before || last.after === change.after))
        edits[place] = { ...last, after: change.after, tasks: [...new Set([...last.tasks, line.task])] };
      else latest.set(change.path, edits.push({ ...change, tasks: [line.task] }) - 1);
    }
  }
  return { edits, pending, through: lines.length };
}

/** By the file system's clock. */
export const pendingSince = (files: RunFiles): number => statSync(fileOf(files)).mtimeMs;

export const writePending = (files: RunFiles, pending: PendingCommit | undefined): void =>
  writeRecord<Stored>(fileOf(files), { ...readStored(files), pending });

export function settle(files: RunFiles, { settles, through = 0 }: Settlement): void {
  files.history.add({ settles, through });
  writePending(files, undefined);
}
