import type { Task } from "../task.ts";
import { lineOf } from "../under-review.ts";
import { type Entry, hasLeftItsList } from "./entry.ts";

/** Something that a task did, and when. */
export interface Act {
  readonly task: Task;
  readonly seq: number;
}

/** The innermost item of a list that the task is, or works for. */
export const itemAround = (task: Task): Task | undefined => lineOf(task).find(({ partOf }) => partOf);

export const joinedAfter = (task: Task, seq: number): boolean =>
  (task.plan?.context.joined.get(task.step.id) ?? 0) > seq;

/** An item that has come back may find that another has gone on from its calls meanwhile. */
export const leftAfter = (item: Task, seq: number): boolean => hasLeftItsList(item) || joinedAfter(item, seq);

/** Rework can turn a `when` around, and hand a step's work to another step. */
const mayHaveLeft = (step: Task): boolean => step.step.when !== undefined && (step.isPassedOver || step.isUnstarted);

/**
 * What a step has done binds it, with all its later attempts and children. In a list, an item that is still there binds
 * only itself, and one that left binds those that are new.
 */
export function binds({ task, seq }: Act, caller: Task): boolean {
  const earlier = lineOf(task).reverse();
  const later = lineOf(caller).reverse();
  const depth = earlier.findIndex((each, index) => each !== later[index]);
  const one = earlier[depth];
  const other = later[depth];
  if (!one || !other) return true;
  if (depth === 0) return mayHaveLeft(one);
  return !one.partOf || (leftAfter(one, seq) && joinedAfter(other, seq));
}

/** Whether the caller goes on from that call. One that worked beside it may mean an equal call as another one. */
export const succeeds = (caller: Task, { task, seq }: Entry): boolean =>
  lineOf(task).includes(caller) || joinedAfter(caller, seq);

export const isOfOtherStep = ({ task }: Act, caller: Task): boolean => lineOf(task).at(-1) !== lineOf(caller).at(-1);
