import { randomUUID } from "node:crypto";
import { existsSync, rmSync, type Stats } from "node:fs";
import { readlink } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { capture, listFiles, refuseLarge, type Site, storable } from "../git/capture.ts";
import { type Change, type Entry, idOf, parseChanges, type Version } from "../git/entries.ts";
import { type IndexEntry, IndexFile } from "../git/index-file.ts";
import type { Store } from "../git/store.ts";
import { putFile } from "../git/streams.ts";
import { isWithin, onDisk, realOrGiven, statIn, type TreePath } from "../paths.ts";
import type { WorkspaceFiles } from "../run-files.ts";

const MAX_FILE_BYTES = 64 * 1024 * 1024;
/** Past these, the files that differ from the baseline are no longer read one by one: a new baseline is taken. */
const MAX_LOOSE_FILES = 200;
const MAX_LOOSE_BYTES = 16 * 1024 * 1024;
const MAX_BASELINES = 16;
const UNSTORED = "unstored";

/** The files at one moment: a stored tree, and the versions that differ from it. Without a tree, only those count. */
export interface Look {
  readonly tree?: string | undefined;
  readonly versions?: readonly Version[] | undefined;
}

/** A capture to compare with. A look then writes no index and no tree, which take longer than the comparison. */
interface Baseline {
  readonly tree: string;
  readonly index: string;
  /** Read from the index at the first look. */
  entries?: Entries;
}

type Entries = Pick<ReadonlyMap<TreePath, string>, "get" | "has">;

/** By the run's folder and the site's. A folder that could not be captured is not tried again at every call. */
const baselines = new Map<string, Baseline | { readonly failure: unknown }>();

const keyOf = (files: WorkspaceFiles, site: Site): string => `${files.folder}\0${site.folder}`;

function remember(key: string, baseline: Baseline): void {
  for (const oldest of [...baselines.keys()].slice(0, -MAX_BASELINES)) baselines.delete(oldest);
  baselines.set(key, baseline);
}

function entriesIn(file: string): Entries {
  // A folder with no files has no index.
  if (!existsSync(file)) return new Map();
  const index = new IndexFile(file);
  const byPath = new Map<TreePath, IndexEntry>();
  for (const entry of index.entries) byPath.set(entry.path, entry);
  return {
    has: (path) => byPath.has(path),
    get(path) {
      const entry = byPath.get(path);
      return entry && index.versionOf(entry);
    },
  };
}

async function entriesOf(baseline: Baseline): Promise<Entries> {
  baseline.entries ??= entriesIn(baseline.index);
  return baseline.entries;
}

export function forgetBaselines(runFolder: string): void {
  for (const key of baselines.keys()) if (key.startsWith(`${runFolder}\0`)) baselines.delete(key);
}

/** A file that is too large, or may not be read. Its entry only tells whether it has changed. */
export const isUnstored = (entry: Entry): boolean => entry?.startsWith(UNSTORED) === true;

function statOrNothing(folder: string, path: TreePath): Stats | undefined {
  try {
    return statIn(folder, path);
  } catch {
    // A name that is too long, or a folder that may not be entered.
    return undefined;
  }
}

/** Stores one file as it is now. */
export async function entryOnDisk(
  store: Store,
  folder: string,
  path: TreePath,
  maxBytes = MAX_FILE_BYTES,
): Promise<Entry> {
  const stats = statOrNothing(folder, path);
  if (stats?.isSymbolicLink()) return `120000 ${await store.put(await readlink(onDisk(folder, path), "buffer"))}`;
  if (!stats?.isFile()) return null;
  const id = stats.size > maxBytes ? undefined : await putFile(store, onDisk(folder, path), stats.size);
  return id ? `${stats.mode & 0o100 ? "100755" : "100644"} ${id}` : `${UNSTORED} ${stats.size} ${stats.mtimeMs}`;
}

function refuseHome(files: WorkspaceFiles, site: Site): void {
  if (!files.repository && isWithin(site.folder, realOrGiven(homedir())))
    throw new RangeError("The workspace is the home folder, or holds it, and so is not copied.");
}

async function takeBaseline(files: WorkspaceFiles, site: Site, include: readonly TreePath[]): Promise<Baseline> {
  refuseHome(files, site);
  const index = join(files.folder, `${randomUUID()}.index`);
  // A commit must have all of a task's files, however long that takes.
  const limits = files.commits ? {} : { inspect: refuseLarge, maxFileBytes: MAX_FILE_BYTES };
  const tree = await capture(files.store, site, { include, keepIndexAs: index, ...limits });
  return { tree, index };
}

