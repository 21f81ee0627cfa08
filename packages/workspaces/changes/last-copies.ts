import { posix } from "node:path";
import type { Change, Entry } from "../git/entries.ts";
import type { TreePath } from "../paths.ts";
import { isUndoOrRedo, type Step } from "./history.ts";
import { isOlder, statOf } from "./ignored.ts";

/** The versions that the files had before the steps, and that an undo so puts back. */
function originalsOf(steps: readonly Step[]): Set<Entry> {
  const first = new Map<TreePath, Entry>();
  for (const { path, before } of steps.flatMap(({ changes }) => changes)) if (!first.has(path)) first.set(path, before);
  return new Set(first.values());
}

/** Counts as brought, too, each added file that may be the last copy of content that the run did not write. */
export function withLastCopies(folder: string, steps: readonly Step[], runStartMs: number): Step[] {
  const originals = originalsOf(steps);
  const names = new Set<string>();
  const folders = new Set<string>();
  const sizes = new Set<number>();
  const mayBeLast = ({ isCommand }: Step, { path, before, after }: Change): boolean => {
    if (before !== null || originals.has(after)) return false;
    const stats = statOf(folder, path);
    // The first releases did not note what a command brought, nor that it was a command.
    if (!isCommand) return stats !== undefined && isOlder(stats, runStartMs);
    const isNamedAlike = names.has(posix.basename(path)) || path.split("/").some((part) => folders.has(part));
    return isNamedAlike || (stats !== undefined && sizes.has(stats.size));
  };
  // From the last step to the first, since a copy is made before its original is lost.
  const marked: Step[] = [];
  for (const step of steps.toReversed()) {
    for (const path of step.lost ?? []) folders.add(posix.basename(path));
    for (const name of step.traces?.names ?? []) names.add(name);
    for (const size of step.traces?.sizes ?? []) sizes.add(size);
    const copies = isUndoOrRedo(step) ? [] : step.changes.filter((change) => mayBeLast(step, change));
    marked.push({ ...step, brought: [...(step.brought ?? []), ...copies.map(({ path }) => path)] });
  }
  return marked.reverse();
}
