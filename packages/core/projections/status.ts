import type { RunStatus, TaskStatus } from "../../../schemas/types.ts";
import { mustReturnToOwner } from "../plan/interrupting.ts";
import { schedule } from "../plan/schedule.ts";
import { remembering } from "../remember.ts";
import { counts, isJudge } from "../state/judges.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { teamStepsOf } from "../state/under-review.ts";
import { findTool } from "../toolset/look-up.ts";

const canBegin = (state: Run, task: Task): boolean =>
  task.state === "pending"
    ? !!schedule(state, task, false) || !!task.kind.canStartAhead?.(state, task)
    : !!task.kind.onlyWaits && !task.kind.hasParts && task.state === "ready";

/** An agent that has its result takes a message up. So does one that waits for an approval, which it must ask for anew. */
function hasMessageToHear(state: Run, task: Task): boolean {
  if (!state.talk.openFor(state, task).some(({ isShown, hasFailed }) => !isShown && !hasFailed)) return false;
  if (task.state === "completed") return !task.isPassedOver && !task.isAnswering && counts(task) && !task.context.error;
  return [...task.questions].some((id) => {
    const { topic, tool = "" } = state.questions.get(id) ?? {};
    return topic === "call" && (findTool(task.kind.tools(state, task), tool)?.effect ?? "none") !== "none";
  });
}

/** A command that was only recorded may have left work, which no process has begun. */
function hasWorkToBegin(state: Run): boolean {
  if (!state.compensation?.isActive && state.ledger.compensations.stale.findNewest()) return true;
  if (state.talk.open.size > 0 && state.steps.some((task) => hasMessageToHear(state, task))) return true;
  for (const { isOver, waiting } of state.batches.values()) if (isOver && waiting.size > 0) return true;
  for (const plan of state.plans.values()) {
    if (plan.owner && plan.state === "running" && plan.unfinished.size === 0 && !plan.isEarly) return true;
    if (mustReturnToOwner(state, plan)) return true;
    for (const task of plan.unfinished) if (canBegin(state, task)) return true;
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

const waitingTeams = remembering<Run, ReadonlySet<Task>>();

function teamsThatOnlyWait({ waits, busy }: Run): Set<Task> {
  const steps = new Set([...waits.keys()].flatMap(teamStepsOf));
  for (const step of [...busy].flatMap(teamStepsOf)) steps.delete(step);
  return steps;
}

export function childRunStatus(state: Run, step: Task): RunStatus {
  if (step.state === "completed" || step.state === "failed") return step.state;
  if (state.phase === "failed") return "failed";
  if (step.isLost || state.hasEnded) return "cancelled";
  return waitingTeams(state, [state.seq], () => teamsThatOnlyWait(state)).has(step) ? "waiting" : "running";
}

export function taskStatus(state: Run, task: Task): TaskStatus {
  if (task.isPassedOver) return "skipped";
  // Its verdict had to be made again, or a message answered, and could not be.
  const hasFailedSince = task.context.error && (isJudge(task) || state.talk.openFor(state, task).length > 0);
  if (task.state === "completed" && hasFailedSince) return "failed";
  if (task.hasEnded) return task.state as TaskStatus;
  // A spent budget ends the run around its unfinished tasks, and so does a failure beside a wait.
  if (state.hasEnded) return task.isUnstarted ? "skipped" : task.kind.onlyWaits ? "cancelled" : "failed";
  return task.isUnstarted ? "pending" : task.is("waiting") ? "waiting" : "running";
}

/** Whether a compensation has taken its latest call back. */
export const isTakenBack = (state: Run, task: Task): boolean =>
  task.compensation !== undefined && state.ledger.madeUnder(task).at(-1)?.isCompensated === true;
