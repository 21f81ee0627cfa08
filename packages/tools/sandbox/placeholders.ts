import { mkdirSync, rmdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isWithin } from "../../workspaces/paths.ts";
import type { FileAccess } from "../files/file-access.ts";
import { resolveLinks } from "../files/paths.ts";

/** How many running commands rely on each. Removing a folder would take its mount away from all of them. */
const users = new Map<string, number>();

function hold(folder: string): boolean {
  try {
    if (!users.has(folder)) mkdirSync(folder);
  } catch {
    return false;
  }
  users.set(folder, (users.get(folder) ?? 0) + 1);
  return true;
}

function letGo(folder: string): void {
  const left = (users.get(folder) ?? 1) - 1;
  if (left > 0) {
    users.set(folder, left);
    return;
  }
  users.delete(folder);
  try {
    rmdirSync(folder);
  } catch {
    // Something is in it now, and stays.
  }
}

/** The folders from just under `root` down to `path`. */
export const stepsDown = (root: string, path: string): string[] =>
  path === root || !isWithin(root, path) ? [] : [...stepsDown(root, dirname(path)), path];

/** Makes the protected folders that are missing, to have something to mount on. Returns what removes them again. */
export async function placeFolders({ root, patterns }: FileAccess): Promise<() => void> {
  const bases = patterns.filter(({ isFolder }) => isFolder).map(({ base }) => resolve(root, base));
  const folders = await Promise.all([join(root, ".git"), ...bases].map((path) => resolveLinks(path).catch(() => root)));
  const kept = folders.flatMap((folder) => stepsDown(root, folder)).filter(hold);
  return () => kept.reverse().forEach(letGo);
}
