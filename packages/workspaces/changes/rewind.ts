import type { Origin } from "../../core/index.ts";
import { capture, refuseLarge } from "../git/capture.ts";
import type { Change, Entry } from "../git/entries.ts";
import { writeFiles } from "../isolation/write-files.ts";
import type { TreePath } from "../paths.ts";
import type { WorkspaceFiles } from "../run-files.ts";
import { isInherited, type Step } from "./history.ts";
import { entryOnDisk } from "./look.ts";

/** A point in a run's log. */
export interface Point {
  /** What a fork there inherits. */
  readonly origin: Origin;
  /** The snapshot that lies nearest before it, or else the first one, with the seq from which on it lacks changes. */
  readonly snapshot?: { readonly tree: string; readonly seq: number } | undefined;
}

/** The files that are no longer as they were at the point, each with its version then. */
async function versionsAt(
  files: WorkspaceFiles,
  steps: readonly Step[],
  { origin, snapshot }: Point,
): Promise<Map<TreePath, Entry>> {
  const { store, history } = files;
  const versions = new Map<TreePath, Entry>();
  const done = steps.filter((step) => isInherited(origin, step));
  const undos = history.read().flatMap((line) => ("undoes" in line ? line.undoes : []));
  const later = [...steps.flatMap((step) => (isInherited(origin, step) ? [] : step.changes)), ...undos];
  for (const { path, before } of later.reverse()) versions.set(path, before);
  if (!snapshot || !(await store.has(snapshot.tree))) return versions;
  // A snapshot also knows what a person, or a tool that is not watched, has changed since.
  const include = (await store.entries(snapshot.tree)).keys();
  const now = await capture(store, files.workspace, { include, inspect: refuseLarge }).catch(() => snapshot.tree);
  const moved = new Map((await store.changes(now, snapshot.tree)).map(({ path, after }) => [path, after]));
  for (const { path, after } of done.flatMap((step) => (step.seq > snapshot.seq ? step.changes : [])))
    moved.set(path, after);
  return new Map([...moved, ...versions]);
}

/** Turns `copy`, a copy of the run's workspace as it is now, into the workspace as it was at the point. */
export async function rewind(files: WorkspaceFiles, steps: readonly Step[], point: Point, copy: string): Promise<void> {
  const changes: Change[] = [];
  for (const [path, after] of await versionsAt(files, steps, point)) {
    const before = await entryOnDisk(files.store, copy, path, 1024 ** 3);
    if (before !== after) changes.push({ path, before, after });
  }
  await writeFiles(files.store, copy, changes);
}
