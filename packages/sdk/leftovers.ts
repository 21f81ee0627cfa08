import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { RunState } from "../core/index.ts";
import { dropBookmark } from "../telemetry/bookmark.ts";
import { realOrGiven } from "../workspaces/paths.ts";

/** Removes a deleted run's trace bookmark, the files that the sandbox set aside, and a workspace that a server put in the data folder. */
export async function dropLeftovers(data: string, { id, context: { nonce, workspace } }: RunState): Promise<void> {
  const aside = join(data, "set-aside");
  const names = existsSync(aside) ? await readdir(aside) : [];
  const folders = names.flatMap((name) => (/^(.*)-[0-9a-f]{8}$/.exec(name)?.[1] === id ? join(aside, name) : []));
  const isInData = dirname(workspace) === realOrGiven(join(data, "forks")) && basename(workspace).split("~")[0] === id;
  for (const folder of isInData ? [...folders, workspace] : folders)
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  await dropBookmark(data, nonce);
}
