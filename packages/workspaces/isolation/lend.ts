import {
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  type Stats,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { copyFile } from "node:fs/promises";
import { posix } from "node:path";
import { setImmediate as pause } from "node:timers/promises";
import { isDraft } from "../../core/toolset/drafts.ts";
import { secrecyOf } from "../../core/toolset/secret-files.ts";
import type { Site } from "../git/capture.ts";
import { onDisk, readable, type TreePath } from "../paths.ts";
import { linkTarget, namesItsPlace, relocated } from "../relocate.ts";

/** For one ignored file or folder. A data set or a build cache can be larger than the disk has room for twice. */
const MAX_BYTES = 4 * 1024 ** 3;
const MAX_ENTRIES = 500_000;
const SMALL_BYTES = 1024 * 1024;
/** Small files are copied without the thread pool, which is far quicker. Other work gets a turn this often. */
const ENTRIES_AT_ONCE = 100;
/** An entry that has gone meanwhile, or is closed to us, is done without. */
const OUT_OF_REACH = ["ENOENT", "ENOTDIR", "EACCES", "EPERM"];

type Found = readonly [path: TreePath, stats: Stats];

function unlessOutOfReach(error: unknown): void {
  if (!OUT_OF_REACH.includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
}

interface Lender extends Pick<Site, "folder" | "leftOut"> {
  /** The secret files that are copied all the same. */
  readonly uncovered: readonly TreePath[];
}

/** What git tracks is in the checkout already. */
function isSecret(name: string, stats: Stats): boolean {
  const secrecy = secrecyOf(name);
  return secrecy === "always" || (secrecy === "untracked" && !stats.isDirectory());
}

function entriesIn({ folder, leftOut, uncovered }: Lender, parent: TreePath): Found[] {
  try {
    return readdirSync(onDisk(folder, parent), "latin1").flatMap((name) => {
      const path = posix.join(parent, name);
      if (isDraft(name) || [".git", ".artel"].includes(name) || leftOut.includes(path)) return [];
      const stats = lstatSync(onDisk(folder, path), { throwIfNoEntry: false });
      return stats && (!isSecret(name, stats) || uncovered.includes(path)) ? [[path, stats] as const] : [];
    });
  } catch (error) {
    unlessOutOfReach(error);
    return [];
  }
}

/** An entry and all under it, each folder before its content. Undefined if that is too much to copy. */
async function withContent(from: Lender, top: Found): Promise<Found[] | undefined> {
  const all = [top];
  let bytes = 0;
  for (const [index, [path, stats]] of all.entries()) {
    bytes += stats.size;
    if (bytes > MAX_BYTES || all.length > MAX_ENTRIES) return undefined;
    if (stats.isDirectory()) for (const inner of entriesIn(from, path)) all.push(inner);
    if (index % ENTRIES_AT_ONCE === 0) await pause();
  }
  return all;
}

/** Copies one entry of a folder into a copy of that folder, so that nothing in it leads back to the original. */
async function copyEntry(from: string, to: string, found: Found): Promise<void> {
  const [path, stats] = found;
  const source = onDisk(from, path);
  const target = onDisk(to, path);
  if (stats.isDirectory()) mkdirSync(target, { mode: stats.mode | 0o700 });
  else if (stats.isSymbolicLink()) symlinkSync(linkTarget(from, to, path), target);
  if (!stats.isFile()) return;
  const content = namesItsPlace(path, stats) && relocated(readFileSync(source), from, to);
  if (content) return writeFileSync(target, content, { mode: stats.mode });
  if (stats.size > SMALL_BYTES) await copyFile(source, target, constants.COPYFILE_FICLONE);
  else copyFileSync(source, target, constants.COPYFILE_FICLONE);
  // Compilers' caches go by it.
  utimesSync(target, stats.atimeMs / 1000, stats.mtimeMs / 1000);
}

/**
 * Gives a new worktree what its checkout lacks: the ignored files. They are copies, since a link or a hard link would
 * let a command write to the originals. Returns the files that it copied, and the entries that were too large.
 */
export async function lendIgnored(from: Lender, to: string): Promise<{ lent: TreePath[]; lacks: string[] }> {
  const lent: TreePath[] = [];
  const lacks: string[] = [];
  const folders: TreePath[] = [""];
  for (const folder of folders) {
    await pause();
    for (const found of entriesIn(from, folder)) {
      const [path, stats] = found;
      const there = lstatSync(onDisk(to, path), { throwIfNoEntry: false });
      if (there?.isDirectory() && stats.isDirectory()) folders.push(path);
      const all = there ? [] : await withContent(from, found);
      if (!all) lacks.push(readable(path));
      for (const [index, each] of (all ?? []).entries()) {
        await copyEntry(from.folder, to, each).catch(unlessOutOfReach);
        if (!each[1].isDirectory()) lent.push(each[0]);
        if (index % ENTRIES_AT_ONCE === 0) await pause();
      }
    }
  }
  return { lent, lacks };
}
