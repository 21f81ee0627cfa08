import type { FilesChanged } from "../../../schemas/types.ts";
import type { Run } from "./run.ts";
import { FIRST_WORDING } from "./wording.ts";

const WHAT_HAPPENED = {
  "run.undone": "The user has undone earlier work. Its changes were taken back out of these files",
  "run.redone": "The user has redone the work that they last undid. Its changes are back in these files",
};

const WITHDRAWN = " What that work was for is withdrawn, unless the user asks for it again later.";

export function undoNote(type: keyof typeof WHAT_HAPPENED, { paths, count }: FilesChanged, wording: number): string {
  const named = paths.map((path) => JSON.stringify(path)).join(", ");
  const more = count > paths.length ? ` and ${count - paths.length} more` : "";
  const withdrawn = type === "run.undone" && wording > FIRST_WORDING ? WITHDRAWN : "";
  return `${WHAT_HAPPENED[type]}: ${named}${more}. Read them again before you rely on them.${withdrawn}`;
}

/** Tells whoever finds an undo that a crash cut off whether it is in the log. */
export interface UndoMark {
  readonly command: string;
  readonly seq: number;
}

export function lastUndoOf({ undos }: Run): UndoMark | undefined {
  const last = undos.at(-1);
  return last && { command: last.data.command, seq: last.seq };
}

/** A redo may have no undo before it, since the first releases logged none. */
export const isUndone = ({ undos }: Run): boolean =>
  undos.reduce((open, { type }) => Math.max(0, open + (type === "run.undone" ? 1 : -1)), 0) > 0;

/** The seqs at which a person's messages and follow-ups began, the latest first, and then the run's own. */
export const followUpsOf = ({ words }: Run): number[] => [
  ...words.flatMap(({ seq, sinceSeq = seq, isUndo }) => (isUndo ? [] : sinceSeq)).reverse(),
  0,
];

/** How much of the run's work on files is out of them. Undefined if there is nothing to redo. */
export function undonePart(state: Run): "all" | "part" | undefined {
  if (!isUndone(state)) return undefined;
  const followUps = followUpsOf(state);
  const taken: number[][] = [];
  const standing = (): number[] => {
    const gone = new Set(taken.flat());
    return state.writeSeqs.filter((seq) => !gone.has(seq));
  };
  for (const { type, seq, data } of state.undos) {
    if (type === "run.redone") {
      taken.pop();
      continue;
    }
    const earlier = standing().filter((written) => written < seq);
    // With `last`, it goes back to the latest follow-up that changed something.
    const from = data.last ? (followUps.find((start) => start <= (earlier.at(-1) ?? 0)) ?? 0) : 0;
    taken.push(earlier.filter((written) => written >= from));
  }
  return standing().length === 0 ? "all" : "part";
}
