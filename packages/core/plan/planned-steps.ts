import type { PlannedStep } from "../../../schemas/types.ts";
import type { Plan } from "../state/plan.ts";
import type { Run } from "../state/run.ts";
import { needsOf } from "../team/references.ts";
import type { RootStep } from "../team/root-steps.ts";
import { freeName } from "../team/root-steps.ts";

/** Gives each step a task id: its own id where that is free in the run. A step of `plan` keeps the task that it has. */
export function planSteps(state: Run, steps: readonly RootStep[], plan?: Plan, prefix = ""): PlannedStep[] {
  const given = new Set<string>();
  const isTaken = (name: string): boolean => state.tasks.has(name) || given.has(name);
  return steps.map((step) => {
    const taskId = plan?.taskOf(step.id)?.id ?? freeName(prefix + step.id, isTaken, state.taskCount + given.size + 1);
    given.add(taskId);
    return { ...step, taskId, needs: needsOf(step) };
  });
}

export function whyNoRoomFor({ tasksLeft: left }: Run, added: number): string | undefined {
  if (added <= left) return undefined;
  return `it needs ${added} more tasks, and the run may make only ${left}. Raise limits.tasks, then resume the run with the changed team`;
}
