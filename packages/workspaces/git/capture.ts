import { randomUUID } from "node:crypto";
import { accessSync, constants, existsSync, linkSync, renameSync, rmSync, type Stats } from "node:fs";
import { copyFile, link } from "node:fs/promises";
import { join } from "node:path";
import { isDraft } from "../../core/toolset/drafts.ts";
import { isAtOrUnder, onDisk, readable, statIn, type TreePath } from "../paths.ts";
import { type HeadStart, headStart } from "./head-start.ts";
import { IndexFile } from "./index-file.ts";
import type { GitIn, Repository } from "./repository.ts";
import { asInput, fields, type GitResult } from "./run-git.ts";
import type { Store } from "./store.ts";

const MAX_REPOSITORY_NESTING = 4;
const MAX_NEW_BYTES = 256 * 1024 * 1024;
const MAX_NEW_FILES = 100_000;

/** A folder whose files can be captured: the workspace, or its copy in a worktree. */
export interface Site {
  readonly folder: string;
  /** Runs git in `folder`, with the repository that knows what is tracked and what is ignored there. */
  readonly git: GitIn;
  /** Remembers the size and time of each file, so that only changed ones are read again. */
  readonly index: string;
  readonly leftOut: readonly TreePath[];
  /** The repository whose own index knows these files. */
  readonly repository?: Repository | undefined;
}

export interface CaptureOptions {
  /** These count even if they are ignored. */
  readonly include?: Iterable<TreePath>;
  /** Sees the files that are new to the store, and may throw. */
  readonly inspect?: ((files: readonly Pick<Stats, "size">[]) => void) | undefined;
  /** A larger file is left out, unless it is stored already. */
  readonly maxFileBytes?: number | undefined;
  /** A new path, which gets the index that goes with the tree. */
  readonly keepIndexAs?: string;
}

export function refuseLarge(files: readonly Pick<Stats, "size">[]): void {
  if (files.length > MAX_NEW_FILES || files.reduce((bytes, { size }) => bytes + size, 0) > MAX_NEW_BYTES)
    throw new RangeError("The workspace is too large: it has over 100,000 files or 256 MB that are not ignored.");
}

const LIST_UNTRACKED = ["ls-files", "-z", "-t", "-o", "--exclude-standard"];
const LIST_ALL = [...LIST_UNTRACKED, "-s", "-c"];

/** With `index`, only the files that it lacks, which is quicker. */
export async function listFiles(store: Store, site: Site, index?: string): Promise<TreePath[]> {
  const listing = index ? site.git(LIST_UNTRACKED, { env: { GIT_INDEX_FILE: index } }) : site.git(LIST_ALL);
  return filesIn(store, site, await listing, "", 0);
}

/** Submodules and other repositories inside count as plain folders. Their own settings are never read. */
async function filesIn(
  store: Store,
  site: Site,
  listing: GitResult,
  under: TreePath,
  depth: number,
): Promise<TreePath[]> {
  const paths: TreePath[] = [];
  for (const line of fields(listing)) {
    const name = line.startsWith("?") ? line.slice(2) : line.slice(line.indexOf("\t") + 1);
    const path = under + name.replace(/\/$/, "");
    if (site.leftOut.some((folder) => isAtOrUnder(folder, path)) || isDraft(path)) continue;
    if (!name.endsWith("/") && !/^[^?] 160000/.test(line)) {
      paths.push(path);
    } else if (depth < MAX_REPOSITORY_NESTING && statIn(site.folder, path)?.isDirectory()) {
      const cwd = join(site.folder, readable(path));
      const inner = await store.gitAtOnce(LIST_ALL, { cwd, env: { GIT_WORK_TREE: cwd } });
      for (const found of await filesIn(store, site, inner, `${path}/`, depth + 1)) paths.push(found);
    }
  }
  return paths;
}

