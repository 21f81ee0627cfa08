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

const FORMAT = 1;
const MAX_LOGGED_PATHS = 50;

/** What one call or one merge did to the files. */
export interface Step {
  readonly task: string;
  /** Of the event that asked for it. */
  readonly seq: number;
  /** The isolated task in whose worktree it happened. Otherwise it happened in the workspace. */
  readonly within?: string | undefined;
  readonly isMerge?: boolean;
  readonly changes: readonly Change[];
  /** Why this is not all that it may have changed. */
  readonly gap?: string | undefined;
}

export type Line =
  | Step
  /** What the first `through` lines did to these paths has been committed, or never will be. */
  | { readonly settles: readonly TreePath[]; readonly through: number }
  /** An undo is about to write these. */
  | { readonly undoes: readonly Change[] }
  /** All that was undone is back. */
  | { readonly isRedone: true }
  /** The undo or redo that this command asked for is done. */
  | { readonly command: string; readonly answer: Undone }
  | { readonly isSetUp: true };

/**
 * What one run has done to its files, in order: the one record behind commits, diffs, undo and forks. It lies beside
 * the files' contents and not in the log, since a call that is cancelled may still write after the run's last event.
 */
export class History {
  readonly #file: string;

  constructor(data: string, nonce: string) {
    this.#file = join(storeFolder(data), "changes", `${nameFor(nonce)}.jsonl`);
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
    return this.read(from).filter((line) => "task" in line);
  }
}

export const isInherited = ({ through, unfinished }: Origin, { seq }: Step): boolean =>
  seq <= through && !unfinished.includes(seq);

/** Every step of a run, beginning with those that it inherited as a fork. */
export const allSteps = (data: string, nonce: string, origins: readonly Origin[]): Step[] => [
  ...origins.flatMap((origin) => new History(data, origin.nonce).steps().filter((step) => isInherited(origin, step))),
  ...new History(data, nonce).steps(),
];

/** The steps of some tasks, or those that changed the workspace. A merge stands for all that its worktree saw. */
export function stepsOf(data: string, nonce: string, origins: readonly Origin[], tasks?: readonly string[]): Step[] {
  const wanted = new Set(tasks);
  return allSteps(data, nonce, origins).filter(({ task, within }) =>
    tasks ? wanted.has(task) && (within === undefined || !wanted.has(within)) : within === undefined,
  );
}

/** What the log is told of one call or merge. */
export function noticeOf(steps: readonly Step[]): FilesChanged {
  const paths = [...new Set(steps.flatMap(({ changes }) => changes.map(({ path }) => path)))];
  const gap = steps.find((step) => step.gap)?.gap;
  return { paths: paths.slice(0, MAX_LOGGED_PATHS).map(readable), count: paths.length, ...(gap && { gap }) };
}
