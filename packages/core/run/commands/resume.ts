import { ArtelError } from "../../../../schemas/errors.ts";
import { isSameJson, own } from "../../../../schemas/json.ts";
import type { Step } from "../../../../schemas/step.ts";
import type { CommandOf, Draft, Team } from "../../../../schemas/types.ts";
import { kept } from "../../kept.ts";
import { kindOf } from "../../kinds/index.ts";
import { planSteps } from "../../plan/planned-steps.ts";
import { isRepeatable } from "../../state/command-ids.ts";
import { event } from "../../state/rule.ts";
import type { Task } from "../../state/task.ts";
import { wouldRedo } from "../../task/compensating.ts";
import { rootSteps } from "../../team/root-steps.ts";
import type { RunState } from "../run-state.ts";

/** A step of a team's own plan is written anew from the changed team. Any other stays as it is. */
function misfitOf(state: RunState, task: Task, team: Team, written: ReadonlyMap<string, Step>): string | undefined {
  const { step, plan, hasBegun, partOf } = task;
  const isTeams = plan === state.root || plan?.isOfTeam;
  if ((isTeams && !hasBegun) || partOf) return undefined;
  const successor = isTeams ? written.get(step.id) : step;
  if (!successor) return `it lacks the step "${task.id}", which has started`;
  const kind = kindOf(successor, team);
  if (kind !== state.kindOf(step, state.teamOf(task)))
    return `it makes "${task.id}", which has started, another kind of step`;
  if (kind.team?.(successor) !== kind.team?.(step)) return `it gives "${task.id}", which has started, another team`;
  if (successor.role !== undefined && !own(team.roles, successor.role))
    return `it lacks the role "${successor.role}", which is in use`;
  return undefined;
}

/** A new team may change anything but what the run's tasks so far depend on. */
function misfit(state: RunState, top: Team): string | undefined {
  if (top.lead !== state.team.lead) return "it has another lead";
  const written = new Map<Team, Map<string, Step>>();
  for (const task of state.tasks.values()) {
    const team = state.teamOf(task, top);
    const steps = kept(written, team, () => new Map(rootSteps(team).map((step) => [step.id, step])));
    const problem = misfitOf(state, task, team, steps);
    if (problem) return problem;
  }
  return undefined;
}

export function changeTeam(state: RunState, team: Team, command: string): Draft[] {
  if (isSameJson(team, state.team)) return [];
  const problem = misfit(state, team);
  if (problem) {
    throw new ArtelError(
      "invalid_team",
      `The new team does not fit run ${state.id}: ${problem}.`,
      "Put that back, or start a new run.",
    );
  }
  return [event("run.team_changed", undefined, { team, command })];
}

/** For a message, which is not refused for a team that no longer fits. The command is known by its own event. */
export const withTeam = (state: RunState, team: Team | undefined, drafts: Draft[]): Draft[] =>
  team && !isSameJson(team, state.team) && !misfit(state, team)
    ? [event("run.team_changed", undefined, { team }), ...drafts]
    : drafts;

/** Brings the run's own plan into line with its team, after the team has changed. */
export function reviseRoot(state: RunState): Draft[] | undefined {
  const { root } = state;
  if (!root) return undefined;
  const steps = planSteps(state, rootSteps(state.team), root);
  return isSameJson(steps, [...root.context.steps.values()])
    ? undefined
    : [event("plan.revised", undefined, { plan: root.id, steps })];
}

export function resume(state: RunState, { id, team, evenIfCancelled }: CommandOf<"resume">): Draft[] {
  const reopens = state.phase === "failed" || (state.phase === "cancelled" && evenIfCancelled);
  if (state.hasEnded && !reopens) return [];
  const changes = team ? changeTeam(state, team, id) : [];
  if (state.context.error?.code === "budget_exceeded" && state.hasEnded && changes.length === 0 && wouldRedo(state))
    throw new ArtelError(
      "conflict",
      `Run ${state.id} would make its calls again, only to take them back for want of budget.`,
      "Raise the limit, and resume it with the changed team.",
    );
  if (reopens) return [...changes, event("run.resumed", undefined, { command: id })];
  // Otherwise the run would go on only to fail with the old error, and want a second `resume`.
  const retries =
    !state.isEnding &&
    state.modes.handOver === "cutOff" &&
    state.steps.some((task) => task.state === "failed" && !task.plan?.isAbandoned);
  if (retries) return [...changes, event("run.nudged", undefined, { command: id, retries })];
  const isRecorded = state.isDormant || (changes.length === 0 && isRepeatable(id));
  return isRecorded ? [...changes, event("run.nudged", undefined, { command: id })] : changes;
}
