import type { WorkspaceMode } from "../../../schemas/team-file.ts";
import type { RunState } from "../state/run-state.ts";
import type { Task } from "../state/task.ts";
import { listedTools } from "../toolset/rights.ts";

/** How a task must claim the workspace before it works, or undefined if it need not. */
export function claimOf(state: RunState, task: Task): WorkspaceMode | undefined {
  if (task.answers) return undefined;
  const role = state.roleOf(task);
  const writes = listedTools(state, task, role).some((tool) => tool.effect !== "none");
  const mode = role?.workspace ?? (writes ? "exclusive" : "shared");
  // A shared claim never waits. It marks where the changes that are to be committed begin.
  return mode !== "shared" || (writes && state.team.commit) ? mode : undefined;
}

export const lacksWorkspace = (state: RunState, task: Task): boolean =>
  !task.context.holding && claimOf(state, task) !== undefined;
