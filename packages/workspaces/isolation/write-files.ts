import { createHash } from "node:crypto";
import {
  chmodSync,
  copyFileSync,
  createReadStream,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { PASSING_NAME } from "../git/capture.ts";
import { type Change, type Entry, idOf } from "../git/entries.ts";
import type { Store } from "../git/store.ts";
import { onDisk, parentsOf, statIn, type TreePath } from "../paths.ts";

/** The id that git would give the content at `path`; null if no file is there. */
async function idOnDisk(folder: string, path: TreePath): Promise<string | null> {
  const stats = statIn(folder, path);
  if (!stats?.isFile() && !stats?.isSymbolicLink()) return null;
  const hash = createHash("sha1").update(`blob ${stats.size}\0`);
  if (stats.isSymbolicLink()) hash.update(readlinkSync(onDisk(folder, path), "buffer"));
  else for await (const chunk of createReadStream(onDisk(folder, path))) hash.update(chunk);
  return hash.digest("hex");
}

function filesUnder(folder: string, path: TreePath): TreePath[] {
  if (!lstatSync(onDisk(folder, path)).isDirectory()) return [path];
  return readdirSync(onDisk(folder, path), "latin1").flatMap((name) => filesUnder(folder, `${path}/${name}`));
}

/** Whether a file cannot go to `path` even once `removed` are gone: a folder is there, or a file or link is on the way. */
export function isBlocked(folder: string, path: TreePath, removed: ReadonlySet<TreePath> = new Set()): boolean {
  const onTheWay = parentsOf(path).find((parent) => statIn(folder, parent)?.isDirectory() === false);
  if (onTheWay !== undefined) return !removed.has(onTheWay);
  const stats = statIn(folder, path);
  if (!stats || stats.isFile() || stats.isSymbolicLink()) return false;
  return filesUnder(folder, path).some((file) => !removed.has(file));
}

function remove(folder: string, path: TreePath): void {
  if (statIn(folder, path)?.isDirectory() !== false) return;
  rmSync(onDisk(folder, path));
  for (const parent of parentsOf(path).reverse()) {
    if (readdirSync(onDisk(folder, parent)).length > 0) return;
    rmdirSync(onDisk(folder, parent));
  }
}

const passingPath = (path: TreePath): TreePath => path.replace(/[^/]*$/, PASSING_NAME);

function put(source: Buffer, folder: string, path: TreePath): void {
  const [target, passing] = [onDisk(folder, path), onDisk(folder, passingPath(path))];
  const [old, fresh] = [statIn(folder, path), lstatSync(source)];
  if (old?.isDirectory()) rmSync(target, { recursive: true });
  mkdirSync(onDisk(folder, parentsOf(path).at(-1) ?? ""), { recursive: true });
  if (fresh.isSymbolicLink()) {
    symlinkSync(readlinkSync(source, "buffer"), passing);
  } else {
    copyFileSync(source, passing);
    // Git knows only the executable bit. A private file stays private.
    if (old?.isFile()) chmodSync(passing, (old.mode & 0o666) | (fresh.mode & 0o100 ? (old.mode & 0o444) >> 2 : 0));
  }
  renameSync(passing, target);
}

/**
 * Makes the changes, each file atomically, and may be repeated after a crash. A file that is neither as before nor as
 * after has been changed by someone else: it is left alone, and its path returned.
 */
export function writeFiles(store: Store, folder: string, changes: readonly Change[]): Promise<Set<TreePath>> {
  return store.inScratch(async (staged) => {
    const written = changes.filter(({ after }) => after !== null);
    if (written.length > 0)
      await store.checkOut(
        written.map(({ path, after }) => [path, after]),
        staged,
      );
    const strayed = new Set<TreePath>();
    for (const { path, before, after } of [...changes.filter(({ after }) => after === null), ...written]) {
      if (statIn(folder, passingPath(path))) rmSync(onDisk(folder, passingPath(path)));
      const found = await idOnDisk(folder, path);
      const is = (entry: Entry): boolean => found === (entry && idOf(entry));
      if (!(is(before) || is(after)) || (after !== null && isBlocked(folder, path))) strayed.add(path);
      else if (after === null) remove(folder, path);
      else put(onDisk(staged, path), folder, path);
    }
    return strayed;
  });
}
