import type { PlannedStep, Step, Team } from "../../../schemas/types.ts";
import type { RunState } from "../run/run-state.ts";
import type { Plan } from "./plan.ts";
import { needsOf, sourceOf } from "./references.ts";

type RootStep = Step & Pick<PlannedStep, "verifies">;

export function freeName(wanted: string, isTaken: (name: string) => boolean, firstSuffix: number): string {
  let name = wanted;
  for (let suffix = firstSuffix; isTaken(name); suffix++) name = `${wanted}-${suffix}`;
  return name;
}

/** Gives each step a task id: its own id where that is free in the run. A step of `plan` keeps the task that it has. */
export function planSteps(state: RunState, steps: readonly RootStep[], plan?: Plan): PlannedStep[] {
  const given = new Set<string>();
  const isTaken = (name: string): boolean => state.tasks.has(name) || given.has(name);
  return steps.map((step) => {
    const taskId = plan?.taskOf(step.id)?.id ?? freeName(step.id, isTaken, state.taskCount + given.size + 1);
    given.add(taskId);
    return { ...step, taskId, needs: needsOf(step) };
  });
}

/** The id of the step whose output is the run's. */
export const resultStep = ({ lead, plan, result }: Team): string => lead ?? result ?? plan?.at(-1)?.id ?? "";

/** The run's own plan. A lead is a plan of one step, and the verifier is a last step that reviews the result. */
export function rootSteps(team: Team): RootStep[] {
  const steps = team.plan ?? [{ id: resultStep(team), role: team.lead }];
  if (team.verify === undefined) return steps;
  const needs = steps.map((step) => step.id);
  const id = freeName("verify", (name) => needs.includes(name), 2);
  return [...steps, { id, role: team.verify, needs, reviews: [resultStep(team)], verifies: true }];
}

/** An item's whole step. It rests on the list's other needs, and on the list itself only if it reviews that. */
export function itemOf(owner: PlannedStep, { id, taskId, item }: PlannedStep): PlannedStep {
  const { each: _, when: __, needs, ...shared } = owner;
  const source = sourceOf(owner);
  return {
    ...shared,
    id,
    taskId,
    item,
    needs: needs.filter((need) => need !== source || owner.reviews?.includes(need)),
  };
}
