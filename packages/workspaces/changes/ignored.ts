import { lstatSync, readdirSync, type Stats } from "node:fs";
import type { Site } from "../git/capture.ts";
import type { Change } from "../git/entries.ts";
import { fields } from "../git/run-git.ts";
import { isAmongPackages, isAtOrUnder, onDisk, parentsOf, type TreePath } from "../paths.ts";
import type { Move, Step } from "./history.ts";

// Ignored files are not stored. They are known by their inodes, which tell where a command has moved them.

/** Past this many, what lies inside ignored folders is known only by those folders. */
const MAX_INNER_ENTRIES = 1000;

/** A folder comes before what is in it. */
export type Inventory = readonly (readonly [path: TreePath, identity: string])[];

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

/** The outermost files and folders that git ignores. */
export async function listIgnored({ git, leftOut }: Site): Promise<TreePath[]> {
  const listing = await git(["ls-files", "-z", "-o", "-i", "--exclude-standard", "--directory"]);
  return fields(listing)
    .map((name) => name.replace(/\/$/, ""))
    .filter((path) => path !== "." && !leftOut.some((own) => isAtOrUnder(own, path) || isAtOrUnder(path, own)));
}

export function inventoryOf(folder: string, outermost: readonly TreePath[]): Inventory {
  const paths = new Set(outermost);
  const room = paths.size + MAX_INNER_ENTRIES;
  const found: [TreePath, string][] = [];
  for (const path of paths) {
    const stats = statOf(folder, path);
    const identity = identityOf(stats);
    if (identity) found.push([path, identity]);
    if (!stats?.isDirectory() || isAmongPackages(`${path}/`) || paths.size >= room) continue;
    for (const inner of pathsIn(folder, path).slice(0, room - paths.size)) paths.add(inner);
  }
  return found;
}

const isUnderAny = (folders: ReadonlySet<TreePath>, path: TreePath): boolean =>
  [...parentsOf(path), path].some((part) => folders.has(part));

/** By identity, all that may be an ignored entry in a new place: what is ignored now, and what came into view. */
async function placesIn(site: Site, added: readonly TreePath[]): Promise<Map<string | undefined, TreePath>> {
  const inView = [...new Set(added.flatMap((path) => [...parentsOf(path), path]))];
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

/** What a command that began at `startedAtMs` did to files whose content was not stored before it. */
export async function ignoredSince(
  site: Site,
  before: Inventory,
  changes: readonly Change[],
  startedAtMs: number,
): Promise<Pick<Step, "moves" | "lost" | "brought">> {
  const { folder } = site;
  const stored = new Set(changes.flatMap(({ path, before }) => (before === null ? [] : path)));
  const gone = before.filter(([path, identity]) => !stored.has(path) && identityOf(statOf(folder, path)) !== identity);
  const additions = changes.filter((change) => change.before === null);
  const added = additions.map(({ path }) => path);
  const { moves, lost } = await whereTheyWent(site, gone, added);
  const targets = new Set(moves.map(({ to }) => to));
  const versions = new Set(changes.map((change) => change.before));
  const isBrought = ({ path, after }: Change): boolean => {
    const stats = versions.has(after) ? undefined : statOf(folder, path);
    if (!stats || stats.birthtimeMs >= startedAtMs) return false;
    if (isUnderAny(targets, path)) return true;
    // A hard link looks as old as a file that was moved. Without a time of birth, so does one that was unpacked.
    return stats.nlink === 1 && stats.birthtimeMs > 0 && stats.mtimeMs < startedAtMs;
  };
  const brought = additions.filter(isBrought).map(({ path }) => path);
  return {
    ...(moves.length > 0 && { moves }),
    ...(lost.length > 0 && { lost }),
    ...(brought.length > 0 && { brought }),
  };
}
