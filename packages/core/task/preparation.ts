import { listedTools, splitMcpName } from "../kinds/agent/rights.ts";
import type { RunState } from "../run/run-state.ts";
import type { Task } from "./task.ts";
import { tasksUnderReview } from "./under-review.ts";

/** Whether tools, a playbook, files or a diff must be fetched from outside. Each attempt fetches them anew. */
export function needsEquipment(state: RunState, task: Task): boolean {
  const { equippedSeq, startedSeq } = task.context;
  if (task.answers || equippedSeq > Math.max(startedSeq, state.context.teamChangedSeq)) return false;
  if (task.step.tool !== undefined) return !task.context.equipment && listedTools(state, task, undefined).length === 0;
  const { playbook, include = [], tools = [] } = state.roleOf(task) ?? {};
  return (
    playbook !== undefined ||
    include.length > 0 ||
    tools.some((name) => name === "save_script" || splitMcpName(name)) ||
    tasksUnderReview(state, task).length > 0
  );
}
