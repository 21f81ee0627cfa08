import { activityOf, type Doing, itemsText } from "../../../packages/core/debugging/activity.ts";
import { capitalized } from "../../../packages/core/debugging/wording.ts";
import type { RunState, Task } from "../../../packages/core/index.ts";
import { formatClock } from "../format.ts";

/** What a task is doing, as the page puts it. */
export function shownActivity(state: RunState, task: Task): { doing?: Doing | undefined; label: string } {
  const { doing, label, retryAt } = activityOf(state, task);
  return { doing, label: capitalized(retryAt ? `${label}. Next try from ${formatClock(retryAt)}` : label) };
}

export const rowLabel = (state: RunState, task: Task): string =>
  itemsText(state, task) ?? shownActivity(state, task).label;
