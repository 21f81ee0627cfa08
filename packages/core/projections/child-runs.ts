import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { teamStepsOf } from "../state/under-review.ts";

// A child run is the part of a run's log that one step's team made. It has an id and a summary of its own.

const CHILD_ID = /^(.+)\.child-([1-9]\d{0,8})$/;

/** Undefined unless the step has a team that has begun. */
export function childRunId({ id, teamSteps }: Run, step: Task): string | undefined {
  const place = step.everyPlan[0]?.isOfTeam ? teamSteps.indexOf(step) : -1;
  return place < 0 ? undefined : `${id}.child-${place + 1}`;
}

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
  const own = task.takesBack?.task ?? task;
  return [own, ...teamStepsOf(own)].find(({ teamStep }) => teamStep === within);
}

/** A child run names its tasks as its team does. */
export function idWithin({ id, teamStep }: Task): string {
  return teamStep && id.startsWith(`${teamStep.id}.`) ? id.slice(teamStep.id.length + 1) : id;
}
