import { own } from "../../../../schemas/json.ts";
import type { PlaybookStep } from "../../../../schemas/playbook.ts";
import type { Role, Team } from "../../../../schemas/team.ts";
import type { Tool } from "../../../../schemas/tool.ts";
import { isCutCheck } from "../../prompts/results.ts";
import type { RunState } from "../../run/run-state.ts";
import { furtherUpstream, type Result } from "../../task/result.ts";
import type { Task } from "../../task/task.ts";
import {
  type BuiltinName,
  builtinTool,
  endsTask,
  handsOutWork,
  isBuiltin,
  servesSideTurns,
  touchesWorkspace,
} from "../../toolset/builtins.ts";

/** `github.get_issue` and `github.*` name tools of an MCP server. */
export function splitMcpName(name: string): { server: string; tool: string } | undefined {
  const dot = name.indexOf(".");
  return dot < 0 ? undefined : { server: name.slice(0, dot), tool: name.slice(dot + 1) };
}

/** Whether a name, as people write it in a team file or a playbook, means this tool. */
export const names = (written: string, tool: Tool): boolean =>
  written === tool.name ||
  (tool.kind === "mcp" && (written === `${tool.server}.${tool.remoteName}` || written === `${tool.server}.*`));

export const findTool = (tools: readonly Tool[], name: string): Tool | undefined =>
  tools.find((tool) => tool.name === name) ??
  (name.endsWith(".*") ? undefined : tools.find((tool) => names(name, tool)));

function lookUp(name: string, team: Team, equipment: readonly Tool[] = []): Tool[] {
  const known = isBuiltin(name) ? builtinTool(name) : own(team.tools, name);
  return known ? [known] : equipment.filter((tool) => names(name, tool));
}

/** The tools that the team file gives a task, whatever its playbook says. */
export function listedTools({ team }: RunState, task: Task, role: Role | undefined): Tool[] {
  const { equipment } = task.context;
  if (!role) return lookUp(task.step.tool ?? "", team, equipment ?? task.parent?.context.equipment);
  const listed = [...new Set(role.tools.flatMap((name) => lookUp(name, team, equipment)))];
  if (!role.tools.includes("save_script")) return listed;
  // The team may since have given a script's name to a tool of its own.
  const scripts = (equipment ?? []).filter((tool) => tool.kind === "script" && !findTool(listed, tool.name));
  return [...listed, ...scripts];
}

/** The playbook step that the agent has been shown and has not closed. */
export function currentStep({ context }: Task): PlaybookStep | undefined {
  return context.stepsShown > context.stepsDone ? context.playbook?.steps[context.stepsDone] : undefined;
}

export const stepsLeft = ({ context }: Task): number => (context.playbook?.steps.length ?? 0) - context.stepsDone;

export const owesApproach = (task: Task, role: Role): boolean =>
  role.approvePlans && task.context.playbook !== undefined && task.context.approach !== "approved" && !task.answers;

function allowedByPlaybook(task: Task, tools: Tool[]): Tool[] {
  const { playbook, feedback } = task.context;
  if (!playbook) return tools;
  // Rework may concern any step, so an agent that is sent back after the last one has the tools of all.
  const afterwards = feedback === undefined ? playbook.steps.slice(-1) : playbook.steps;
  const allowed = stepsLeft(task) > 0 ? (currentStep(task)?.tools ?? []) : afterwards.flatMap((step) => step.tools);
  const isGated = (tool: Tool): boolean =>
    tool.kind === "builtin" ? touchesWorkspace(tool.name) : tool.kind !== "script";
  return tools.filter((tool) => !isGated(tool) || allowed.some((name) => names(name, tool)));
}

export const endingTool = ({ step }: Task): BuiltinName =>
  step.verifies ? "verify" : step.reviews?.length ? "review" : "finish";

function givenTools(state: RunState, task: Task, role: Role): BuiltinName[] {
  const given: BuiltinName[] = [endingTool(task), "give_up"];
  if (role.delegates.length > 0 && task.depth < state.team.limits.depth)
    given.push("delegate", "plan", "continue_plan");
  if (task.context.playbook) given.push("step_done");
  return given;
}

/** The verdicts that have sent a task back. They are no longer current, but it may read them. */
export const verdictsAgainst = ({ id, dependents }: Task): Result[] =>
  [...dependents].flatMap(({ lastResult }) => (lastResult?.rework?.tasks.includes(id) ? lastResult : []));

const childrenOf = (task: Task): Result[] =>
  task.plans.flatMap((plan) => [...plan.tasks.values()].flatMap(({ result }) => result ?? []));

/** An agent that is pointed to a result it was not shown whole can always open that one. */
function isPointedToResults(state: RunState, task: Task): boolean {
  const { wasCut, compaction } = task.context;
  const owner = task.answers?.addressee ?? task;
  if (wasCut || compaction?.resultChars !== undefined || (compaction && owner.everyPlan.length > 0)) return true;
  const needed = state.resultsOf(owner.context.basis);
  if (task.step.verifies ? needed.length > 1 : !furtherUpstream(needed).next().done) return true;
  return [...needed, ...verdictsAgainst(owner), ...childrenOf(owner)].some(isCutCheck);
}

/** All that a task may call at this moment. The offer to the model and the check of each call both come from here. */
export function toolsOf(state: RunState, task: Task): Tool[] {
  const role = state.roleOf(task);
  if (!role) return listedTools(state, task, role);
  if (owesApproach(task, role)) return [builtinTool("give_up")];
  const tools = allowedByPlaybook(task, listedTools(state, task, role));
  if (!role.tools.includes("read_result") && isPointedToResults(state, task)) tools.push(builtinTool("read_result"));
  if (!task.answers) return [...tools, ...givenTools(state, task, role).map(builtinTool)];
  const onlyReads = (tool: Tool): boolean =>
    tool.kind === "builtin" ? servesSideTurns(tool.name) : tool.effect === "none" && !tool.approval;
  return [...tools.filter(onlyReads), builtinTool("give_up")];
}

/** Why `toolsOf` leaves out a tool that the agent may have had reason to expect, and what to do instead. */
export function whyWithheld(state: RunState, task: Task, name: string): string | undefined {
  const role = state.roleOf(task);
  if (!role) return undefined;
  if (task.answers) return "While you answer a question you can only read. Reply with the answer as text.";
  if (owesApproach(task, role))
    return "No work starts before a person approves your approach. Reply in text with how you will go about the steps.";
  if (endsTask(name)) return `Your task ends with ${endingTool(task)}.`;
  if (handsOutWork(name) && role.delegates.length > 0)
    return `Work cannot be handed further down (limits.depth is ${state.team.limits.depth}). Do it yourself.`;
  if (!findTool(listedTools(state, task, role), name)) return undefined;
  const step = currentStep(task);
  return step ? `The playbook step "${step.id}" does not name it.` : "No playbook step that names it is open.";
}
