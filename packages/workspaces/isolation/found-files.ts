import { mkdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { filesAt } from "../changes/files-at.ts";
import type { Step } from "../changes/history.ts";
import { nameFor } from "../paths.ts";
import type { RunFiles, WorkspaceFiles } from "../run-files.ts";
import { lendIgnored } from "./lend.ts";
import { Worktree } from "./worktree.ts";

/** A passing copy of the files as a run found them. */
export interface FoundFiles {
  readonly folder: string;
  fill(): Promise<void>;
  remove(): Promise<void>;
}

/** No task can have this name. */
const nameOf = (task: string): string => `(found files for ${task})`;

export function inWorktree(files: RunFiles, task: string, snapshot: string): FoundFiles {
  const copy = new Worktree(files, [nameOf(task)]);
  return { folder: copy.site.folder, fill: () => copy.create(snapshot), remove: () => copy.remove() };
}

/** Without a snapshot, it is the folder as it is now with the run's steps taken out. */
export function inPlainCopy(files: WorkspaceFiles, task: string, steps: readonly Step[]): FoundFiles {
  const folder = join(files.folder, `found-${nameFor(nameOf(task))}`);
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 3 });
  const fill = async (): Promise<void> => {
    const gap = steps.find((step) => step.gap)?.gap;
    if (gap) throw new Error(`Not all that the run changed was recorded. ${gap}`);
    await remove();
    mkdirSync(folder, { recursive: true });
    await lendIgnored({ ...files.workspace, uncovered: files.uncovered }, folder);
    await filesAt(files, steps, { snapshot: undefined, steps: [] }, folder);
  };
  return { folder, fill, remove };
}
