import type { Basis, Json } from "../../../schemas/types.ts";
import type { RunState } from "../run/run-state.ts";
import type { Task } from "../task/task.ts";
import { REQUEST, type Resolved, resolveReferences } from "./references.ts";

/** Fills in `$from` in a step's `args` or `input`. */
export function resolveAgainst(state: RunState, basis: Basis, template: Json): Resolved {
  const outputs = new Map(state.resultsOf(basis).map(({ task, output }) => [task.step.id, output]));
  return resolveReferences(template, (from) => (from === REQUEST ? state.context.request : outputs.get(from)));
}

/** What a step offers to its role's `input` schema. */
export function inputOf(state: RunState, { step, context: { basis } }: Task): Resolved {
  if (step.input !== undefined) return resolveAgainst(state, basis, step.input);
  return { value: Object.fromEntries(state.resultsOf(basis).map(({ task, output }) => [task.step.id, output])) };
}

export const isLead = (state: RunState, task: Task): boolean =>
  state.team.lead !== undefined && task.plan === state.root && !task.step.verifies;
