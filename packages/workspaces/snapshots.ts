import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { captureWorkspace } from "./changes/look.ts";
import { storeFolder } from "./git/store.ts";
import type { WorkspaceFiles } from "./run-files.ts";

/** An index only saves time, so those of the workspaces that were used longest ago can go. */
const MAX_INDEXES = 64;

/** No task waits long for a snapshot, or fails for want of one. */
export const takeSnapshot = (files: WorkspaceFiles): Promise<string | undefined> =>
  captureWorkspace(files).catch(() => undefined);

export function dropOldIndexes(data: string): void {
  const folder = join(storeFolder(data), "indexes");
  const paths = existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
  if (paths.length <= MAX_INDEXES) return;
  const aged = paths.map((path) => ({ path, atMs: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }));
  for (const { path } of aged.sort((a, b) => b.atMs - a.atMs).slice(MAX_INDEXES)) rmSync(path, { force: true });
}
