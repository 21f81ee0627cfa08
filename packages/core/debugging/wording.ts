import type { EventData, Summary } from "../../../schemas/types.ts";
import type { Task } from "../state/task.ts";
import { excerpt, shortList } from "../text.ts";

const QUOTED_CHARS = 300;
const MAX_NAMES = 8;

const idOf = ({ id }: Task): string => id;

export const brief = (text: string): string => excerpt(text, QUOTED_CHARS);

export const names = (tasks: Iterable<Task>): string => shortList(Array.from(tasks, idOf), MAX_NAMES);

export const unfinishedChildren = (task: Task): Task[] => task.plans.flatMap((plan) => [...plan.unfinished]);

export const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** Such as "for parcel, until 2030-01-02T03:04:05.000Z". */
export function waitText({
  for: name,
  until,
  batchedAt,
}: EventData<"wait.began"> & Pick<Summary["waits"][number], "batchedAt">): string {
  if (batchedAt) return `for a batch that was sent at ${batchedAt}`;
  return [name !== undefined && `for ${name}`, until !== undefined && `until ${until}`].filter(Boolean).join(", ");
}
