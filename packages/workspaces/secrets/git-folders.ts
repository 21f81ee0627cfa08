import { readFile, realpath, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";

/** Runs a git that no agent can have written, and returns the fields that it prints with `-z`. Rejects if it fails. */
export type ReadGit = (args: readonly string[], cwd: string) => Promise<string[]>;

const exists = (path: string): Promise<boolean> => stat(path).then(Boolean, () => false);

export async function isRepository(folder: string): Promise<boolean> {
  const found = await stat(join(folder, ".git")).catch(() => undefined);
  // An empty `.git` is a sandbox's placeholder.
  return found !== undefined && (found.isFile() || (await exists(join(folder, ".git", "HEAD"))));
}

/** The top of the nearest repository at or above a folder. */
export async function repositoryAround(folder: string): Promise<string | undefined> {
  const isTop = await isRepository(folder);
  if (isTop) return folder;
  return folder === dirname(folder) ? undefined : repositoryAround(dirname(folder));
}

/** The real paths of a repository's git folder, and of the one that it shares if it is a linked worktree. */
export async function gitFoldersOf(top: string): Promise<{ own: string; common: string } | undefined> {
  const pointer = /^gitdir: (.+)/.exec(await readFile(join(top, ".git"), "utf8").catch(() => ""))?.[1];
  const own = resolve(top, pointer?.trim() ?? ".git");
  const hasNoHead = !(await exists(join(own, "HEAD")));
  if (hasNoHead) return undefined;
  const common = resolve(own, (await readFile(join(own, "commondir"), "utf8").catch(() => ".")).trim());
  return { own: await realpath(own), common: await realpath(common).catch(() => common) };
}
