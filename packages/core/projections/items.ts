import type { TaskStatus } from "../../../schemas/types.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { taskStatus } from "./status.ts";

/** A list that is longer is shown as one row with counts. */
export const MAX_ITEMS_SHOWN = 6;

export const itemsOf = ({ parts }: Task): Task[] => parts;

const ORDER: readonly TaskStatus[] = ["completed", "running", "waiting", "pending", "failed", "cancelled", "skipped"];

/** Such as "40 items: 12 completed, 8 running, 20 pending". */
export function itemCounts(state: Run, task: Task): string {
  const statuses = itemsOf(task).map((item) => taskStatus(state, item));
  const counts = ORDER.flatMap((status) => {
    const count = statuses.filter((each) => each === status).length;
    return count > 0 ? `${count} ${status}` : [];
  });
  return [`${statuses.length} ${statuses.length === 1 ? "item" : "items"}`, counts.join(", ")]
    .filter(Boolean)
    .join(": ");
}
