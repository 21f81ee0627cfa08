import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { teamStepsOf } from "../state/under-review.ts";

// A child run is the part of a run's log that one step's team made. It has an id and a summary of its own.

const CHILD_ID = /^(.+)\.child-([1-9]\d{0,8})$/;

/** Child runs are numbered from 1, in the order in which they began. */
export const nthChildRunId = (holder: string, place: number): string => `${holder}.child-${place}`;

/** Undefined unless the step has a team that has begun. */
export function childRunId({ id, teamSteps }: Run, step: Task): string | undefined {
  const place = step.everyPlan[0]?.isOfTeam ? teamSteps.indexOf(step) : -1;
  return place < 0 ? undefined : nthChildRunId(id, place + 1);
}

/** The run, or the child run, that has this task among its own. */
export const runOf = (state: Run, { teamStep }: Task): string => (teamStep && childRunId(state, teamStep)) ?? state.id;

/** The run whose log would hold a child run of this id. */
export const holderOf = (child: string): string | undefined => CHILD_ID.exec(child)?.[1];

/** The step whose child run has this id. */
export function stepOfChildRun({ id, teamSteps }: Run, child: string): Task | undefined {
  const [, holder, place] = CHILD_ID.exec(child) ?? [];
  return holder === id ? teamSteps[Number(place) - 1] : undefined;
}

/**
 * The task that answers for this one in the child run of `within`, or else in the run itself: what a child team and a
 * compensation do is their step's. Undefined if it lies outside.
 */
export function seenFrom(within: Task | undefined, task: Task): Task | undefined {
  const own = task.onBehalfOf;
  return [own, ...teamStepsOf(own)].find(({ teamStep }) => teamStep === within);
}

/** A child run names its tasks as its team does. */
export const idWithin = ({ id, teamStep }: Task): string => idUnder(teamStep, id);

/** The name of a task, at any depth, in the child run of `within`. */
export const idUnder = (within: Task | undefined, id: string): string =>
  within && id.startsWith(`${within.id}.`) ? id.slice(within.id.length + 1) : id;

/** A sentence about tasks, with their names in the child run of `within`. */
export const textUnder = (state: Run, within: Task | undefined, text: string): string =>
  within ? text.replace(/[^\s,:"]*[^\s,:".]/g, (word) => (state.tasks.has(word) ? idUnder(within, word) : word)) : text;
