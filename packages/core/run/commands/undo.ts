import { ArtelError } from "../../../../schemas/errors.ts";
import type { CommandOf, Draft } from "../../../../schemas/types.ts";
import { event } from "../../state/rule.ts";
import { lastUndoOf } from "../../state/undo.ts";
import type { RunState } from "../run-state.ts";

export function refuseUnlessEnded({ id, hasEnded }: RunState): void {
  if (!hasEnded)
    throw new ArtelError("conflict", `Run ${id} has not ended.`, "Wait for it, or cancel it.", {
      means: [{ action: "cancel", run: id }],
    });
}

export function undo(state: RunState, { id, redo, last, written, seen }: CommandOf<"undo">): Draft[] {
  refuseUnlessEnded(state);
  if (Math.max(state.context.resumedSeq, lastUndoOf(state)?.seq ?? 0) > seen)
    throw new ArtelError("conflict", `Run ${state.id} has changed its files meanwhile.`, "Try again.");
  if (redo) return [event("run.redone", undefined, { ...written, command: id })];
  return [event("run.undone", undefined, { ...written, ...(last && { last }), command: id })];
}
