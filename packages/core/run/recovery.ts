import type { Draft, Failure } from "../../../schemas/types.ts";
import type { RuleEnv } from "../state/rule.ts";
import { event } from "../state/rule.ts";
import { effectsOf } from "../task/advance.ts";
import { owesAtEnd } from "../task/compensating.ts";
import { diesWithOwner, doubts } from "../task/stopping.ts";
import type { RunState } from "./run-state.ts";

const MAX_CRASHES = 5;
const CRASHES_BEFORE_SUSPICION = 3;

/** Whether it could be what takes its service down. */
export const isSuspect = ({ hasEnded, crashes }: RunState): boolean => !hasEnded && crashes >= CRASHES_BEFORE_SUSPICION;

/** Whether the log says that work is being done by its owner, other than waiting. */
const hasCallInFlight = (state: RunState): boolean =>
  [...state.busy].some((task) =>
    effectsOf(state, task).some(({ kind, queue }) => !queue && ["model", "tool", "prepare", "land"].includes(kind)),
  );

function takeOver(state: RunState, reason: string, crashed: boolean, isCutOff?: Parameters<typeof doubts>[2]): Draft[] {
  const recovered = event("run.recovered", undefined, crashed ? { crashed } : {});
  return state.busy.size === 0 ? [] : [recovered, ...[...state.busy].flatMap((task) => doubts(task, reason, isCutOff))];
}

/** Nothing is taken back, since the run cannot be trusted to make a call. One that owes that fails, and so can be resumed. */
function endAtOnce(state: RunState, error: Failure): Draft {
  const owes = state.compensation?.isActive || owesAtEnd(state);
  return state.phase === "cancelling" && !owes
    ? event("run.cancelled", undefined, {})
    : event("run.failed", undefined, { error });
}

/** The last owner is gone, and so is whatever it had in flight. What may be repeated, reconciliation starts again. */
export function recover(state: RunState, { isService = false, hasQueues }: RuleEnv): Draft[] {
  if (state.hasEnded) return [];
  const crashed = isService && state.modes.handOver !== "suspended" && hasCallInFlight(state);
  const drafts = takeOver(
    state,
    "The process that ran it stopped first.",
    crashed,
    diesWithOwner(state.forkedSeq, hasQueues),
  );
  const isAtWork = state.phase === "running" || state.compensation?.isActive;
  if (!isAtWork || state.crashes + (crashed ? 1 : 0) < MAX_CRASHES) return drafts;
  const message = `Its service died ${MAX_CRASHES} times in a row while this run had a call in flight. Look for the cause in the service's log, such as a lack of memory, then resume the run.`;
  const error = { code: "crash_loop", message } as const;
  // A compensation that fails is put to a person.
  return [...drafts, state.isEnding ? event("task.failed", state.compensation, { error }) : endAtOnce(state, error)];
}

/** Marks a stop in good order, so that the next owner does not take it for a crash. */
export const suspend = (state: RunState): Draft[] =>
  state.modes.handOver !== "suspended" && hasCallInFlight(state) ? [event("run.suspended", undefined, {})] : [];

/** The rules threw. The run's tasks stay as they are, for a release that has the fault mended. */
export function abandon(state: RunState, cause: string): Draft[] {
  if (state.hasEnded) return [];
  const message = `A fault in Artel stopped this run: ${cause}. Nothing recorded is lost. Please report it with the run's log.`;
  const end = endAtOnce(state, { code: "internal_error", message });
  return [...takeOver(state, "The run was stopped while it ran.", false), end];
}
