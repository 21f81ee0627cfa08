import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Folder } from "../../schemas/types.ts";
import { secrecyOf } from "../core/toolset/secret-files.ts";
import { type Repository, withoutFilters } from "./git/repository.ts";
import { isWithin } from "./paths.ts";

const MAX_TOP = 40;
const MAX_UNCOMMITTED = 20;
/** An agent starts without git's word rather than wait for it. */
const TIMEOUT_MS = 2000;
// To look into a submodule, git would obey that repository's settings.
const STATUS = [
  "status",
  "--porcelain",
  "-z",
  "--branch",
  "--no-ahead-behind",
  "--no-renames",
  "--untracked-files=normal",
  "--ignored=matching",
  "--ignore-submodules=dirty",
];
const BRANCH = /^## (?:No commits yet on )?(.+?)(?:\.\.\..*)?$/;

const firstOf = (names: string[], most: number): Folder["top"] => ({
  names: names.slice(0, most),
  count: names.length,
});

const IGNORED = "!! ";

async function statusOf(
  repository: Repository,
  folder: string,
  isShown: (name: string) => boolean,
): Promise<Partial<Folder> & { ignored?: Set<string> }> {
  const { git } = await withoutFilters(repository);
  const { text } = await git([...STATUS, "--", "."], { cwd: folder, timeoutMs: TIMEOUT_MS });
  const [heading = "", ...lines] = text.split("\0").slice(0, -1);
  const nameIn = (line: string): string => line.slice(IGNORED.length + repository.prefix.length) || "./";
  const ignored = new Set(lines.filter((line) => line.startsWith(IGNORED)).map(nameIn));
  const changed = lines.filter((line) => !line.startsWith(IGNORED)).map(nameIn);
  return { branch: BRANCH.exec(heading)?.[1], uncommitted: firstOf(changed.filter(isShown), MAX_UNCOMMITTED), ignored };
}

/** What a person sees at a glance, less secret files and the `data` folder. */
export async function describeFolder(
  folder: string,
  repository: Repository | undefined,
  data: string,
): Promise<Folder> {
  const isShown = (name: string): boolean =>
    !name.split("/").some((part) => part === ".git" || secrecyOf(part)) &&
    !(isWithin(folder, data) && isWithin(data, join(folder, name)));
  const entries = (await readdir(folder, { withFileTypes: true })).filter(({ name }) => isShown(name));
  const { ignored, ...status } = (repository && (await statusOf(repository, folder, isShown).catch(() => {}))) ?? {};
  // Where there are too many, folders say most about the layout, and dotfiles least.
  const rank = (name: string): number => (name.startsWith(".") ? 2 : 0) + (name.endsWith("/") ? 0 : 1);
  const names = entries
    .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name))
    .filter((name) => !ignored?.has(name))
    .sort()
    .sort((a, b) => rank(a) - rank(b));
  return {
    path: folder,
    ...status,
    top: firstOf(names, MAX_TOP),
    ...(process.platform === "darwin" && { isOnMac: true }),
  };
}
