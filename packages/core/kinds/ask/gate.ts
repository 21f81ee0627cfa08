import type { Step } from "../../../../schemas/types.ts";
import { dataReferencesOf, sourceOf } from "../../plan/references.ts";
import type { RunState } from "../../run/run-state.ts";
import type { Memory } from "../../task/chart.ts";
import { NEW_TASK, type TaskContext } from "../../task/context.ts";
import type { Task } from "../../task/task.ts";
import { extendUpdate } from "../../task/updates.ts";

export interface AskContext extends TaskContext {
  /** Its last reply was text, and no yes. */
  readonly wasAnswered: boolean;
}

export const ASK_MEMORY: Memory<AskContext> = {
  initial: { ...NEW_TASK, wasAnswered: false },
  update: extendUpdate<AskContext>({
    "person.replied": (_, { data }) => ({ wasAnswered: "text" in data.reply }),
    "task.passed_over": () => ({ wasAnswered: false }),
  }),
};

/** A `when` without `equals` holds for any words, "no" among them. */
function takesResultOf(step: Step, ids: ReadonlySet<string>): boolean {
  const compared = step.when?.equals === undefined ? undefined : step.when.$from;
  const sources = [compared, sourceOf(step), ...dataReferencesOf(step).map(({ from }) => from)];
  return sources.some((from) => typeof from === "string" && ids.has(from));
}

/** The steps with an effect that would go ahead whatever a person answers, since no agent and no argument reads it. */
export function gatedSteps(state: RunState, task: Task): Task[] {
  if (task.step.reviews?.length) return [];
  const asking = (task.step.item && task.parent) || task;
  const reached = new Set([asking]);
  for (const each of reached) {
    for (const next of each.dependents)
      if (next.step.role === undefined && next.needs.includes(each) && next.plan?.includes(next)) reached.add(next);
  }
  // A step that is given the answer hands it on in its result.
  const informed = new Set([asking.step.id]);
  for (const _ of informed) {
    for (const { step } of reached) if (takesResultOf({ ...step, when: undefined }, informed)) informed.add(step.id);
  }
  return [...reached].filter(({ step, kind }) => kind.hasEffect?.(step, state.team) && !takesResultOf(step, informed));
}

/** A change of team has put a step behind an answer in words. A lead that adds such a step has read the answer. */
export const hasBecomeGate = (state: RunState, task: Task): boolean =>
  task.home === state.root &&
  (task.context as AskContext).wasAnswered &&
  gatedSteps(state, task).some(({ hasBegun }) => !hasBegun);
