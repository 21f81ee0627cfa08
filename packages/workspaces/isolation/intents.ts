import { realpath } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import type { ToolInvocation } from "../../core/index.ts";
import { isInside, type TreePath, toTreePath } from "../paths.ts";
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

export const writesNamedFile = ({ tool, approvedChange }: ToolInvocation): boolean =>
  tool.name === "write_file" || tool.name === "edit_file" || (tool.name === "propose_fix" && !!approvedChange);

/** Notes the file that a successful call has written in `folder`. */
export async function noteIntent(files: RunFiles, folder: string, { tool, args }: ToolInvocation): Promise<void> {
  const file = await realpath(resolve(folder, String(args.path))).catch(() => undefined);
  if (file === undefined || !isInside(folder, file)) return;
  const path = toTreePath(relative(folder, file));
  const { written, approved } = readIntents(files);
  const isFix = tool.name === "propose_fix";
  if ((isFix ? approved : written).includes(path)) return;
  writeRecord<Intents>(fileOf(files), {
    written: [...new Set([...written, path])],
    approved: isFix ? [...approved, path] : approved,
  });
}
