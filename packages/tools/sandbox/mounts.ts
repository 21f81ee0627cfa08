import { realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import { isWithin } from "../../workspaces/paths.ts";
import { gitFoldersOf } from "../../workspaces/secrets/index.ts";
import type { FileAccess } from "../files/file-access.ts";
import { lookAt } from "../files/paths.ts";
import { stepsDown } from "./placeholders.ts";
import { secretMounts } from "./secret-mounts.ts";
import type { Survey } from "./survey.ts";

/** Bubblewrap takes 9,000 arguments, three to a mount. */
const MAX_MOUNTS = 2500;

export type Mount =
  | { readonly kind: "readable" | "writable"; readonly path: string; readonly source: string }
  /** An empty folder in place of the real one. What is written to `scratch` is thrown away; `hidden` takes nothing. */
  | { readonly kind: "hidden" | "scratch"; readonly path: string };

export const readable = (path: string, source: string = path): Mount => ({ kind: "readable", path, source });
export const writable = (path: string): Mount => ({ kind: "writable", path, source: path });

/** Outer ones first, so that inner ones lie on top. Of two on one path, the later wins. */
export function inOrder(mounts: readonly Mount[]): Mount[] {
  return [...new Map(mounts.map((mount) => [mount.path, mount])).values()].sort(
    (a, b) => a.path.length - b.path.length,
  );
}

/** The repository of a worktree lies elsewhere, and `git diff` needs to read it. */
async function repositoryOf(root: string): Promise<Mount[]> {
  const isNoWorktree = !(await lookAt(join(root, ".git")))?.isFile();
  if (isNoWorktree) return [];
  return Object.values((await gitFoldersOf(root)) ?? {}).map((folder) => readable(folder));
}

export interface Layout {
  readonly fileAccess: FileAccess;
  readonly found: Survey;
  /** The run's workspace, links resolved. For an isolated task it is not the root of its file access. */
  readonly workspace: string;
  /** The team's `sandbox.mounts`, as absolute paths. */
  readonly granted: readonly string[];
  /** A folder of this call's own, for what is shown in place of secret files. */
  readonly scratch: string;
}

async function insideMounts(layout: Layout): Promise<Mount[]> {
  const { fileAccess, found } = layout;
  const guarded = [...found.guarded].filter(([, target]) => target === undefined).map(([path]) => path);
  const closed = [...guarded.map((path) => readable(path)), ...(await secretMounts(layout))];
  for (const path of fileAccess.hidden) {
    const isHiddenFolder = fileAccess.isHidden(path) && (await lookAt(path))?.isDirectory();
    if (isHiddenFolder) closed.push({ kind: "hidden", path });
  }
  // A mount point cannot be renamed. Any other folder could be moved away with its mounts, and made afresh without.
  const closedPaths = new Set(closed.map(({ path }) => path));
  const pinned = [...closedPaths, ...found.guarded.keys()].flatMap((path) => {
    const above = stepsDown(fileAccess.root, dirname(path));
    const firstClosed = above.findIndex((folder) => closedPaths.has(folder));
    return firstClosed < 0 ? above : above.slice(0, firstClosed);
  });
  return [writable(fileAccess.root), ...pinned.map(writable), ...closed];
}

/** What a command sees of the workspace and of the team's mounts, in any sandbox. */
export async function workspaceMounts(layout: Layout): Promise<Mount[]> {
  const { fileAccess, workspace, granted } = layout;
  const { root } = fileAccess;
  const outside = await repositoryOf(root);
  // In the workspace a path could be a link that an agent made, so there a mount only uncovers a secret file.
  for (const path of granted.filter((path) => !isWithin(root, path) && !isWithin(workspace, path))) {
    const source = await realpath(path).catch(() => undefined);
    if (!source)
      throw new Error(`sandbox.mounts names ${path}, which does not exist. Make it, or take it off the list.`);
    outside.push(readable(path, source));
  }
  const hidden: Mount[] = [];
  for (const path of [...fileAccess.hidden, workspace].filter((path) => !isWithin(root, path))) {
    const isThere = await lookAt(path);
    if (isThere) hidden.push({ kind: "hidden", path });
  }
  const mounts = inOrder([...outside, ...hidden, ...(await insideMounts(layout))]);
  if (mounts.length > MAX_MOUNTS)
    throw new Error(
      `The sandbox would need ${mounts.length} mounts, and takes ${MAX_MOUNTS}. In "protect", name folders rather than single files.`,
    );
  return mounts;
}
