import { ArtelError } from "../../../../schemas/errors.ts";
import type { CommandOf, Draft } from "../../../../schemas/types.ts";
import { event } from "../../task/rule.ts";
import type { RunState } from "../run-state.ts";

/** Tells whoever finds an undo that a crash cut off whether it is in the log. */
export interface UndoMark {
  readonly command: string;
  readonly seq: number;
}

export function lastUndoOf({ undos }: RunState): UndoMark | undefined {
  const last = undos.at(-1);
  return last && { command: last.data.command, seq: last.seq };
}

/** A redo may have no undo before it, since the first releases logged none. */
export const isUndone = ({ undos }: RunState): boolean =>
  undos.reduce((open, { type }) => Math.max(0, open + (type === "run.undone" ? 1 : -1)), 0) > 0;

/** The seqs at which a person's messages and follow-ups began, the latest first, and then the run's own. */
export const followUpsOf = ({ words }: RunState): number[] => [
  ...words.flatMap(({ seq, isUndo }) => (isUndo ? [] : seq)).reverse(),
  0,
];

export function refuseUnlessEnded({ id, hasEnded }: RunState): void {
  if (!hasEnded)
    throw new ArtelError("conflict", `Run ${id} has not ended.`, `Wait for it, or cancel it: \`artel cancel ${id}\`.`);
}

export function undo(state: RunState, { id, redo, last, written, seen }: CommandOf<"undo">): Draft[] {
  refuseUnlessEnded(state);
  if (Math.max(state.context.resumedSeq, lastUndoOf(state)?.seq ?? 0) > seen)
    throw new ArtelError("conflict", `Run ${state.id} has changed its files meanwhile.`, "Try again.");
  if (redo) return [event("run.redone", undefined, { ...written, command: id })];
  return [event("run.undone", undefined, { ...written, ...(last && { last }), command: id })];
}