/** Undefined for what git cannot store: a folder, a socket, a file that we may not read. */
export function storable(folder: string, path: TreePath): Stats | undefined {
  try {
    const stats = statIn(folder, path);
    if (!stats?.isFile()) return stats?.isSymbolicLink() ? stats : undefined;
    accessSync(onDisk(folder, path), constants.R_OK);
    return stats;
  } catch {
    return undefined;
  }
}

/** Gives a capture an index to begin with. Without one, every file is read. */
async function begin(store: Store, site: Site, index: string, maxFileBytes: number): Promise<HeadStart | undefined> {
  try {
    // Git replaces an index and never edits it, so a link is a private copy, and one that keeps the file's time.
    linkSync(site.index, index);
    return undefined;
  } catch {
    // A repository need have no index yet.
    return site.repository && headStart(store, site.repository, index, maxFileBytes).catch(() => undefined);
  }
}

const pathsIn = async (index: string): Promise<TreePath[]> =>
  existsSync(index) ? new IndexFile(index).entries.map(({ path }) => path) : [];

/** Makes `index` hold the site's files, and returns their tree. */
async function update(
  store: Store,
  site: Site,
  index: string,
  start: HeadStart | undefined,
  listing: Promise<TreePath[]>,
  { include = [], inspect, maxFileBytes = Number.POSITIVE_INFINITY }: CaptureOptions,
): Promise<string> {
  const git = start?.git ?? store.git;
  const options = { cwd: site.folder, env: { GIT_INDEX_FILE: index, GIT_WORK_TREE: site.folder } };
  const changed = existsSync(index)
    ? git(["diff-files", "-z", "--name-only", "--no-renames"], options).then(fields)
    : [];
  const [found, differing, known] = await Promise.all([listing, changed, pathsIn(index)]);
  const touched = new Set(differing);
  const wanted = new Set(found);
  for (const path of include) wanted.add(path);
  const stale: TreePath[] = [];
  for (const path of known) {
    if (touched.has(path) || !wanted.has(path)) stale.push(path);
    else wanted.delete(path);
  }
  const fresh = [...wanted].flatMap((path) => {
    const stats = storable(site.folder, path);
    return stats && stats.size <= maxFileBytes ? { path, stats } : [];
  });
  inspect?.([...(start?.sizes ?? []), ...fresh.map(({ stats }) => stats)]);
  if (stale.length > 0)
    await git(["update-index", "--force-remove", "-z", "--stdin"], { ...options, input: asInput(stale) });
  if (fresh.length > 0) {
    const input = asInput(fresh.map(({ path }) => path));
    // Not with the repository's objects in reach, since git does not store what it finds there.
    await store.gitAtOnce(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { ...options, input });
  }
  return (await git(["write-tree", ...(start ? ["--missing-ok"] : [])], options)).text;
}

/** Stores the site's files as they are now, tracked or not, but not the ignored ones. Returns the id of their tree. */
export async function capture(store: Store, site: Site, given: CaptureOptions = {}): Promise<string> {
  const { maxFileBytes = Number.POSITIVE_INFINITY, keepIndexAs } = given;
  // Other runs count on the objects that the site's index names, so it waits here until those are the store's own.
  const waiting = `${site.index}-${randomUUID()}`;
  let start: HeadStart | undefined;
  const tree = await store.holdFromScratch(async (scratch) => {
    const index = join(scratch, "index");
    await store.settled();
    // Git lists the files while the index is read here. A failure is thrown where the listing is used.
    const listing = listFiles(store, site);
    listing.catch(() => {});
    start = await begin(store, site, index, maxFileBytes);
    const tree = await update(store, site, index, start, listing, given);
    if (keepIndexAs && existsSync(index)) await link(index, keepIndexAs).catch(() => copyFile(index, keepIndexAs));
    if (existsSync(index)) renameSync(index, start ? waiting : site.index);
    return tree;
  });
  if (start)
    store.copyIn(tree, start.objects, (isOwn) => {
      if (isOwn && existsSync(waiting)) renameSync(waiting, site.index);
      rmSync(waiting, { force: true });
      if (!isOwn && keepIndexAs) rmSync(keepIndexAs, { force: true });
    });
  return tree;
}
