import { own } from "../../../schemas/json.ts";
import type { Basis, Json } from "../../../schemas/types.ts";
import type { Assignment } from "../state/kind.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { namesNoStep, partOf, type Resolved, resolveReferences, sourceOf, TEAM_INPUT } from "../team/references.ts";
import { resultStep } from "../team/root-steps.ts";

/** What the task's team was asked to do, if it works for another. */
export const assignmentOf = (state: Run, { teamStep }: Task): Assignment | undefined =>
  teamStep?.kind.assignment?.(state, teamStep);

/** Finds what a `$from` stands for. Every part of a step that was passed over is null. */
export function lookUpIn(state: Run, task: Task, basis: Basis): (from: string, path: string) => Resolved {
  const results = state.resultsOf(basis);
  const byName = new Map(results.map((result) => [result.task.id, result]));
  for (const result of results)
    if (!result.task.isDelegated || !byName.has(result.task.step.id)) byName.set(result.task.step.id, result);
  return (from, path) => {
    const result = byName.get(from);
    if (result?.passedOver !== undefined) return { value: null };
    const given = from === TEAM_INPUT ? assignmentOf(state, task)?.input : undefined;
    if (given) return "value" in given ? partOf(given.value, path, "the team's input") : given;
    return partOf(namesNoStep(from) ? state.context.request : result?.output, path, `the result of "${from}"`);
  };
}

/** Fills in `$from` and `$item` in a task's `args` or `input`. */
export function resolveAgainst(state: Run, task: Task, basis: Basis, template: Json): Resolved {
  const { step, partOf: whole } = task;
  const lookUp = lookUpIn(state, task, basis);
  const source = whole && sourceOf(whole.step);
  const withParts: typeof lookUp = (from, path) => {
    const value = from === source ? own(step.item?.parts ?? {}, path) : undefined;
    return value === undefined ? lookUp(from, path) : { value };
  };
  return resolveReferences(template, withParts, step.item);
}

/** What a step offers to its role's `input` schema. */
export function inputOf(state: Run, task: Task): Resolved {
  const { step, context } = task;
  if (step.input !== undefined) return resolveAgainst(state, task, context.basis, step.input);
  if (step.item) return { value: step.item.value };
  const isFirstInTeam = task.teamStep && task.parent === task.teamStep && task.needs.length === 0;
  const ofTeam = isFirstInTeam && assignmentOf(state, task)?.input;
  if (ofTeam) return ofTeam;
  return {
    value: Object.fromEntries(state.resultsOf(context.basis).map(({ task, output }) => [task.step.id, output])),
  };
}

export const isLead = (state: Run, task: Task): boolean =>
  state.team.lead !== undefined && task.plan === state.root && !task.step.verifies;

/** The agent whose result is the run's, which takes up what is said once the work is done. */
export function resultAgent({ root, team }: Run): Task | undefined {
  const task = root?.taskOf(resultStep(team));
  return task?.kind.listens && !task.isPassedOver ? task : undefined;
}
