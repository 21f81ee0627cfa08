import { ArtelError } from "../../../../schemas/errors.ts";
import { inKeyOrder, own } from "../../../../schemas/json.ts";
import type { CommandOf, Draft, Team } from "../../../../schemas/types.ts";
import { kindOf } from "../../kinds/index.ts";
import { planSteps } from "../../plan/planned-steps.ts";
import { isRepeatable } from "../../state/command-ids.ts";
import { event } from "../../state/rule.ts";
import { rootSteps } from "../../team/root-steps.ts";
import type { RunState } from "../run-state.ts";

const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a, inKeyOrder) === JSON.stringify(b, inKeyOrder);

/** A new team may change anything but what the run's tasks so far depend on. */
function misfit(state: RunState, team: Team): string | undefined {
  if (team.lead !== state.team.lead) return "it has another lead";
  const steps = new Map(rootSteps(team).map((step) => [step.id, step]));
  for (const { step, plan, hasBegun, partOf } of state.tasks.values()) {
    const isRoot = plan === state.root;
    if ((isRoot && !hasBegun) || partOf) continue;
    const successor = isRoot ? steps.get(step.id) : step;
    if (!successor) return `it lacks the step "${step.id}", which has started`;
    if (kindOf(successor, team) !== state.kindOf(step))
      return `it makes "${step.id}", which has started, another kind of step`;
    if (successor.role !== undefined && !own(team.roles, successor.role))
      return `it lacks the role "${successor.role}", which is in use`;
  }
  return undefined;
}

export function changeTeam(state: RunState, team: Team, command: string): Draft[] {
  if (isSame(team, state.team)) return [];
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

/** Brings the run's own plan into line with its team, after the team has changed. */
export function reviseRoot(state: RunState): Draft[] | undefined {
  const { root } = state;
  if (!root) return undefined;
  const steps = planSteps(state, rootSteps(state.team), root);
  return isSame(steps, [...root.context.steps.values()])
    ? undefined
    : [event("plan.revised", undefined, { plan: root.id, steps })];
}

export function resume(state: RunState, { id, team }: CommandOf<"resume">): Draft[] {
  if (state.phase !== "running" && state.phase !== "failed") return [];
  const changes = team ? changeTeam(state, team, id) : [];
  if (state.phase === "failed") return [...changes, event("run.resumed", undefined, { command: id })];
  // Otherwise the run would go on only to fail with the old error, and want a second `resume`.
  const retries =
    state.modes.handOver === "cutOff" && state.steps.some((task) => task.state === "failed" && !task.plan?.isAbandoned);
  if (retries) return [...changes, event("run.nudged", undefined, { command: id, retries })];
  const isRecorded = state.isDormant || (changes.length === 0 && isRepeatable(id));
  return isRecorded ? [...changes, event("run.nudged", undefined, { command: id })] : changes;
}
