import type { SeenFiles } from "../../schemas/events.ts";
import { type JsonObject, own } from "../../schemas/json.ts";
import type { Role, Team } from "../../schemas/team.ts";
import type { WorkspaceMode } from "../../schemas/team-file.ts";
import type { Tool } from "../../schemas/tool.ts";
import { findTool, listedTools } from "./kinds/agent/rights.ts";
import { commitSubject } from "./projections/commit-subject.ts";
import type { Origin } from "./run/origin.ts";
import type { RunState } from "./run/run-state.ts";
import type { Task } from "./task/task.ts";
import { tasksUnderReview } from "./task/under-review.ts";
import { claimOf } from "./task/workspace.ts";
import { excerpt } from "./text.ts";
import { checkArguments } from "./toolset/arguments.ts";

/** For a tool step of a fixed plan, which has no role to take it from. */
const DEFAULT_TIMEOUT_MS = 15 * 60_000;
const TITLE_CHARS = 300;

/** Who an effect is for, and where it works. */
export interface Place {
  readonly run: string;
  /** Unlike the run's id, it is unique across forks and data folders. */
  readonly nonce: string;
  readonly task: string;
  readonly role: string | undefined;
  readonly team: Team;
  /** The run's workspace: an absolute path. */
  readonly workspace: string;
  /** The isolated tasks whose worktrees it works inside, outermost first. The last may be the task itself. */
  readonly isolation: readonly string[];
  /** Whether the workspace was made for this run. */
  readonly isFresh?: boolean | undefined;
}

export interface Claim extends Place {
  readonly mode: WorkspaceMode;
  readonly attempt: number;
  /** The seq that asked for the landing. */
  readonly seq: number;
  /** One line that says what the task is, for the body of its commit. */
  readonly title: string;
  /** What its result says was done, if it says so. */
  readonly subject?: string | undefined;
}

export interface ToolInvocation extends Place {
  readonly tool: Tool;
  /** Of its `tool.started`. The team's `setup` has none. */
  readonly seq?: number | undefined;
  /** Already checked against the tool's parameters, unless it is a function tool. */
  readonly args: JsonObject;
  readonly idempotencyKey: string;
  readonly timeoutMs: number;
  /** Whether a person has allowed this run's commands to run without a sandbox. */
  readonly mayRunUnconfined: boolean;
  /** Set once a person has approved the change that the tool held back. */
  readonly approvedChange: { readonly token: string | undefined } | undefined;
  readonly playbook: { readonly name: string; readonly step: string } | undefined;
  readonly seen?: SeenFiles | undefined;
  /** The MCP tools that the task has now. */
  readonly mcpTools?: readonly Tool[] | undefined;
}

export interface EquipmentRequest extends Place {
  /** As written in the team file: `server.tool` and `server.*` are to be looked up, and `save_script` brings scripts. */
  readonly tools: readonly string[];
  readonly playbook: Role["playbook"];
  readonly include?: readonly string[] | undefined;
  /** The tasks whose changes it is to be shown. */
  readonly reviewed?: readonly string[] | undefined;
  readonly origins?: readonly Origin[] | undefined;
  readonly timeoutMs: number;
}

function isolationOf(state: RunState, task: Task | undefined): string[] {
  if (!task) return [];
  const outer = isolationOf(state, task.parent);
  return !task.hasEnded && claimOf(state, task) === "isolated" ? [...outer, task.id] : outer;
}

function placeOf(state: RunState, task: Task): Place {
  const { nonce, team, workspace, isFresh } = state.context;
  return {
    run: state.id,
    nonce,
    task: task.id,
    role: task.step.role,
    team,
    workspace,
    isFresh,
    isolation: isolationOf(state, task),
  };
}

const timeoutOf = (state: RunState, task: Task): number =>
  (state.roleOf(task) ?? (task.parent && state.roleOf(task.parent)))?.timeoutMs ?? DEFAULT_TIMEOUT_MS;

export function claimFor(state: RunState, task: Task): Claim {
  const { task: text, tool } = task.step;
  const { delivery, enteredSeq } = task.context;
  return {
    ...placeOf(state, task),
    mode: claimOf(state, task) ?? "shared",
    attempt: task.context.attempts,
    seq: enteredSeq,
    // A tool's output is a log, and no account of its work.
    subject: state.team.commit && delivery && tool === undefined ? commitSubject(delivery.output) : undefined,
    title: excerpt(`${task.id}: ${text ?? tool ?? state.context.request}`, TITLE_CHARS),
  };
}

export function equipmentRequest(state: RunState, task: Task): EquipmentRequest {
  const role = state.roleOf(task);
  const tools = role?.tools ?? [task.step.tool ?? ""];
  const reviewed = tasksUnderReview(state, task).map(({ id }) => id);
  return {
    ...placeOf(state, task),
    // It is prepared before its turn on the workspace, and so before it has a worktree of its own.
    isolation: isolationOf(state, task.parent),
    tools,
    playbook: role?.playbook,
    include: role?.include,
    reviewed,
    origins: state.origins,
    timeoutMs: timeoutOf(state, task),
  };
}

/** The call of the team's `setup`, if it has one. */
export function setupInvocation(state: RunState, task: Task): ToolInvocation | undefined {
  const { team, nonce, unconfined } = state.context;
  const tool = team.setup === undefined ? undefined : own(team.tools, team.setup);
  return (
    tool && {
      ...placeOf(state, task),
      tool,
      args: {},
      idempotencyKey: `${nonce}-setup-${task.context.lease}`,
      timeoutMs: tool.timeoutMs ?? DEFAULT_TIMEOUT_MS,
      mayRunUnconfined: unconfined === true,
      approvedChange: undefined,
      playbook: undefined,
    }
  );
}

/** Undefined if the team has changed since the call started, and no longer gives the task that tool. */
export function toolInvocation(state: RunState, task: Task, callId: string): ToolInvocation | undefined {
  const call = task.context.calls.find(({ id }) => id === callId);
  if (!call?.running) return undefined;
  const { running, held } = call;
  const tool = running.args
    ? own(state.team.tools, running.tool)
    : findTool(listedTools(state, task, state.roleOf(task)), running.tool);
  const checked = tool && (running.args ? { args: running.args } : checkArguments(tool, call.arguments));
  if (!tool || !checked || "problem" in checked) return undefined;
  const { playbook } = task.context;
  const step = playbook?.steps[task.context.stepsShown - 1];
  return {
    ...placeOf(state, task),
    tool,
    seq: running.seq,
    args: checked.args,
    idempotencyKey: running.key,
    timeoutMs: tool.timeoutMs ?? timeoutOf(state, task),
    mayRunUnconfined: state.context.unconfined === true,
    approvedChange: held?.topic === "change" ? { token: held.token } : undefined,
    playbook: playbook && step && { name: playbook.name, step: step.id },
    seen: task.context.seen,
    mcpTools: task.context.equipment?.filter(({ kind }) => kind === "mcp"),
  };
}
