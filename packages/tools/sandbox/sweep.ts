import { chmod, cp, lstat, mkdir, rename, rm, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { FileAccess } from "../files/file-access.ts";
import { lookAt } from "../files/paths.ts";
import { codeOf } from "../refusal.ts";
import type { Survey } from "./survey.ts";

/** A command may have made the folder read-only, to keep what it put there. */
async function unlock(folder: string): Promise<void> {
  const { mode } = await lstat(folder);
  if ((mode & 0o700) !== 0o700) await chmod(folder, mode | 0o700);
}

async function move(from: string, to: string): Promise<void> {
  const stats = await lookAt(from);
  if (!stats) return;
  await unlock(dirname(from));
  if (stats.isDirectory()) await unlock(from);
  await mkdir(dirname(to), { recursive: true, mode: 0o700 });
  try {
    await rename(from, to);
  } catch (error) {
    if (codeOf(error) !== "EXDEV") throw error;
    await cp(from, to, { recursive: true, verbatimSymlinks: true });
    await rm(from, { recursive: true });
  }
}

/**
 * No mount can forbid a name that does not exist yet, or hold a link in place, so these are put right afterwards.
 * What is new is moved to `aside` rather than deleted, since a person may have made it while the command ran.
 * Returns the names that it put right.
 */
export async function sweep(fileAccess: FileAccess, before: Survey, after: Survey, aside: string): Promise<string[]> {
  const undone = new Set<string>();
  for (const [path, target] of after.guarded) {
    if (before.guarded.has(path) && before.guarded.get(path) === target) continue;
    await move(path, join(aside, fileAccess.nameOf(path)));
    undone.add(fileAccess.nameOf(path));
  }
  for (const [path, target] of before.guarded) {
    if (!target || after.guarded.get(path) === target) continue;
    await move(path, join(aside, fileAccess.nameOf(path)));
    await unlock(dirname(path));
    await symlink(target, path);
    undone.add(fileAccess.nameOf(path));
  }
  return [...undone];
}
