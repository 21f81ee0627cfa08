import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as pause } from "node:timers/promises";
import { isDraft } from "../../core/toolset/drafts.ts";
import { entryOnDisk, isUnstored } from "../changes/look.ts";
import type { LeftOut } from "../changes/unmerged.ts";
import { storable } from "../git/capture.ts";
import type { Change } from "../git/entries.ts";
import { fields } from "../git/run-git.ts";
import { isAmongPackages, onDisk, parentsOf, readable, type TreePath, toTreePath } from "../paths.ts";
import type { Offer } from "./plan-merge.ts";
import { SET_ASIDE, type Worktree } from "./worktree.ts";

/** Past these, a folder holds the output of a build, and past the last an installation. A command makes those again. */
const MAX_KEPT_FILES = 1000;
const MAX_KEPT_BYTES = 256 * 1024 * 1024;
const MAX_KEPT_AMONG_PACKAGES = 20;
const MAX_NAMED_IN_FOLDER = 10;
const MAX_LINES = 50;
/** Installed packages are very many files. Other work gets a turn this often. */
const FILES_AT_ONCE = 1000;

/** Running the tests fills these, and nobody misses them. */
const CACHE = /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache|node_modules\/\.(cache|vite|vite-temp))\//;

const REASONS = {
  ignored: "git ignores it",
  protected: "it is protected, or may hold secrets",
  packages: "it lies among installed packages",
  aside: "it is your side of a conflict",
} as const;

/** Files that a task wrote and no merge takes, which lie in one folder at the top of the workspace. */
export interface Group {
  readonly top: TreePath;
  readonly reason: keyof typeof REASONS;
  readonly paths: TreePath[];
}

async function writtenIgnored(worktree: Worktree, { incoming }: Offer): Promise<TreePath[]> {
  const { site, files } = worktree;
  const ignored = fields(await site.git(["ls-files", "-z", "-o", "-i", "--exclude-standard"]));
  const readyAtMs = worktree.readyAtMs();
  const written: TreePath[] = [];
  for (const [index, path] of ignored.entries()) {
    if (index % FILES_AT_ONCE === 0) await pause();
    if (CACHE.test(path) || isDraft(path)) continue;
    const changedAtMs = lstatSync(onDisk(site.folder, path), { throwIfNoEntry: false })?.ctimeMs ?? 0;
    if (changedAtMs > readyAtMs) written.push(path);
  }
  const captured = written.length > 0 ? await files.store.entries(incoming) : undefined;
  return written.filter((path) => !captured?.has(path) && !path.startsWith(`${SET_ASIDE}/`));
}

/** Once the agent has dealt with a conflict, its old side is of no use. */
function setAside(worktree: Worktree): TreePath[] {
  const folder = join(worktree.site.folder, SET_ASIDE);
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  return names.map((name) => toTreePath(join(SET_ASIDE, name))).filter((path) => storable(worktree.site.folder, path));
}

/** What the task has written, with any tool, that will not be merged. */
export async function leftOutOf(worktree: Worktree, offer: Offer, isUnfinished = false): Promise<Group[]> {
  const groups = new Map<string, Group>();
  const add = (path: TreePath, reason: Group["reason"]): void => {
    const top = path.replace(/\/.*/s, "/");
    const group = groups.get(`${reason} ${top}`) ?? { top, reason, paths: [] };
    group.paths.push(path);
    groups.set(`${reason} ${top}`, group);
  };
  for (const { path } of offer.withheld) add(path, "protected");
  for (const path of await writtenIgnored(worktree, offer)) add(path, isAmongPackages(path) ? "packages" : "ignored");
  for (const path of isUnfinished ? setAside(worktree) : []) add(path, "aside");
  return [...groups.values()];
}

/** What the agent is told. */
export function leftOutNote(groups: readonly Group[]): string {
  const lines = groups.flatMap(({ top, reason, paths }) => {
    const names = paths.length > MAX_NAMED_IN_FOLDER ? [`${paths.length} files under ${top}`] : paths;
    return names.map((name) => `- ${readable(name)}: ${REASONS[reason]}`);
  });
  return [
    "You work in a copy of the workspace, and these changes of yours will not be merged into it:",
    ...lines.slice(0, MAX_LINES),
    ...(lines.length > MAX_LINES ? [`and ${lines.length - MAX_LINES} more`] : []),
    "If one of them is part of your work, move it to a path that is merged, or put its content into your result. A package counts only if the project's manifest names it.",
  ].join("\n");
}

/** Of a folder with too much in it, what lies nearest its top: a report does, and the output of a build seldom. */
function worthKeeping({ site }: Worktree, { reason, paths }: Group): TreePath[] {
  if (reason === "packages" && paths.length > MAX_KEPT_AMONG_PACKAGES) return [];
  // Git lists a repository of its own as one folder.
  const files = paths.filter((path) => !path.endsWith("/"));
  const sized = files.map((path) => ({
    path,
    depth: parentsOf(path).length,
    size: storable(site.folder, path)?.size ?? 0,
  }));
  const kept: TreePath[] = [];
  let room = MAX_KEPT_BYTES;
  for (const { path, size } of sized.sort((a, b) => a.depth - b.depth || a.size - b.size)) {
    if (size > room || kept.length === MAX_KEPT_FILES) continue;
    room -= size;
    kept.push(path);
  }
  return kept;
}

/** Stores the files, as changes to those of the folder that the worktree came from. */
export async function storeLeftOut(worktree: Worktree, groups: readonly Group[]): Promise<LeftOut> {
  const kept = groups.map((group) => worthKeeping(worktree, group));
  const paths = kept.flat();
  const tooLarge = groups.flatMap((group, index) => (kept[index]?.length === group.paths.length ? [] : group.top));
  const entries = paths.length > 0 ? await worktree.entriesOnDisk(paths) : undefined;
  const lent = worktree.lent();
  const base = paths.length > 0 ? await worktree.baseEntries() : undefined;
  const leftOut: Change[] = [];
  for (const path of paths) {
    const original = lent.has(path) ? await entryOnDisk(worktree.files.store, worktree.outerSite.folder, path) : null;
    const before = base?.get(path) ?? (isUnstored(original) ? null : original);
    const after = entries?.get(path) ?? null;
    if (before !== after) leftOut.push({ path, before, after });
  }
  return { leftOut, tooLarge };
}
