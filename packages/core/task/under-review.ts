import type { RunState } from "../run/run-state.ts";
import type { Task } from "./task.ts";

export const withChildren = (task: Task): Task[] => [
  task,
  ...task.everyPlan.flatMap((plan) => [...plan.tasks.values()].flatMap(withChildren)),
];

const mayWrite = (state: RunState, task: Task): boolean =>
  task.kind.tools(state, task).some(({ effect }) => effect !== "none");

function withUpstream(tasks: readonly Task[]): Task[] {
  const found = new Set(tasks);
  for (const task of found) for (const need of task.needs) found.add(need);
  return [...found];
}

/** The ids of the tasks whose changes it is shown: those that it reviews or, with `judgesNeeds`, all that led up to it. */
export function tasksUnderReview(state: RunState, { step, plan, needs }: Task, judgesNeeds = false): string[] {
  const judged = judgesNeeds ? withUpstream(needs) : (step.reviews ?? []).flatMap((id) => plan?.taskOf(id) ?? []);
  return judged
    .flatMap(withChildren)
    .filter((task) => mayWrite(state, task))
    .map(({ id }) => id);
}

/** The tasks of those of its `reviews` that are among `stepIds`. */
export const reviewedTasks = ({ step, plan }: Task, stepIds: readonly string[] = step.reviews ?? []): string[] =>
  [...new Set(stepIds)].flatMap((id) => plan?.taskOf(id)?.id ?? []);
