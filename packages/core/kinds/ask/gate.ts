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

/** The steps with an effect that would go ahead whatever a person answers, since no agent and no argument reads it. */
export function gatedSteps(state: Run, task: Task): Task[] {
  if (task.step.reviews?.length) return [];
  const asking = stepOf(task);
  const reached = new Set([asking]);
  for (const each of reached) {
    for (const next of each.dependents)
      if (next.step.role === undefined && next.needs.includes(each) && next.plan?.includes(next)) reached.add(next);
  }
  return [...reached].filter(
    ({ step, kind }) => kind.hasEffect?.(step, state.teamOf(task)) && !takesResultOf(step, asking.step.id),
  );
}

function hasActed({ context }: Task): boolean {
  const ran = lastEntry(context.transcript, "result", ({ status }) => ["ok", "failed", "in_doubt"].includes(status));
  return ran !== undefined || context.calls.some(({ running }) => running);
}

/** A step that has yet to act stands behind an answer in words. A lead that adds such a step has read the answer. */
export const hasBecomeGate = (state: Run, task: Task): boolean =>
  task.home === state.root &&
  (task.context as AskContext).wasAnswered &&
  gatedSteps(state, task).some((step) => !step.result && !withChildren(step).some(hasActed));
