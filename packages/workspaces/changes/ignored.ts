import { lstatSync, readdirSync, type Stats } from "node:fs";
import { posix } from "node:path";
import type { Site } from "../git/capture.ts";
import type { Change } from "../git/entries.ts";
import { fields } from "../git/run-git.ts";
import { isAmongPackages, isAtOrUnder, onDisk, parentsOf, type TreePath } from "../paths.ts";
import type { Move, Step } from "./history.ts";

// Ignored files are not stored. They are known by their inodes, which tell where a command has moved them.

/** Past this many, what lies inside ignored folders is known only by those folders. */
const MAX_INNER_ENTRIES = 1000;

/** What tools write anew all the time, and nobody misses. */
const BY_PRODUCT = /\.(pyc|o|class|log|tsbuildinfo)$/;

/** A folder comes before what is in it. Only a file that lies in no ignored folder has a size and a time. */
export type Inventory = readonly (readonly [path: TreePath, identity: string, size?: number, mtimeMs?: number])[];

export type Unstored = Pick<Step, "moves" | "lost" | "overwritten" | "traces" | "brought">;

/** Undefined for what is gone, or closed to us. */
export function statOf(folder: string, path: TreePath): Stats | undefined {
  try {
    // A whole workspace passes through here, and a name that needs no bytes is quicker as text.
    const file = /[\x80-\xff]/.test(path) ? onDisk(folder, path) : `${folder}/${path}`;
    return lstatSync(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function pathsIn(folder: string, parent: TreePath): TreePath[] {
  try {
    const names = readdirSync(onDisk(folder, parent), "latin1").filter((name) => name !== ".git");
    return parent === "" ? names : names.map((name) => `${parent}/${name}`);
  } catch {
    return [];
  }
}

/** A new file may get the inode of a removed one, but not its time of birth. */
const identityOf = (stats: Stats | undefined): string | undefined => stats && `${stats.ino} ${stats.birthtimeMs}`;

/** A hard link looks as old as a file that was moved, and some file systems know no time of birth. */
export const isOlder = ({ nlink, birthtimeMs }: Stats, thanMs: number): boolean =>
  nlink === 1 && birthtimeMs > 0 && birthtimeMs < thanMs;

/** The outermost files and folders that git ignores. */
export async function listIgnored({ git, leftOut }: Site): Promise<TreePath[]> {
  const listing = await git(["ls-files", "-z", "-o", "-i", "--exclude-standard", "--directory"]);
  return fields(listing)
    .map((name) => name.replace(/\/$/, ""))
    .filter((path) => path !== "." && !leftOut.some((own) => isAtOrUnder(own, path) || isAtOrUnder(path, own)));
}

export function inventoryOf(folder: string, outermost: readonly TreePath[]): Inventory {
  const paths = new Set(outermost);
  const outer = new Set(outermost);
  const room = paths.size + MAX_INNER_ENTRIES;
  const found: Inventory[number][] = [];
  for (const path of paths) {
    const stats = statOf(folder, path);
    const identity = identityOf(stats);
    if (!stats || !identity) continue;
    found.push(stats.isFile() && outer.has(path) ? [path, identity, stats.size, stats.mtimeMs] : [path, identity]);
    if (!stats.isDirectory() || isAmongPackages(`${path}/`) || path.endsWith("/.git") || paths.size >= room) continue;
    for (const inner of pathsIn(folder, path).slice(0, room - paths.size)) paths.add(inner);
  }
  return found;
}

export const isUnderAny = (folders: ReadonlySet<TreePath>, path: TreePath): boolean =>
  [...parentsOf(path), path].some((part) => folders.has(part));

/** By identity, all that may be an ignored entry in a new place: what is ignored now, and what came into view. */
async function placesIn(site: Site, added: readonly TreePath[]): Promise<Map<string | undefined, TreePath>> {
  const folders = [...new Set(added.flatMap(parentsOf))];
  const inView = [...folders, ...folders.map((path) => `${path}/.git`), ...added];
  return new Map([
    ...inView.map((path) => [identityOf(statOf(site.folder, path)), path] as const),
    ...inventoryOf(site.folder, await listIgnored(site)).map(([path, identity]) => [identity, path] as const),
  ]);
}

async function whereTheyWent(
  site: Site,
  gone: Inventory,
  added: readonly TreePath[],
): Promise<{ moves: Move[]; lost: TreePath[] }> {
  const places = gone.length > 0 ? await placesIn(site, added) : undefined;
  const moves: Move[] = [];
  const moved = new Set<TreePath>();
  for (const [from, identity] of gone) {
    const to = places?.get(identity);
    if (to === undefined || isUnderAny(moved, from)) continue;
    moves.push({ from, to });
    moved.add(from);
  }
  const emptied = new Set([...moved].flatMap(parentsOf));
  const lost = new Set<TreePath>();
  for (const [path] of gone) {
    const isNamed = isUnderAny(moved, path) || isUnderAny(lost, path) || emptied.has(path);
    if (!isNamed && !statOf(site.folder, path)) lost.add(path);
  }
  return { moves, lost: [...lost] };
}

/** Of the entries that were not moved, the files that were written over, and the traces of all that is no more. */
function destroyed(folder: string, unmoved: Inventory): Pick<Step, "overwritten" | "traces"> {
  const overwritten: TreePath[] = [];
  const names = new Set<string>();
  const sizes = new Set<number>();
  for (const [path, identity, size, mtimeMs] of unmoved) {
    if (BY_PRODUCT.test(path)) continue;
    const stats = statOf(folder, path);
    const isSame = identityOf(stats) === identity && stats?.size === size && stats?.mtimeMs === mtimeMs;
    if (stats && (!size || isSame)) continue;
    if (stats) overwritten.push(path);
    names.add(posix.basename(path));
    if (size) sizes.add(size);
  }
  return {
    ...(overwritten.length > 0 && { overwritten }),
    ...(names.size > 0 && { traces: { names: [...names], sizes: [...sizes] } }),
  };
}

/**
 * What a command that began at `startedAtMs` did to files whose content was not stored before it. `places` has the
 * files that were in view then, by inode.
 */
export async function ignoredSince(
  site: Site,
  before: Inventory,
  changes: readonly Change[],
  startedAtMs: number,
  places?: ReadonlyMap<number, TreePath>,
): Promise<Unstored> {
  const { folder } = site;
  const stored = new Set(changes.flatMap(({ path, before }) => (before === null ? [] : path)));
  const unstored = before.filter(([path]) => !stored.has(path));
  const gone = unstored.filter(([path, identity]) => identityOf(statOf(folder, path)) !== identity);
  const additions = changes.filter((change) => change.before === null);
  const added = additions.map(({ path }) => path);
  const { moves, lost } = await whereTheyWent(site, gone, added);
  const sources = new Set(moves.map(({ from }) => from));
  const targets = new Set(moves.map(({ to }) => to));
  const unmoved = unstored.filter(([path]) => !isUnderAny(sources, path));
  const ignored = new Set(unmoved.map(([path]) => path));
  const versions = new Set(changes.map((change) => change.before));
  // Git also lists a folder that holds only ignored files, and a new file in that is in view by the old rules.
  const hasNewRules = changes.some(({ path }) => posix.basename(path) === ".gitignore");
  const isBrought = ({ path, after }: Change): boolean => {
    if (ignored.has(path) || (hasNewRules && isUnderAny(ignored, path) && !isUnderAny(sources, path))) return true;
    const stats = versions.has(after) ? undefined : statOf(folder, path);
    if (!stats) return false;
    const isRenamed = stored.has(places?.get(stats.ino) ?? "");
    return isUnderAny(targets, path) || (isOlder(stats, startedAtMs) && !isRenamed);
  };
  const brought = additions.filter(isBrought).map(({ path }) => path);
  return {
    ...(moves.length > 0 && { moves }),
    ...(lost.length > 0 && { lost }),
    ...destroyed(folder, unmoved),
    ...(brought.length > 0 && { brought }),
  };
}
