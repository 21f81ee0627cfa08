import type { TaskStatus } from "../../../schemas/types.ts";
import type { RunState } from "../run/run-state.ts";
import type { Task } from "../task/task.ts";
import { taskStatus } from "./summary.ts";

/** A list that is longer is shown as one row with counts. */
export const MAX_ITEMS_SHOWN = 6;

export const itemsOf = ({ step, everyPlan }: Task): Task[] => (step.each && everyPlan[0]?.steps) || [];

const ORDER: readonly TaskStatus[] = ["completed", "running", "waiting", "pending", "failed", "cancelled", "skipped"];

/** Such as "40 items: 12 completed, 8 running, 20 pending". */
export function itemCounts(state: RunState, task: Task): string {
  const statuses = itemsOf(task).map((item) => taskStatus(state, item));
  const counts = ORDER.flatMap((status) => {
    const count = statuses.filter((each) => each === status).length;
    return count > 0 ? `${count} ${status}` : [];
  });
  return [`${statuses.length} ${statuses.length === 1 ? "item" : "items"}`, counts.join(", ")]
    .filter(Boolean)
    .join(": ");
}