/** Stores the workspace, and returns its tree. The run's first look then has a baseline already. */
export async function captureWorkspace(files: WorkspaceFiles): Promise<string> {
  const { store, workspace } = files;
  const key = keyOf(files, workspace);
  refuseHome(files, workspace);
  const index = baselines.has(key) ? undefined : join(files.folder, `${randomUUID()}.index`);
  const tree = await capture(store, workspace, { inspect: refuseLarge, ...(index && { keepIndexAs: index }) });
  if (index && !baselines.has(key)) remember(key, { tree, index });
  return tree;
}

/** The paths that may differ from the baseline. */
async function suspects(
  { store, repository }: WorkspaceFiles,
  site: Site,
  baseline: Baseline,
  include: readonly TreePath[],
): Promise<TreePath[]> {
  const { index } = baseline;
  const options = { cwd: site.folder, env: { GIT_INDEX_FILE: index, GIT_WORK_TREE: site.folder } };
  const [touched, present, entries] = await Promise.all([
    store.gitAtOnce(["diff-files", "-z", "--no-renames"], options).then(parseChanges),
    // A repository can read our index only if its paths start at the same place, and its ids are of the same kind.
    listFiles(store, site, repository?.prefix || repository?.isSha256 ? undefined : index),
    entriesOf(baseline),
  ]);
  const added = present.concat(include).filter((path) => !entries.has(path));
  return [...new Set([...added, ...touched.map(({ path }) => path)])];
}

function isTooMuch({ commits }: WorkspaceFiles, { folder }: Site, paths: readonly TreePath[]): boolean {
  const sizes = paths.flatMap((path) => storable(folder, path)?.size ?? []);
  const bytes = sizes.reduce((sum, size) => sum + (commits || size <= MAX_FILE_BYTES ? size : 0), 0);
  return sizes.length > MAX_LOOSE_FILES || bytes > MAX_LOOSE_BYTES;
}

/** Stores all of a site's files that are not ignored, and those in `include`. One look at a time. */
export async function look(files: WorkspaceFiles, site: Site, include: readonly TreePath[]): Promise<Look> {
  const key = keyOf(files, site);
  const known = baselines.get(key);
  if (known && "failure" in known) throw known.failure;
  let baseline = known && existsSync(known.index) ? known : undefined;
  let paths = baseline && (await suspects(files, site, baseline, include));
  if (!baseline || !paths || isTooMuch(files, site, paths)) {
    if (known) rmSync(known.index, { force: true });
    baselines.delete(key);
    baseline = await takeBaseline(files, site, include).catch((failure: unknown) => {
      if (!files.commits) baselines.set(key, { failure });
      throw failure;
    });
    remember(key, baseline);
    paths = await suspects(files, site, baseline, include);
  }
  const read = async (path: TreePath): Promise<Version> => [path, await entryOnDisk(files.store, site.folder, path)];
  return { tree: baseline.tree, versions: await Promise.all(paths.map(read)) };
}

export async function changesBetween(store: Store, first: Look, second: Look): Promise<Change[]> {
  const before = new Map(first.versions);
  const after = new Map(second.versions);
  for (const change of first.tree && second.tree ? await store.changes(first.tree, second.tree) : []) {
    if (!before.has(change.path)) before.set(change.path, change.before);
    if (!after.has(change.path)) after.set(change.path, change.after);
  }
  const kept = [...baselines.values()].find((each): each is Baseline => "entries" in each && each.tree === second.tree);
  const common = kept?.entries ?? (second.tree ? await store.entries(second.tree) : undefined);
  const entry = (side: Map<TreePath, Entry>, path: TreePath): Entry =>
    (side.has(path) ? side.get(path) : common?.get(path)) ?? null;
  const changes = [...new Set([...before.keys(), ...after.keys()])]
    .sort()
    .map((path) => ({ path, before: entry(before, path), after: entry(after, path) }))
    .filter((change) => change.before !== change.after);
  const versions = changes.flatMap((change) => [change.before, change.after]);
  await store.secure(versions.flatMap((version) => (version && !isUnstored(version) ? idOf(version) : [])));
  return changes;
}
