import { accessSync, constants, existsSync, linkSync, renameSync, type Stats } from "node:fs";
import { copyFile, link } from "node:fs/promises";
import { join } from "node:path";
import { isDraft } from "../../core/toolset/drafts.ts";
import { isAtOrUnder, onDisk, readable, statIn, type TreePath } from "../paths.ts";
import type { GitIn } from "./repository.ts";
import { asInput, fields, type GitResult } from "./run-git.ts";
import type { Store } from "./store.ts";

const MAX_REPOSITORY_NESTING = 4;

/** A folder whose files can be captured: the workspace, or its copy in a worktree. */
export interface Site {
  readonly folder: string;
  /** Runs git in `folder`, with the repository that knows what is tracked and what is ignored there. */
  readonly git: GitIn;
  /** Remembers the size and time of each file, so that only changed ones are read again. */
  readonly index: string;
  readonly leftOut: readonly TreePath[];
}

export interface CaptureOptions {
  /** These count even if they are ignored. */
  readonly include?: Iterable<TreePath>;
  /** Sees the files that would have to be read, and may throw. */
  readonly inspect?: ((files: readonly Stats[]) => void) | undefined;
  /** A larger file is left out, unless it is stored already. */
  readonly maxFileBytes?: number | undefined;
  /** A new path, which gets the index that goes with the tree. */
  readonly keepIndexAs?: string;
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
      const inner = await store.git(LIST_ALL, { cwd, env: { GIT_WORK_TREE: cwd } });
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

/** Stores the site's files as they are now, tracked or not, but not the ignored ones. Returns the id of their tree. */
export function capture(store: Store, site: Site, given: CaptureOptions = {}): Promise<string> {
  const { include = [], inspect, maxFileBytes = Number.POSITIVE_INFINITY, keepIndexAs } = given;
  return store.holdFromScratch(async (scratch) => {
    const index = join(scratch, "index");
    try {
      // Git replaces an index and never edits it, so a link is a private copy, and one that keeps the file's time.
      linkSync(site.index, index);
    } catch {
      // Without it, every file is read.
    }
    const options = { cwd: site.folder, env: { GIT_INDEX_FILE: index, GIT_WORK_TREE: site.folder } };
    const [found, known] = await Promise.all([
      listFiles(store, site),
      store.git(["ls-files", "-z", "-t", "-c", "-m"], options).then(fields),
    ]);
    const wanted = new Set([...found, ...include]);
    const stale = new Set(
      known.flatMap((line) => (line[0] === "C" || !wanted.has(line.slice(2)) ? line.slice(2) : [])),
    );
    for (const line of known) if (!stale.has(line.slice(2))) wanted.delete(line.slice(2));
    const fresh = [...wanted].flatMap((path) => {
      const stats = storable(site.folder, path);
      return stats && stats.size <= maxFileBytes ? { path, stats } : [];
    });
    inspect?.(fresh.map(({ stats }) => stats));
    if (stale.size > 0)
      await store.git(["update-index", "--force-remove", "-z", "--stdin"], { ...options, input: asInput([...stale]) });
    if (fresh.length > 0) {
      const input = asInput(fresh.map(({ path }) => path));
      await store.git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { ...options, input });
    }
    const tree = (await store.git(["write-tree"], options)).text;
    if (keepIndexAs && existsSync(index)) await link(index, keepIndexAs).catch(() => copyFile(index, keepIndexAs));
    if (existsSync(index)) renameSync(index, site.index);
    return tree;
  });
}
