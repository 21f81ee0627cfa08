import { own } from "../../../schemas/json.ts";
import type { Team, Tool, WorkspaceMode } from "../../../schemas/types.ts";
import { remembering } from "../remember.ts";
import { teamsAtWork } from "../team/child-teams.ts";
import type { Run } from "./run.ts";
import type { Task } from "./task.ts";
import type { Place } from "./work.ts";
/** For a task that has no role to take it from. */
export const DEFAULT_TIMEOUT_MS = 15 * 60_000;

/** A function, or an MCP server on another machine. */
export const worksWithoutFolder = (tool: Tool, { mcp }: Team): boolean =>
  tool.kind === "function" || (tool.kind === "mcp" && own(mcp, tool.server)?.url !== undefined);

const settingUp = remembering<Team, readonly Team[]>();

/** They share their folders, so all of them set each new one up before any works there. The run's own team is first. */
export const teamsThatSetUp = ({ team }: Run): readonly Team[] =>
  settingUp(team, [], () => teamsAtWork(team).filter(({ setup }) => setup !== undefined));

/** How a task must claim the workspace before it works, or undefined if it need not. */
export function claimOf(state: Run, task: Task): WorkspaceMode | undefined {
  if (!task.kind.takesWorkspace) return undefined;
  const role = state.roleOf(task);
  const tools = task.kind.tools(state, task);
  const writes = tools.some((tool) => tool.effect !== "none");
  // What is not given the folder needs no turn on it, unless what it does there is to be committed.
  const needsTurn = tools.some(
    (tool) => tool.effect !== "none" && (!worksWithoutFolder(tool, state.teamOf(task)) || state.teamOf(task).commit),
  );
  const mode = role?.workspace ?? (needsTurn ? "exclusive" : "shared");
  const needsSetup = state.context.isFresh && teamsThatSetUp(state).length > 0 && tools.length > 0;
  // A shared claim never waits for a turn. It leads to the task's commit, or to the setup of a new workspace.
  return mode !== "shared" || (writes && state.teamOf(task).commit) || needsSetup ? mode : undefined;
}

export function isolationOf(state: Run, task: Task | undefined): string[] {
  if (!task) return [];
  const outer = isolationOf(state, task.parent);
  return !task.hasEnded && claimOf(state, task) === "isolated" ? [...outer, task.id] : outer;
}

export function placeOf(state: Run, task: Task): Place {
  const { nonce, workspace, isFresh, serversAllowed } = state.context;
  return {
    run: state.id,
    nonce,
    task: task.id,
    role: task.role,
    team: state.teamOf(task),
    workspace,
    isFresh,
    serversAllowed,
    isolation: isolationOf(state, task),
  };
}

export const timeoutOf = (state: Run, task: Task): number =>
  (state.roleOf(task) ?? (task.parent && state.roleOf(task.parent)))?.timeoutMs ?? DEFAULT_TIMEOUT_MS;
