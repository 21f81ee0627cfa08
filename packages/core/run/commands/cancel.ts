import { ArtelError } from "../../../../schemas/errors.ts";
import type { CommandOf, Draft } from "../../../../schemas/types.ts";
import { event } from "../../state/rule.ts";
import type { RunState } from "../run-state.ts";

export function cancel(state: RunState, { id }: CommandOf<"cancel">): Draft[] {
  if (state.phase === "running" || state.phase === "failing")
    return [event("run.cancelling", undefined, { command: id })];
  if (state.phase === "cancelling" || state.phase === "cancelled") return [];
  throw new ArtelError("conflict", `Run ${state.id} has already ${state.phase}.`, "There is nothing left to cancel.");
}
