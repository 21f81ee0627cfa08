import { firstFailure } from "../../plan/failure.ts";
import { planSteps, whyNoRoomFor } from "../../plan/planned-steps.ts";
import type { StepKind } from "../../state/kind.ts";
import type { Plan } from "../../state/plan.ts";
import { event, type Move } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import type { Task } from "../../state/task.ts";
import { mayWait, outTo, STAY } from "../../state/task-chart.ts";
import { workThroughPlan } from "../../task/kept-plan.ts";
import { stepChart } from "../../task/lifecycle.ts";
import { fail } from "../../task/stopping.ts";
import { callsGuardedTool } from "../../team/guarded.ts";
import { resultStep, rootSteps } from "../../team/root-steps.ts";
import { choices, quote } from "../../text.ts";
import { USUAL } from "../usual.ts";
import { assignment, outdates, TEAM_MEMORY } from "./assignment.ts";

// A child team's steps are tasks of the run that it works for. So one log, ledger and budget serve both.

function writeSteps(state: Run, task: Task, plan: Plan | undefined): Move {
  const { input } = assignment(state, task);
  if (input && "problem" in input)
    return fail(task, "invalid_input", `The input of "${task.step.id}" cannot be made: ${input.problem}.`);
  const steps = planSteps(state, rootSteps(state.teamUnder(task)), plan, `${task.id}.`);
  const added = steps.filter(({ id }) => !plan?.taskOf(id)).length;
  const problem = whyNoRoomFor(state, added);
  if (problem) return fail(task, "invalid_input", `The team of "${task.step.id}" cannot begin: ${problem}.`);
  if (plan) return [event("plan.revised", task, { plan: plan.id, steps })];
  return [event("plan.started", task, { plan: `p${state.seq + 1}`, mode: "team", steps })];
}

const resultTask = (state: Run, task: Task): Task | undefined =>
  task.everyPlan[0]?.taskOf(resultStep(state.teamUnder(task)));

function gather(state: Run, task: Task, plan: Plan): Move {
  const error = firstFailure(plan.steps);
  if (error) return fail(task, error.code, error.message);
  return [event("task.completed", task, { output: resultTask(state, task)?.result?.output ?? null })];
}

const work = (state: Run, task: Task): Move =>
  workThroughPlan(task, {
    isOutdated: ({ context }) => context.listedSeq < state.context.teamChangedSeq,
    write: (plan) => writeSteps(state, task, plan),
    gather: (plan) => gather(state, task, plan),
  });

/** The agents nearest behind the team's result, or else the step that gives it. */
function answerersOf(result: Task): Task[] {
  const canAct = ({ kind, step, isPassedOver }: Task): boolean =>
    (kind.canBeTold || !!kind.team?.(step)) && !step.reviews?.length && !isPassedOver;
  const reached = new Set([result]);
  for (const each of reached) if (!canAct(each)) for (const need of each.needs) reached.add(need);
  const agents = [...reached].filter(canAct);
  return agents.length > 0 ? agents : [result];
}

function passesFeedbackTo(state: Run, task: Task, member: Task): boolean {
  // A failure of this attempt is the team's answer to that feedback.
  if (member.state === "failed") return member.context.enteredSeq < task.context.startedSeq;
  const result = resultTask(state, task);
  return result !== undefined && answerersOf(result).includes(member);
}

/** A step that another team does. */
export const teamStep: StepKind = {
  ...USUAL,
  key: "team",
  ownKeys: ["task", "input"],
  givesNoVerdict: true,
  chart: stepChart(
    "team",
    {
      ready: mayWait({
        description: "It sets its team's plan going, waits for that, and takes its result.",
        meta: { rule: work },
        on: { "plan.started": STAY, "task.completed": outTo("completed") },
      }),
    },
    TEAM_MEMORY,
  ),
  icon: "team",
  // Its team's steps take the slots, so one that waits for days keeps nobody from working.
  takesSlot: false,
  takesWorkspace: false,
  keepsPlan: true,
  team: ({ team }) => team,
  assignment,
  outdates,
  passesFeedbackTo,
  hasEffect: (step, team) => callsGuardedTool(team, step),
  doer: ({ team = "" }) => team,
  gist: ({ task }) => task,
  describe: ({ team, task = "" }) => `team ${team}: ${task}`,
  check({ id, team = "" }, { teams }) {
    if (teams.includes(team)) return undefined;
    const remedy = teams.length > 0 ? choices(team, teams) : "Only the plan in a team's own file can call on another.";
    return { path: ["team"], message: `Step "${id}" cannot use the team ${quote(team)}. ${remedy}` };
  },
};
