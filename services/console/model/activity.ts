import { activityOf, type Doing, itemsText } from "../../../packages/core/debugging/activity.ts";
import { capitalized, waitText } from "../../../packages/core/debugging/wording.ts";
import { type RunState, type Task, taskStatus } from "../../../packages/core/index.ts";
import { timeOf } from "../../../packages/core/state/wait.ts";
import type { EventData } from "../../../schemas/types.ts";
import { formatClock, formatDate } from "../format.ts";

type StepWait = EventData<"wait.began">;

/** What a step waits for whose work that is. A run that is ending waits for it no longer. */
export function stepWaitOf(state: RunState, task: Task): StepWait | undefined {
  const wait = state.phase === "running" ? state.waits.get(task)?.find(({ ofStep }) => ofStep) : undefined;
  return wait && { for: wait.ofStep?.name, until: timeOf(wait) };
}

/** With the time in the reader's zone. */
export const shownWait = (wait: StepWait): string => waitText({ ...wait, until: wait.until && formatDate(wait.until) });

/** What a task is doing, as the page puts it. */
export function shownActivity(
  state: RunState,
  task: Task,
  isStopped = false,
): { doing?: Doing | undefined; label: string } {
  if (isStopped && taskStatus(state, task) === "running") return { label: "Stopped" };
  const { doing, label, retryAt } = activityOf(state, task);
  const wait = stepWaitOf(state, task);
  if (wait) return { doing, label: `Waiting ${shownWait(wait)}` };
  if (task.takesBack && task.state === "cancelled") return { label: "Called off" };
  if (state.isEnding && !task.hasEnded && !state.mayMove(task))
    return { label: task.isUnstarted ? "Not run" : "Stopped" };
  return { doing, label: capitalized(retryAt ? `${label}. Next try from ${formatClock(retryAt)}` : label) };
}

export const shownCounts = (counts: string, isStopped: boolean): string =>
  isStopped ? counts.replace("running", "stopped") : counts;

export function rowLabel(state: RunState, task: Task, isStopped: boolean): string {
  const counts = itemsText(state, task);
  return counts === undefined ? shownActivity(state, task, isStopped).label : shownCounts(counts, isStopped);
}
