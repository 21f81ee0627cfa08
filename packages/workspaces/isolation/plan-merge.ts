import type { Change, Entry } from "../git/entries.ts";
import { mergeFile } from "../git/merge-file.ts";
import { secretTreePaths } from "../secrets/left-out.ts";
import { readIntents } from "./intents.ts";
import type { Conflict, Worktree } from "./worktree.ts";
import { isBlocked } from "./write-files.ts";

export interface MergePlan {
  /** The tree of the worktree's files, and that of the folder which they go into. */
  readonly incoming: string;
  readonly current: string;
  /** What would change in that folder. A `marked` conflict is among them, with its markers. */
  readonly changes: readonly Change[];
  readonly conflicts: readonly Conflict[];
  /** The task's versions of the files that clash. */
  readonly clashing: readonly Change[];
}

/** The task's side of a merge. It needs no turn on the outer folder, so tasks work theirs out side by side. */
export interface Offer {
  readonly base: string;
  readonly incoming: string;
  readonly offered: readonly Change[];
  /** Its changes to protected and secret files. */
  readonly withheld: readonly Change[];
}

export async function offerOf(worktree: Worktree, base: string): Promise<Offer> {
  const { files } = worktree;
  const incoming = await worktree.capture();
  const changes = await files.store.changes(base, incoming);
  const { approved } = readIntents(files);
  const secrets = await secretTreePaths(
    files.workspace.folder,
    changes.map(({ path }) => path),
  );
  const isOpen = ({ path }: Change): boolean =>
    approved.includes(path) || !(files.isProtected(path) || secrets.has(path));
  return { base, incoming, offered: changes.filter(isOpen), withheld: changes.filter((change) => !isOpen(change)) };
}

/** Works out a three-way merge, file by file, and writes nothing. */
export async function planMerge(worktree: Worktree, { base, incoming, offered }: Offer): Promise<MergePlan> {
  const { store } = worktree.files;
  const current = await worktree.captureOuter(offered.map(({ path }) => path));
  const moved = new Map((await store.changes(base, current)).map(({ path, after }) => [path, after]));
  const changes: Change[] = [];
  const conflicts: Conflict[] = [];
  const clashing: Change[] = [];
  const removed = new Set<string>();
  const removalsFirst = [...offered.filter(({ after }) => !after), ...offered.filter(({ after }) => after)];
  for (const change of removalsFirst) {
    const { path, before, after } = change;
    const there: Entry = moved.has(path) ? (moved.get(path) ?? null) : before;
    const merged =
      after !== null && isBlocked(worktree.outerSite.folder, path, removed)
        ? ({ kind: "clash" } as const)
        : await mergeFile(store, store.git, { current: there, base: before, incoming: after });
    if (merged.kind !== "clean") conflicts.push({ path, kind: merged.kind });
    if (merged.kind === "clash") {
      clashing.push(change);
    } else if (merged.entry !== there) {
      changes.push({ path, before: there, after: merged.entry });
      if (merged.entry === null) removed.add(path);
    }
  }
  return { incoming, current, changes, conflicts, clashing };
}
