import type { Run } from "./run.ts";
import type { Task } from "./task.ts";

/** A task and those that it works for, nearest first. */
export const lineOf = (task: Task | undefined): Task[] => (task ? [task, ...lineOf(task.parent)] : []);

export const withChildren = (task: Task): Task[] => [
  task,
  ...task.everyPlan.flatMap((plan) => [...plan.tasks.values()].flatMap(withChildren)),
];

const mayWrite = (state: Run, task: Task): boolean =>
  !!state.roleOf(task)?.agent?.command || task.kind.tools(state, task).some(({ effect }) => effect !== "none");

export function withUpstream(tasks: readonly Task[]): Task[] {
  const found = new Set(tasks);
  for (const task of found) for (const need of task.needs) found.add(need);
  return [...found];
}

/** The ids of the tasks whose changes it is shown: those that it reviews or, with `judgesNeeds`, all that led up to it. */
export function tasksUnderReview(state: Run, { step, home, needs }: Task, judgesNeeds = false): string[] {
  const judged = judgesNeeds ? withUpstream(needs) : (step.reviews ?? []).flatMap((id) => home?.taskOf(id) ?? []);
  return judged
    .flatMap(withChildren)
    .filter((task) => mayWrite(state, task))
    .map(({ id }) => id);
}

/** What a review can send back, by name: its steps, and the items of those that have `each`. */
export function reviewable({ step, home }: Task): Map<string, Task> {
  const steps = (step.reviews ?? []).flatMap((id) => home?.taskOf(id) ?? []);
  const items = steps.flatMap(({ parts }) => parts);
  return new Map([...steps, ...items].map((each) => [each.step.id, each]));
}

/** The ids of the tasks that a verdict sends back. One that was passed over counts only if there is no other. */
export function reviewedTasks(task: Task, names: readonly string[] = task.step.reviews ?? []): string[] {
  const all = reviewable(task);
  const named = new Set(names.flatMap((name) => all.get(name) ?? []));
  const apart = [...named].filter(({ partOf }) => !(partOf && named.has(partOf)));
  const done = apart.filter(({ isPassedOver }) => !isPassedOver);
  return (done.length > 0 ? done : apart).map(({ id }) => id);
}

/** The task that gave it its work. A compensation is on the terms of the call that it takes back. */
export const employerOf = (task: Task): Task | undefined => task.onBehalfOf.parent;

/** The steps whose child teams it works in, nearest first. */
export const teamStepsOf = ({ teamStep }: Task): Task[] => (teamStep ? [teamStep, ...teamStepsOf(teamStep)] : []);
