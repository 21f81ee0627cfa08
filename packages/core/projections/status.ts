import type { RunStatus, TaskStatus } from "../../../schemas/types.ts";
import { schedule } from "../plan/schedule.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { teamStepsOf } from "../state/under-review.ts";

/** A command that was only recorded may have left work, which no process has begun. */
function hasWorkToBegin(state: Run): boolean {
  if (!state.compensation?.isActive && state.ledger.compensations.stale.length > 0) return true;
  for (const plan of state.plans.values()) {
    if (plan.owner && plan.state === "running" && plan.unfinished.size === 0) return true;
    for (const task of plan.unfinished) if (task.state === "pending" && schedule(state, task, false)) return true;
  }
  return false;
}

export function statusOf(state: Run): RunStatus {
  const { phase, waits, busy, comparison, compensation } = state;
  if (phase === "failing" || phase === "cancelling")
    return compensation?.isActive && !busy.has(compensation) && state.openQuestions.length > 0 ? "waiting" : "running";
  // A task whose wait does not rest is busy.
  const onlyWaits = phase === "running" && waits.size > 0 && busy.size === 0 && !comparison;
  return onlyWaits && !hasWorkToBegin(state) ? "waiting" : phase;
}

export function childRunStatus(state: Run, step: Task): RunStatus {
  if (step.state === "completed" || step.state === "failed") return step.state;
  if (state.phase === "failed") return "failed";
  if (step.isLost || state.hasEnded) return "cancelled";
  const isInside = (task: Task): boolean => teamStepsOf(task).includes(step);
  const onlyWaits = ![...state.busy].some(isInside) && [...state.waits.keys()].some(isInside);
  return onlyWaits ? "waiting" : "running";
}

export function taskStatus(state: Run, task: Task): TaskStatus {
  if (task.isPassedOver) return "skipped";
  // Its verdict had to be made again, and could not be.
  if (task.state === "completed" && task.context.error) return "failed";
  if (task.hasEnded) return task.state as TaskStatus;
  // A spent budget ends the run around its unfinished tasks, and so does a failure beside a wait.
  if (state.hasEnded) return task.isUnstarted ? "skipped" : task.kind.onlyWaits ? "cancelled" : "failed";
  return task.isUnstarted ? "pending" : task.is("waiting") ? "waiting" : "running";
}

/** Whether a compensation has taken its latest call back. */
export const isTakenBack = (state: Run, task: Task): boolean =>
  task.compensation !== undefined && state.ledger.madeUnder(task).at(-1)?.isCompensated === true;
