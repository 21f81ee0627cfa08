import type { Step } from "../../../../schemas/types.ts";
import { NEW_TASK, type TaskContext } from "../../state/context.ts";
import { stepOf } from "../../state/judges.ts";
import type { Run } from "../../state/run.ts";
import type { Task } from "../../state/task.ts";
import type { Memory } from "../../state/task-chart.ts";
import { lastEntry } from "../../state/transcript.ts";
import { withChildren } from "../../state/under-review.ts";
import { extendUpdate } from "../../state/updates.ts";
import { dataReferencesOf, resultConditionOf, sourceOf } from "../../team/references.ts";
import { resultStep } from "../../team/root-steps.ts";

export interface AskContext extends TaskContext {
  /** Its last reply was text, and no yes. */
  readonly wasAnswered: boolean;
  /** When it last began to wait. */
  readonly waitedSeq: number;
}

export const ASK_MEMORY: Memory<AskContext> = {
  initial: { ...NEW_TASK, wasAnswered: false, waitedSeq: 0 },
  update: extendUpdate<AskContext>({
    "person.replied": (_, { data }) => ({ wasAnswered: "text" in data.reply }),
    "task.waiting": (_, { seq }) => ({ waitedSeq: seq }),
    "task.passed_over": () => ({ wasAnswered: false }),
  }),
};

/** A `when` without `equals` holds for any words, "no" among them. */
function takesResultOf(step: Step, id: string): boolean {
  const when = resultConditionOf(step);
  const compared = when?.equals === undefined ? undefined : when.$from;
  const sources = [compared, sourceOf(step), ...dataReferencesOf(step).map(({ from }) => from)];
  return sources.includes(id);
}

/** It and the steps of its plan that follow from it with no agent between. */
function withBlindFollowers(first: Task): Task[] {
  const reached = new Set([first]);
  for (const each of reached) {
    for (const next of each.dependents)
      if (next.step.role === undefined && next.needs.includes(each) && next.plan?.includes(next)) reached.add(next);
  }
  return [...reached];
}

const isLast = ({ dependents }: Task): boolean => [...dependents].every(({ step }) => step.verifies);

/** `givesAnswer` says that its result is the person's answer. What ends a child team goes on to that team's step. */
function gatedAfter(state: Run, first: Task, givesAnswer: boolean): Task[] {
  const team = state.teamOf(first);
  const reached = withBlindFollowers(first);
  const gated = reached
    .slice(1)
    .filter(({ step, kind }) => kind.hasEffect?.(step, team) && !(givesAnswer && takesResultOf(step, first.step.id)));
  if (!first.teamStep || !first.plan?.isOfTeam) return gated;
  const isResult = ({ step }: Task): boolean => step.id === resultStep(team);
  if (!reached.some((each) => isResult(each) || isLast(each))) return gated;
  return [...gated, ...gatedAfter(state, stepOf(first.teamStep), givesAnswer && isResult(first))];
}

/** The steps with an effect that would go ahead whatever a person answers, since no agent and no argument reads it. */
export const gatedSteps = (state: Run, task: Task): Task[] =>
  task.step.reviews?.length ? [] : gatedAfter(state, stepOf(task), true);

function hasActed({ context }: Task): boolean {
  const ran = lastEntry(context.transcript, "result", ({ status }) => ["ok", "failed", "in_doubt"].includes(status));
  return ran !== undefined || context.calls.some(({ running }) => running);
}

/** A step that has yet to act stands behind an answer in words. A lead that adds such a step has read the answer. */
export const hasBecomeGate = (state: Run, task: Task): boolean =>
  (task.home === state.root || !!task.home?.isOfTeam) &&
  (task.context as AskContext).wasAnswered &&
  gatedSteps(state, task).some((step) => !step.result && !withChildren(step).some(hasActed));
