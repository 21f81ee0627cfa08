import type { Task } from "./task.ts";

/** Whether its step checks or reviews others. A step with `each` leaves that to its items. */
export const isJudge = ({ step, kind }: Task): boolean => !!step.reviews?.length && !kind.hasParts;

/** A tool step with `reviews`. */
export const isCheck = (task: Task): boolean => task.kind.givesLog && isJudge(task);

/** Checks cost least and people most, so that is the order in which verdicts are made again. */
export const rankOf = (task: Task): number => (isCheck(task) ? 0 : task.kind.isDoneByPerson ? 2 : 1);

/** Whether the run still goes by what this task finds. */
export function counts(task: Task): boolean {
  const { plan, parent } = task;
  return !!plan && !task.isLost && !plan.isStale && plan.includes(task) && (!parent || counts(parent));
}

/** The step that it is, or is an item of. */
export const stepOf = (task: Task): Task => task.partOf ?? task;
