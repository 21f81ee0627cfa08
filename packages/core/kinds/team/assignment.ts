import { isSameJson } from "../../../../schemas/json.ts";
import type { Basis } from "../../../../schemas/types.ts";
import { resolveAgainst } from "../../plan/inputs.ts";
import { NEW_TASK, type TaskContext } from "../../state/context.ts";
import type { Assignment } from "../../state/kind.ts";
import type { Run } from "../../state/run.ts";
import type { Task } from "../../state/task.ts";
import type { Memory } from "../../state/task-chart.ts";
import { extendUpdate } from "../../state/updates.ts";

/** It outlasts an invalidation, which may come from within the team and then leaves the rest of its work standing. */
interface TeamContext extends TaskContext {
  /** The results that the team's work rests on, and since when. */
  readonly given: { readonly basis: Basis; readonly seq: number };
}

export const TEAM_MEMORY: Memory<TeamContext> = {
  initial: { ...NEW_TASK, given: { basis: {}, seq: 0 } },
  update: extendUpdate<TeamContext>({
    "task.started": ({ given }, { seq, data: { basis } }) =>
      isSameJson(given.basis, basis) ? {} : { given: { basis, seq } },
  }),
};

const givenTo = ({ context }: Task): TeamContext["given"] => (context as TeamContext).given;

export function assignment(state: Run, task: Task): Assignment {
  const { input, item } = task.step;
  if (input !== undefined)
    return { task: task.step.task, item: item?.value, input: resolveAgainst(state, task, givenTo(task).basis, input) };
  return { task: task.step.task, item: undefined, input: item && { value: item.value } };
}

export function outdates(state: Run, task: Task, member: Task): boolean {
  const { basis, seq } = givenTo(task);
  return member.context.startedSeq < seq || state.resultsOf(basis).some((used) => used.task.result !== used);
}
