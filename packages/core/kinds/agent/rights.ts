import type { PlaybookStep, Role, Team, Tool } from "../../../../schemas/types.ts";
import { isCutCheck } from "../../prompts/results.ts";
import { remembering } from "../../remember.ts";
import { furtherUpstream, type Result } from "../../state/result.ts";
import type { Run } from "../../state/run.ts";
import type { Task } from "../../state/task.ts";
import { FIRST_WORDING } from "../../state/wording.ts";
import { type BuiltinName, builtinTool, endsTask, handsOutWork, touchesWorkspace } from "../../toolset/builtins.ts";
import { findTool, lookUpTool, names } from "../../toolset/look-up.ts";
import type { Agent } from "./context.ts";

function lookUpTools(role: Role, team: Team, equipment: readonly Tool[] | undefined): Tool[] {
  const listed = [...new Set(role.tools.flatMap((name) => lookUpTool(name, team, equipment)))];
  if (!role.tools.includes("save_script")) return listed;
  // The team may since have given a script's name to a tool of its own.
  const scripts = (equipment ?? []).filter((tool) => tool.kind === "script" && !findTool(listed, tool.name));
  return [...listed, ...scripts];
}

const lookedUp = remembering<object, readonly Tool[]>();

/** The tools that the team file gives a task, whatever its playbook says. */
export function listedTools(state: Run, task: Agent): readonly Tool[] {
  const role = state.roleOf(task);
  const { equipment } = task.context;
  return role
    ? lookedUp(equipment ?? role, [role, state.teamOf(task)], () => lookUpTools(role, state.teamOf(task), equipment))
    : [];
}

/** The playbook step that the agent has been shown and has not closed. */
export function currentStep({ context }: Agent): PlaybookStep | undefined {
  return context.stepsShown > context.stepsDone ? context.playbook?.steps[context.stepsDone] : undefined;
}

export const stepsLeft = ({ context }: Agent): number => (context.playbook?.steps.length ?? 0) - context.stepsDone;

export const owesApproach = (task: Agent, role: Role): boolean =>
  role.approvePlans && task.context.playbook !== undefined && task.context.approach !== "approved";

const isGated = (tool: Tool): boolean =>
  tool.kind === "builtin" ? touchesWorkspace(tool.name) : tool.kind !== "script";

const namedOrFree = (tools: readonly Tool[], named: readonly string[]): Tool[] =>
  tools.filter((tool) => !isGated(tool) || named.some((name) => names(name, tool)));

function allowedByPlaybook(task: Agent, tools: readonly Tool[]): readonly Tool[] {
  const { playbook, feedback } = task.context;
  if (!playbook) return tools;
  // Rework may concern any step, so an agent that is sent back after the last one has the tools of all.
  const afterwards = feedback === undefined ? playbook.steps.slice(-1) : playbook.steps;
  const allowed = stepsLeft(task) > 0 ? (currentStep(task)?.tools ?? []) : afterwards.flatMap((step) => step.tools);
  return namedOrFree(tools, allowed);
}

export const endingTool = ({ step }: Agent): BuiltinName =>
  step.verifies ? "verify" : step.reviews?.length ? "review" : "finish";

function givenTools(state: Run, task: Agent, role: Role): BuiltinName[] {
  const given: BuiltinName[] = [endingTool(task), "give_up"];
  if (role.delegates.length > 0 && task.depth < state.teamOf(task).limits.depth)
    given.push("delegate", "plan", "continue_plan");
  if (task.context.playbook) given.push("step_done");
  return given;
}

/** The verdicts that have sent a task back. They are no longer current, but it may read them. */
export const verdictsAgainst = ({ id, dependents }: Task): Result[] =>
  [...dependents].flatMap(({ lastResult }) => (lastResult?.rework?.tasks.includes(id) ? lastResult : []));

const childrenOf = (task: Agent): Result[] =>
  task.plans.flatMap((plan) => [...plan.tasks.values()].flatMap(({ result }) => result ?? []));

/** An agent that is pointed to a result it was not shown whole can always open that one. */
function isPointedToResults(state: Run, task: Agent): boolean {
  const { wasCut, compaction } = task.context;
  const owner = task.actsFor;
  if (wasCut || compaction?.resultChars !== undefined || (compaction && owner.everyPlan.length > 0)) return true;
  const needed = state.resultsOf(owner.context.basis);
  if (needed.length + owner.dependents.size + owner.everyPlan.length === 0) return false;
  if (task.step.verifies ? needed.length > 1 : !furtherUpstream(needed).next().done) return true;
  return [...needed, ...verdictsAgainst(owner), ...childrenOf(owner)].some(isCutCheck);
}

/** It has the reader from its first turn, since a tool that came later would void its cache. */
function mayMeetResults(state: Run, { actsFor }: Agent, { tools, delegates }: Role): boolean {
  if (state.context.wording === FIRST_WORDING) return false;
  const isChecked = [...actsFor.dependents].some(({ tool, step }) => tool !== undefined && step.reviews?.length);
  return tools.length + delegates.length > 0 || isChecked;
}

function withReader(state: Run, task: Agent, tools: readonly Tool[]): readonly Tool[] {
  const role = state.roleOf(task);
  if (!role || role.tools.includes("read_result")) return tools;
  const needsReader = mayMeetResults(state, task, role) || isPointedToResults(state, task);
  return needsReader ? [...tools, builtinTool("read_result")] : tools;
}

/** The listed tools that its playbook allows just now, and `read_result` where it needs that. */
export const workingTools = (state: Run, task: Agent): readonly Tool[] =>
  withReader(state, task, allowedByPlaybook(task, listedTools(state, task)));

/** The listed tools that any step of its playbook allows. */
export function everAllowed(state: Run, task: Agent): readonly Tool[] {
  const listed = listedTools(state, task);
  const ofAnyStep = task.context.playbook?.steps.flatMap((step) => step.tools);
  return ofAnyStep ? namedOrFree(listed, ofAnyStep) : listed;
}

/** What its model is shown. Tools come first in a request, so one that is withheld stays listed, and is refused. */
export function shownTools(state: Run, task: Agent, role: Role): readonly Tool[] {
  if (state.context.wording === FIRST_WORDING) return task.kind.offers(state, task);
  return [
    ...withReader(state, task, everAllowed(state, task)),
    ...givenTools(state, task.actsFor, role).map(builtinTool),
  ];
}

export function offers(state: Run, task: Agent): Tool[] {
  const role = state.roleOf(task);
  if (!role || owesApproach(task, role)) return [builtinTool("give_up")];
  return [...workingTools(state, task), ...givenTools(state, task, role).map(builtinTool)];
}

export function whyWithheld(state: Run, task: Agent, name: string): string | undefined {
  const role = state.roleOf(task);
  if (!role) return undefined;
  if (owesApproach(task, role))
    return "No work starts before a person approves your approach. Reply in text with how you will go about the steps.";
  if (endsTask(name)) return `Your task ends with ${endingTool(task)}.`;
  if (handsOutWork(name) && role.delegates.length > 0)
    return `Work cannot be handed further down (limits.depth is ${state.teamOf(task).limits.depth}). Do it yourself.`;
  if (!findTool(listedTools(state, task), name)) return undefined;
  const step = currentStep(task);
  return step ? `The playbook step "${step.id}" does not name it.` : "No playbook step that names it is open.";
}
