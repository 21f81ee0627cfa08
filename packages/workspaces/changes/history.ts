import { appendFileSync, existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Undone } from "../../../schemas/api.ts";
import { parseStored } from "../../../schemas/json.ts";
import { newerLog } from "../../../schemas/read-event.ts";
import type { FilesChanged } from "../../../schemas/types.ts";
import type { Origin } from "../../core/index.ts";
import type { Change } from "../git/entries.ts";
import { storeFolder } from "../git/store.ts";
import { nameFor, readable, type TreePath } from "../paths.ts";
import { type OldUndo, stepsIn } from "./old-undos.ts";
import type { Unmerged } from "./unmerged.ts";

const FORMAT = 1;
const MAX_LOGGED_PATHS = 50;

/** A file or folder that git ignored, and that a command moved. Its content is not stored. */
export interface Move {
  readonly from: TreePath;
  readonly to: TreePath;
}

/** The permissions of a file or folder, of which git knows only one bit. A side is missing where nothing was there. */
export interface ModeChange {
  readonly path: TreePath;
  readonly before?: number | undefined;
  readonly after?: number | undefined;
}

/** What one call, merge, undo or redo did to the files. */
export interface Step {
  /** Empty for an undo or a redo. */
  readonly task: string;
  /** Of the event that asked for it, or of its `run.undone` or `run.redone`. */
  readonly seq: number;
  /** The isolated task in whose worktree it happened. Otherwise it happened in the workspace. */
  readonly within?: string | undefined;
  readonly isMerge?: boolean;
  /** All that changed in the folder while it ran counts as its work, so a person's save may be among it. */
  readonly isCommand?: boolean | undefined;
  /** It is an undo of the steps from this seq on. */
  readonly undoesFrom?: number | undefined;
  /** It puts back what the latest undo that still stood had taken out. */
  readonly isRedo?: boolean | undefined;
  readonly changes: readonly Change[];
  readonly modes?: readonly ModeChange[] | undefined;
  readonly moves?: readonly Move[] | undefined;
  /** Of the files that it added, those that it did not write: it brought them into view from where nothing is stored. */
  readonly brought?: readonly TreePath[] | undefined;
  /** The ignored files and folders that it removed. */
  readonly lost?: readonly TreePath[] | undefined;
  /** The ignored files, outside ignored folders, that it wrote over. */
  readonly overwritten?: readonly TreePath[] | undefined;
  /** By which a copy of what it removed or wrote over may be known. */
  readonly traces?: { readonly names: readonly string[]; readonly sizes: readonly number[] } | undefined;
  /** Why this is not all that it may have changed. */
  readonly gap?: string | undefined;
}

export type Line =
  | Step
  | { readonly unmerged: Unmerged }
  /** What the first `through` lines did to these paths has been committed, or never will be. */
  | { readonly settles: readonly TreePath[]; readonly through: number }
  | OldUndo
  /** The undo or redo that this command asked for is done. */
  | { readonly command: string; readonly answer: Undone }
  | { readonly isSetUp: true };

/**
 * What one run has done to its files, in order: the one record behind commits, diffs, undo and forks. It lies beside
 * the files' contents and not in the log, since a call that is cancelled may still write after the run's last event.
 */
export class History {
  /** Holds the undo or redo that is being written. */
  readonly undoFile: string;
  readonly #file: string;

  constructor(data: string, nonce: string) {
    this.#file = join(storeFolder(data), "changes", `${nameFor(nonce)}.jsonl`);
    this.undoFile = `${this.#file}.undo`;
  }

  /** A place to read on from. */
  get end(): number {
    return statSync(this.#file, { throwIfNoEntry: false })?.size ?? 0;
  }

  /** The line break comes first, so that a line which a crash tore spoils no other. */
  add(line: Line): void {
    mkdirSync(dirname(this.#file), { recursive: true });
    appendFileSync(this.#file, `\n${JSON.stringify({ v: FORMAT, ...line })}`, { flush: true });
  }

  read(from = 0): Line[] {
    if (!existsSync(this.#file)) return [];
    const texts = readFileSync(this.#file).subarray(from).toString().split("\n");
    const lines = texts.flatMap((text) => (parseStored(text) as unknown as (Line & { v: number }) | undefined) ?? []);
    if (lines.some(({ v }) => v > FORMAT)) throw newerLog(`${this.#file} has a format past ${FORMAT}`);
    return lines;
  }

  steps(from = 0): Step[] {
    return stepsIn(this.read(from));
  }
}

export const isUndoOrRedo = ({ undoesFrom, isRedo }: Step): boolean => undoesFrom !== undefined || isRedo === true;

export const isInherited = ({ through, unfinished }: Origin, { seq }: Step): boolean =>
  seq <= through && !unfinished.includes(seq);

/** Every step of a run, beginning with those that it inherited as a fork. */
export const allSteps = (data: string, nonce: string, origins: readonly Origin[]): Step[] => [
  ...origins.flatMap((origin) => new History(data, origin.nonce).steps().filter((step) => isInherited(origin, step))),
  ...new History(data, nonce).steps(),
];

/**
 * The steps of some tasks, or those that changed the workspace, with every undo and redo. A merge stands for all that
 * its worktree saw.
 */
export function stepsOf(data: string, nonce: string, origins: readonly Origin[], tasks?: readonly string[]): Step[] {
  const wanted = new Set(["", ...(tasks ?? [])]);
  return allSteps(data, nonce, origins).filter(({ task, within }) =>
    tasks ? wanted.has(task) && (within === undefined || !wanted.has(within)) : within === undefined,
  );
}

const pathsOf = ({ changes, modes = [], moves = [] }: Omit<Step, "seq">): TreePath[] => [
  ...changes.map(({ path }) => path),
  ...modes.flatMap(({ path, before, after }) => (before === undefined || after === undefined ? [] : path)),
  ...moves.flatMap(({ from, to }) => [from, to]),
];

/** What the log is told of one call or merge. */
export function noticeOf(steps: readonly Omit<Step, "seq">[]): FilesChanged {
  const paths = [...new Set(steps.flatMap(pathsOf))];
  const gap = steps.find((step) => step.gap)?.gap;
  return { paths: paths.slice(0, MAX_LOGGED_PATHS).map(readable), count: paths.length, ...(gap && { gap }) };
}
