import { join } from "node:path";
import type { ToolInvocation } from "../../core/index.ts";
import type { TreePath } from "../paths.ts";
import { readRecord, writeRecord } from "../records.ts";
import type { RunFiles } from "../run-files.ts";

/** Files in a run's worktrees that were changed on purpose, and that a merge might otherwise drop. */
export interface Intents {
  /** Named in a call of a file tool. Unlike what a build leaves behind, they count even if git ignores them. */
  readonly written: readonly TreePath[];
  /** Fixed with a person's approval. They are merged even if they are protected. */
  readonly approved: readonly TreePath[];
}

const fileOf = ({ folder }: RunFiles): string => join(folder, "intents.json");

export const readIntents = (files: RunFiles): Intents =>
  readRecord<Intents>(fileOf(files)) ?? { written: [], approved: [] };

/** Notes the file that a successful call has written in a worktree. */
export function noteIntent(files: RunFiles, path: TreePath, { tool }: ToolInvocation): void {
  const { written, approved } = readIntents(files);
  const isFix = tool.name === "propose_fix";
  if ((isFix ? approved : written).includes(path)) return;
  writeRecord<Intents>(fileOf(files), {
    written: [...new Set([...written, path])],
    approved: isFix ? [...approved, path] : approved,
  });
}

/** Notes files that must count in a worktree, as they did in one that is gone. */
export function restoreIntents(files: RunFiles, paths: readonly TreePath[]): void {
  const { written, approved } = readIntents(files);
  writeRecord<Intents>(fileOf(files), {
    written: [...new Set([...written, ...paths])],
    // Only an approved change to a protected file is ever on offer.
    approved: [...new Set([...approved, ...paths.filter((path) => files.isProtected(path))])],
  });
}
