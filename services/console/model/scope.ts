import type { RunState, Task } from "../../../packages/core/index.ts";
import { teamStepsOf } from "../../../packages/core/state/under-review.ts";

// The page of a child run has its holder's whole log, and shows the tasks of one step's team.

/** `within` is the id of that step. Without one, the page is the holder's. */
export const isWithin = (within: string | undefined, task: Task | undefined): boolean =>
  within === undefined || (task !== undefined && teamStepsOf(task).some(({ id }) => id === within));

/** Side turns and compensations included. */
export const tasksWithin = (state: RunState, within: string | undefined): Task[] =>
  [...state.tasks.values()].filter((task) => isWithin(within, task));

export const stepsWithin = (state: RunState, within: string | undefined): Task[] =>
  state.steps.filter((task) => isWithin(within, task));
