import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { ArtelError } from "../../schemas/errors.ts";
import { captureWorkspace } from "./changes/look.ts";
import { startRepository } from "./git/repository.ts";
import { gitFor } from "./git/run-git.ts";
import { Store, storeFolder } from "./git/store.ts";
import type { RunFiles } from "./run-files.ts";

/** An index only saves time, so those of the workspaces that were used longest ago can go. */
const MAX_INDEXES = 64;

/** A snapshot serves only a later fork, so no task waits long for one, or fails for want of one. */
export const takeSnapshot = (files: RunFiles): Promise<string | undefined> =>
  captureWorkspace(files).catch(() => undefined);

export function dropOldIndexes(data: string): void {
  const folder = join(storeFolder(data), "indexes");
  const paths = existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
  if (paths.length <= MAX_INDEXES) return;
  const aged = paths.map((path) => ({ path, atMs: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }));
  for (const { path } of aged.sort((a, b) => b.atMs - a.atMs).slice(MAX_INDEXES)) rmSync(path, { force: true });
}

/**
 * Puts a snapshot's files into a new or empty folder, and makes that a repository, which any team can work in.
 * `workspace` is where the snapshot was taken. Returns the function that takes them away again.
 */
export async function restoreSnapshot(
  data: string,
  snapshot: string,
  folder: string,
  workspace?: string,
): Promise<() => void> {
  const target = resolve(folder);
  const found = statSync(target, { throwIfNoEntry: false });
  if (found && (!found.isDirectory() || readdirSync(target).length > 0))
    throw new ArtelError("invalid_request", `${target} is not empty.`, "Name a new folder to restore the files into.");
  const git = gitFor(target);
  if (!git) throw new ArtelError("workspace_unusable", "Restoring files needs git.", "Install it.");
  const store = new Store(git, resolve(data), storeFolder(resolve(data)));
  if (!(await store.has(snapshot)))
    throw new ArtelError(
      "not_found",
      `The snapshot ${snapshot} is not in ${store.gitDir}.`,
      "Use the data folder that the run was made with, or fork without restoring files.",
    );
  const undo = (): void => {
    const made = found ? readdirSync(target).map((name) => join(target, name)) : [target];
    for (const path of made) rmSync(path, { recursive: true, force: true });
  };
  try {
    await store.checkOut(snapshot, target);
    await startRepository(target, "Restore the files for a fork", workspace);
  } catch (error) {
    undo();
    throw error;
  }
  return undo;
}
