import type { Draft } from "../../../schemas/types.ts";
import { event } from "../task/rule.ts";
import { doubts } from "../task/stopping.ts";
import type { RunState } from "./run-state.ts";

/** The last owner is gone, and so is whatever it had in flight. What may be repeated, reconciliation starts again. */
export function recover(state: RunState): Draft[] {
  if (state.hasEnded || state.busy.size === 0) return [];
  const reason = "The process that ran it stopped first.";
  return [event("run.recovered", undefined, {}), ...[...state.busy].flatMap((task) => doubts(task, reason))];
}
