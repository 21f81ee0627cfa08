import type { StepKind } from "../../state/kind.ts";
import type { Plan } from "../../state/plan.ts";
import { event, type Move, type RuleEnv } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import type { Task } from "../../state/task.ts";
import { mayWait, outTo, STAY } from "../../state/task-chart.ts";
import { workThroughPlan } from "../../task/kept-plan.ts";
import { stepChart } from "../../task/lifecycle.ts";
import { fail } from "../../task/stopping.ts";
import { shortList } from "../../text.ts";
import { USUAL } from "../usual.ts";
import { headStart, nextDelivery, whoEndsHeadStart } from "./head-start.ts";
import { itemOf, itemSteps } from "./items.ts";

function list(state: Run, task: Task, plan: Plan | undefined, env: RuleEnv): Move {
  const steps = itemSteps(state, task, env);
  if ("problem" in steps)
    return fail(task, "invalid_input", `The list of "${task.step.id}" cannot be used: ${steps.problem}.`);
  if (plan) return [event("plan.revised", task, { plan: plan.id, steps })];
  return [event("plan.started", task, { plan: `p${state.seq + 1}`, mode: "each", steps })];
}

function gather(task: Task, { steps }: Plan): Move {
  const lost = steps.filter(({ result }) => !result);
  const [first] = lost;
  if (!first) return [event("task.completed", task, { output: steps.map(({ result }) => result?.output ?? null) })];
  const { code = "gave_up", message = "It was stopped." } = first.context.error ?? {};
  return fail(
    task,
    code,
    `${lost.length} of its ${steps.length} items failed: ${shortList(lost.map(({ id }) => id))}. "${first.id}": ${message}`,
  );
}

const work = (state: Run, task: Task, env: RuleEnv): Move =>
  workThroughPlan(task, { write: (plan) => list(state, task, plan, env), gather: (plan) => gather(task, plan) });

const chart = stepChart(
  "each",
  {
    ready: mayWait({
      description: "It makes its list, waits for the items, and gathers their results.",
      meta: { rule: work },
      on: { "plan.started": STAY, "task.completed": outTo("completed") },
    }),
  },
  undefined,
  { rule: headStart, on: { "plan.started": STAY } },
);

/** A step with `each`. Its items are tasks of the kind `inner`, and it does nothing itself. */
export const eachOf = (inner: StepKind): StepKind => ({
  ...inner,
  ...USUAL,
  chart,
  icon: inner.icon,
  gist: inner.gist,
  canBeTold: inner.canBeTold,
  isDoneByPerson: inner.isDoneByPerson,
  keepsPlan: true,
  hasParts: true,
  passesFeedbackTo: () => true,
  stepOfPart: itemOf,
  canStartAhead: (state, task) => nextDelivery(state, task) !== undefined,
  whoEndsHeadStart,
  role: () => undefined,
  tool: () => undefined,
  compensation: () => undefined,
  keepsRunning: () => [],
  takesSlot: false,
  takesWorkspace: false,
  told: () => undefined,
  isOutdated: () => false,
});
