import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Folder } from "../../schemas/types.ts";
import { secrecyOf } from "../core/toolset/secret-files.ts";
import { gitIn, type Repository, withoutFilters } from "./git/repository.ts";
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
  "--ignore-submodules=dirty",
];
const BRANCH = /^## (?:No commits yet on )?(.+?)(?:\.\.\..*)?$/;

const firstOf = (names: string[], most: number): Folder["top"] => ({
  names: names.slice(0, most),
  count: names.length,
});

async function statusOf(
  repository: Repository,
  folder: string,
  isShown: (name: string) => boolean,
): Promise<Partial<Folder>> {
  const { git } = await withoutFilters(repository);
  const { text } = await git([...STATUS, "--", "."], { cwd: folder, timeoutMs: TIMEOUT_MS });
  const [heading = "", ...lines] = text.split("\0").slice(0, -1);
  const names = lines.map((line) => line.slice(3 + repository.prefix.length) || "./").filter(isShown);
  return { branch: BRANCH.exec(heading)?.[1], uncommitted: firstOf(names, MAX_UNCOMMITTED) };
}

async function ignoredAmong(repository: Repository, folder: string, names: readonly string[]): Promise<Set<string>> {
  const input = names.map((name) => `./${name}\0`).join("");
  const options = { cwd: folder, input, mayFail: true, timeoutMs: TIMEOUT_MS };
  const { text } = await gitIn(repository)(["check-ignore", "-z", "--stdin"], options);
  return new Set(text.split("\0").map((name) => name.slice(2)));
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
  const all = entries.map(({ name }) => name);
  const [status, ignored] = await Promise.all([
    repository && statusOf(repository, folder, isShown).catch(() => undefined),
    repository && ignoredAmong(repository, folder, all).catch(() => undefined),
  ]);
  // Where there are too many, folders say most about the layout, and dotfiles least.
  const rank = (name: string): number => (name.startsWith(".") ? 2 : 0) + (name.endsWith("/") ? 0 : 1);
  const names = entries
    .filter(({ name }) => !ignored?.has(name))
    .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name))
    .sort()
    .sort((a, b) => rank(a) - rank(b));
  return {
    path: folder,
    ...status,
    top: firstOf(names, MAX_TOP),
    ...(process.platform === "darwin" && { isOnMac: true }),
  };
}
