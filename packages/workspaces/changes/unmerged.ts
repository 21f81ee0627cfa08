import { isDeepStrictEqual } from "node:util";
import type { Change } from "../git/entries.ts";
import type { Conflict } from "../isolation/worktree.ts";
import { listed, type TreePath } from "../paths.ts";
import type { History, Line, Step } from "./history.ts";

/** What a task wrote in its worktree that no merge takes. */
export interface LeftOut {
  readonly leftOut: readonly Change[];
  /** The folders in which that was too much to store. */
  readonly tooLarge: readonly TreePath[];
}

/** What a task would have merged, had it finished. */
export interface Unfinished {
  /** The tree that the changes are made to. */
  readonly base: string;
  readonly changes: readonly Change[];
  readonly conflicts: readonly Conflict[];
}

/** Work that never left a task's worktree. It is in no file of the workspace, so commits, undo and forks pass it by. */
export interface Unmerged extends LeftOut {
  readonly task: string;
  /** Of the landing that left it out. Without it, the run had ended. */
  readonly seq?: number | undefined;
  readonly unfinished?: Unfinished | undefined;
}

function withNewer(older: Unmerged | undefined, newer: Unmerged): Unmerged {
  const changes = [...(older?.leftOut ?? []), ...newer.leftOut];
  const unfinished = newer.unfinished ?? older?.unfinished;
  return {
    task: newer.task,
    leftOut: [...new Map(changes.map((change) => [change.path, change])).values()],
    tooLarge: [...new Set([...(older?.tooLarge ?? []), ...newer.tooLarge])],
    unfinished: unfinished?.changes.length || unfinished?.conflicts.length ? unfinished : undefined,
  };
}

/** By task. Its next merge takes in what it had left unfinished. */
export function unmergedIn(lines: readonly Line[]): Map<string, Unmerged> {
  const found = new Map<string, Unmerged>();
  for (const line of lines) {
    if ("unmerged" in line) found.set(line.unmerged.task, withNewer(found.get(line.unmerged.task), line.unmerged));
    const merged = "task" in line && line.isMerge ? found.get(line.task) : undefined;
    if (merged) found.set(merged.task, { ...merged, unfinished: undefined });
  }
  return found;
}

/** Records it, unless it says nothing new. */
export function keepUnmerged(history: History, unmerged: Unmerged): void {
  const { task, leftOut, tooLarge, unfinished } = unmerged;
  if (!unfinished && leftOut.length + tooLarge.length === 0) return;
  const known = withNewer(unmergedIn(history.read()).get(task), { task, leftOut: [], tooLarge: [] });
  if (!isDeepStrictEqual(known, withNewer(known, unmerged))) history.add({ unmerged });
}

const changesOf = ({ leftOut, unfinished }: Unmerged): Change[] => [...leftOut, ...(unfinished?.changes ?? [])];

function noteOn(run: string, unmerged: Unmerged, isShown: boolean): string[] {
  const { task, tooLarge } = unmerged;
  // The files of a build would crowd the others out of the message.
  const named = changesOf(unmerged).map(({ path }) => tooLarge.find((top) => path.startsWith(top)) ?? path);
  const paths = [...new Set(named)];
  const where = isShown ? "The patch has them all the same." : `\`artel changes ${run} ${task}\` prints them.`;
  return [
    paths.length > 0 && `What "${task}" wrote in its copy was not merged for these files: ${listed(paths)}. ${where}`,
    tooLarge.length > 0 &&
      `What "${task}" built or installed in its copy was not merged, and was too much to keep whole: ${listed(tooLarge)}.`,
  ].filter((note) => note !== false);
}

/** For `changes`. That of a whole run only names such work, since its patch is what the workspace got. */
export function unmergedToShow(
  history: History,
  run: string,
  tasks: readonly string[] | undefined,
  at: number | undefined,
): { steps: Step[]; notes: string[] } {
  const isLater = (line: Line): boolean =>
    at !== undefined && "unmerged" in line && (line.unmerged.seq ?? Number.POSITIVE_INFINITY) > at;
  const all = [...unmergedIn(history.read().filter((line) => !isLater(line))).values()];
  const wanted = all.filter(({ task }) => !tasks || tasks.includes(task));
  return {
    steps: tasks ? wanted.map((each) => ({ task: each.task, seq: 0, changes: changesOf(each) })) : [],
    notes: wanted.flatMap((each) => noteOn(run, each, tasks !== undefined)),
  };
}
