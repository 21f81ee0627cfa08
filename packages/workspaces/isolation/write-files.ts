import { createHash } from "node:crypto";
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { copyFile, open } from "node:fs/promises";
import { posix } from "node:path";
import { draftName } from "../../core/toolset/drafts.ts";
import { type Change, type Entry, idOf, modeOf, reversed } from "../git/entries.ts";
import type { Store } from "../git/store.ts";
import { idOfFile, isLargeObject, unpack } from "../git/streams.ts";
import { nameFor, onDisk, parentsOf, statIn, type TreePath } from "../paths.ts";

/** The permissions that files are to have, where they are known. */
type Modes = ReadonlyMap<TreePath, number | undefined>;

type Written = Change & { readonly after: string };

/** The id that git would give the content at `path`; null if no file is there. */
async function idOnDisk(folder: string, path: TreePath): Promise<string | null> {
  const stats = statIn(folder, path);
  if (!stats?.isFile() && !stats?.isSymbolicLink()) return null;
  if (stats.isFile()) return idOfFile(onDisk(folder, path));
  return createHash("sha1")
    .update(`blob ${stats.size}\0`)
    .update(readlinkSync(onDisk(folder, path), "buffer"))
    .digest("hex");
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

/** Where a file's draft may lie: in any folder on the way to it, the nearest last. */
const draftsOf = (path: TreePath): TreePath[] =>
  ["", ...parentsOf(path)].map((parent) => posix.join(parent, draftName(nameFor(path), 0)));

export function dropDrafts(folder: string, changes: readonly Change[]): void {
  for (const { path } of changes)
    for (const draft of [...draftsOf(path), path.replace(/[^/]*$/, ".artel-merging")])
      if (statIn(folder, draft)) rmSync(onDisk(folder, draft));
}

/** Takes the room that a file needs, in the nearest folder that exists, and changes nothing of the user's. */
async function writeDraft(
  store: Store,
  staged: string,
  folder: string,
  { path, after }: Written,
  mode?: number,
): Promise<Buffer> {
  const depth = parentsOf(path).findLastIndex((parent) => statIn(folder, parent)?.isDirectory()) + 1;
  const draft = onDisk(folder, draftsOf(path)[depth] as TreePath);
  const old = statIn(folder, path);
  const fresh = statIn(staged, path);
  if (fresh?.isSymbolicLink()) {
    symlinkSync(readlinkSync(onDisk(staged, path), "buffer"), draft);
    return draft;
  }
  const isExecutable = modeOf(after) === "100755";
  // Git knows only the executable bit. A private file stays private, and so is its draft.
  const kept = old?.isFile() ? (old.mode & 0o666) | (isExecutable ? (old.mode & 0o444) >> 2 : 0) : undefined;
  const wanted = mode ?? kept;
  if (fresh) {
    if (wanted !== undefined) chmodSync(onDisk(staged, path), 0o600);
    await copyFile(onDisk(staged, path), draft);
    const file = await open(draft);
    await file.sync().finally(() => file.close());
  } else await unpack(store, idOf(after), draft, wanted ?? (isExecutable ? 0o777 : 0o666));
  if (wanted !== undefined) chmodSync(draft, wanted);
  return draft;
}

function moveIntoPlace(draft: Buffer, folder: string, path: TreePath): void {
  if (statIn(folder, path)?.isDirectory()) rmSync(onDisk(folder, path), { recursive: true });
  mkdirSync(onDisk(folder, parentsOf(path).at(-1) ?? ""), { recursive: true });
  renameSync(draft, onDisk(folder, path));
}

const idIn = (entry: Entry): string | null => entry && idOf(entry);

/** The changes whose content is on disk. */
export async function writtenOf(folder: string, changes: readonly Change[]): Promise<Change[]> {
  const written: Change[] = [];
  for (const change of changes) {
    const isWritten = (await idOnDisk(folder, change.path)) === idIn(change.after);
    if (isWritten) written.push(change);
  }
  return written;
}

/**
 * Makes the changes, and may be repeated after a crash. All are drafted before any is made, so a full disk stops none
 * or all. A file that is neither as before nor as after has been changed by someone else: it is left alone, and its
 * path returned.
 */
export async function writeFiles(
  store: Store,
  folder: string,
  changes: readonly Change[],
  modes?: Modes,
): Promise<Set<TreePath>> {
  dropDrafts(folder, changes);
  const done = new Set(await writtenOf(folder, changes));
  const open = changes.filter((change) => !done.has(change) || idIn(change.before) === idIn(change.after));
  const removed = open.filter(({ after }) => after === null);
  const written = open.filter((change): change is Written => change.after !== null);
  const drafts = new Map<TreePath, Buffer>();
  const strayed = new Set<TreePath>();
  try {
    if (written.length > 0)
      await store.inScratch(async (staged) => {
        const small = written.filter(({ after }) => !isLargeObject(store, idOf(after)));
        await store.checkOut(
          small.map(({ path, after }) => [path, after]),
          staged,
        );
        for (const change of written)
          drafts.set(change.path, await writeDraft(store, staged, folder, change, modes?.get(change.path)));
      });
    for (const { path, before, after } of [...removed, ...written]) {
      const found = await idOnDisk(folder, path);
      const draft = drafts.get(path);
      if ((found !== idIn(before) && found !== idIn(after)) || (draft && isBlocked(folder, path))) strayed.add(path);
      else if (draft) moveIntoPlace(draft, folder, path);
      else remove(folder, path);
    }
    return strayed;
  } finally {
    dropDrafts(folder, written);
  }
}

/** Takes back those of the changes that are on disk. */
export async function takeBack(store: Store, folder: string, changes: readonly Change[], modes?: Modes): Promise<void> {
  dropDrafts(folder, changes);
  await writeFiles(store, folder, (await writtenOf(folder, changes)).map(reversed), modes);
}
