import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Remains } from "../hosting/adapters.ts";
import { makeDataFolder } from "../log/sqlite/driver/index.ts";
import { dropBookmark } from "../telemetry/bookmark.ts";
import { BranchHome } from "../workspaces/branches/record.ts";
import { removeWorktree } from "../workspaces/branches/worktree.ts";
import { realOrGiven } from "../workspaces/paths.ts";

const servedFile = (data: string): string => join(data, "served-workspaces");

const servedRoots = (data: string): string[] =>
  existsSync(servedFile(data)) ? readFileSync(servedFile(data), "utf8").split("\n").filter(Boolean) : [];

/** Notes where a server of the data folder keeps its workspaces, so that a `delete` without that server erases them too. */
export function noteServedWorkspaces(data: string, root: string): void {
  makeDataFolder(data);
  if (!servedRoots(data).includes(root)) appendFileSync(servedFile(data), `${root}\n`);
}

export const removeFolder = (folder: string): Promise<void> =>
  rm(folder, { recursive: true, force: true, maxRetries: 3 });

/** Removes the files that the sandbox set aside for a run. */
export async function dropSetAside(data: string, run: string): Promise<void> {
  const aside = join(data, "set-aside");
  const names = existsSync(aside) ? await readdir(aside) : [];
  for (const name of names) if (/^(.*)-[0-9a-f]{8}$/.exec(name)?.[1] === run) await removeFolder(join(aside, name));
}

/** Removes a deleted run's trace bookmark, the files that the sandbox set aside, and a spare workspace of this data folder's. */
export async function dropLeftovers(data: string, { id, nonce, workspace }: Remains, isSpare = false): Promise<void> {
  if (id !== undefined) await dropSetAside(data, id);
  // An imported log may name any folder.
  const isOwn = [join(data, "forks"), ...servedRoots(data)].map(realOrGiven).includes(dirname(workspace));
  if (isSpare && isOwn) await removeFolder(workspace);
  const home = isSpare ? BranchHome.around(data, workspace) : undefined;
  if (home) await removeWorktree(home, { hasBegun: true });
  await dropBookmark(data, nonce);
}
