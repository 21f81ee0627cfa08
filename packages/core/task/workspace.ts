import type { WorkspaceMode } from "../../../schemas/team-file.ts";
import { listedTools } from "../kinds/agent/rights.ts";
import type { RunState } from "../run/run-state.ts";
import type { Task } from "./task.ts";

/** How a task must claim the workspace before it works, or undefined if it need not. */
export function claimOf(state: RunState, task: Task): WorkspaceMode | undefined {
  if (task.answers) return undefined;
  const role = state.roleOf(task);
  const tools = listedTools(state, task, role);
  const writes = tools.some((tool) => tool.effect !== "none");
  const mode = role?.workspace ?? (writes ? "exclusive" : "shared");
  const needsSetup = state.context.isFresh && state.team.setup !== undefined && tools.length > 0;
  // A shared claim never waits for a turn. It leads to the task's commit, or to the setup of a new workspace.
  return mode !== "shared" || (writes && state.team.commit) || needsSetup ? mode : undefined;
}

export const lacksWorkspace = (state: RunState, task: Task): boolean =>
  !task.context.holding && claimOf(state, task) !== undefined;
