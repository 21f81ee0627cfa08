import { type RunState, type Task, taskStatus } from "../../../packages/core/index.ts";
import { itemsOf, MAX_ITEMS_SHOWN } from "../../../packages/core/projections/items.ts";
import type { TaskStatus } from "../../../schemas/types.ts";

/** Whether its row stands for its items. Those that left the list are still tasks, and can be as many. */
export function isFolded({ kind, everyPlan: [plan] }: Task): boolean {
  if (!kind.hasParts || !plan) return false;
  const listed = plan.context.steps.size;
  return Math.max(listed, plan.tasks.size - listed) > MAX_ITEMS_SHOWN;
}

/** A compensation is shown under the task whose call it takes back. */
export const aboveOf = ({ parent, takesBack }: Task): Task | undefined => parent ?? takesBack?.task;

/** The task whose row stands for this one: itself, or the outermost folded list that it is under, on this page. */
export function rowOf(task: Task, within?: string): Task {
  let row = task;
  for (let above = aboveOf(task); above && above.id !== within; above = aboveOf(above))
    if (isFolded(above)) row = above;
  return row;
}

export const hasRow = (task: Task, within: string | undefined): boolean => rowOf(task, within) === task;

export function rowIdOf({ tasks }: RunState, id: string | undefined, within: string | undefined): string | undefined {
  const task = tasks.get(id ?? "");
  return task && rowOf(task, within).id;
}

const URGENCY: readonly TaskStatus[] = ["failed", "waiting", "running", "cancelled", "pending", "completed", "skipped"];

/** Those that need a look come first. Within a status they keep the order of the list. */
export function itemsByUrgency(state: RunState, task: Task): Task[] {
  const groups = new Map<TaskStatus, Task[]>(URGENCY.map((status) => [status, []]));
  for (const item of itemsOf(task)) groups.get(taskStatus(state, item))?.push(item);
  return [...groups.values()].flat();
}

export const failedItemCount = (state: RunState, task: Task): number =>
  itemsOf(task).filter((item) => taskStatus(state, item) === "failed").length;
