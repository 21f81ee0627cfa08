import { listedTools } from "../kinds/agent/rights.ts";
import type { RunState } from "../run/run-state.ts";
import type { Task } from "./task.ts";

export const withChildren = (task: Task): Task[] => [
  task,
  ...task.everyPlan.flatMap((plan) => [...plan.tasks.values()].flatMap(withChildren)),
];

const mayWrite = (state: RunState, task: Task): boolean =>
  listedTools(state, task, state.roleOf(task)).some(({ effect }) => effect !== "none");

function withUpstream(tasks: readonly Task[]): Task[] {
  const found = new Set(tasks);
  for (const task of found) for (const need of task.needs) found.add(need);
  return [...found];
}

/** The tasks whose changes it is shown. The verifier, and a person who only gates, judge all that led up to them. */
export function tasksUnderReview(state: RunState, { step, plan, needs }: Task): Task[] {
  const judgesNeeds = step.verifies || (step.ask !== undefined && !step.reviews?.length);
  const judged = judgesNeeds ? withUpstream(needs) : (step.reviews ?? []).flatMap((id) => plan?.taskOf(id) ?? []);
  return judged.flatMap(withChildren).filter((task) => mayWrite(state, task));
}
