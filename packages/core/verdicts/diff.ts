import { isJudge } from "../state/judges.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { lineOf, tasksUnderReview } from "../state/under-review.ts";
import type { EquipmentRequest } from "../state/work.ts";

export type DiffWanted = Pick<EquipmentRequest, "reviewed" | "judges">;

/** Whose changes a task is shown. What checks and reviewers write is reviewed by no step of its own, so it is shown too. */
export function diffFor(state: Run, task: Task, judgesNeeds = false): DiffWanted {
  if (!judgesNeeds && !isJudge(task)) return {};
  const writers = [...state.files.byTask.keys()].filter((each) => lineOf(each).some(isJudge));
  return { reviewed: tasksUnderReview(state, task, judgesNeeds), judges: writers.map(({ id }) => id) };
}

export const hasDiff = ({ reviewed = [], judges = [] }: DiffWanted): boolean => reviewed.length + judges.length > 0;
