import { own } from "../../../../../schemas/json.ts";
import type { Draft, PlannedStep, Step } from "../../../../../schemas/types.ts";
import { planSteps } from "../../../plan/planned-steps.ts";
import { hasItsNeeds } from "../../../plan/schedule.ts";
import { planReport } from "../../../prompts/plan-report.ts";
import type { Plan } from "../../../state/plan.ts";
import type { Calling } from "../../../state/rule.ts";
import { event, type Move } from "../../../state/rule.ts";
import type { Run } from "../../../state/run.ts";
import type { Task } from "../../../state/task.ts";
import { answer, refuse } from "../../../task/calling.ts";
import { approves, consult, denyCall } from "../../../task/people.ts";
import { compensationProblem } from "../../../team/check-compensation.ts";
import { checkSteps } from "../../../team/check-steps.ts";
import { needsOf, referencesOf } from "../../../team/references.ts";
import { bullets, choices, quote } from "../../../text.ts";
import { servesAsStep } from "../../../toolset/builtins.ts";
import { withJsonTextRead } from "../../../toolset/json-text.ts";
import { findTool } from "../../../toolset/look-up.ts";
import type { Agent } from "../context.ts";
import type { Handler } from "./handler.ts";
import { referredTask } from "./referring.ts";

const MAX_PLAN_ARGUMENT_PROBLEMS = 20;

const delegatesOf = ({ state, task }: Calling): readonly string[] => state.roleOf(task)?.delegates ?? [];

function wavePlanOf(task: Task): Plan | undefined {
  const last = task.plans.findLast((plan) => plan.context.mode === "wave" || plan.state === "paused");
  return last?.isAbandoned ? undefined : last;
}

function overTaskLimit({ state }: Calling, added: number): string | undefined {
  const left = state.tasksLeft;
  return added > left ? `The run may make only ${left} more tasks (limits.tasks), and this needs ${added}.` : undefined;
}

/** Input that is known now is checked now. What comes from other steps is checked when it is there. */
function inputProblem({ state, task, env }: Calling, step: Step): string | undefined {
  const schema = own(state.teamOf(task).roles, step.role ?? "")?.input;
  const isKnown =
    step.input === undefined ? !step.needs?.length && !step.reviews?.length : referencesOf(step).length === 0;
  const problem = schema && isKnown && !step.each ? env.validate(schema, step.input ?? {}) : undefined;
  return problem && `The input of "${step.id}" breaks the schema of the role "${step.role}": ${problem}.`;
}

function planProblems(calling: Calling<Agent>, steps: readonly Step[], started: readonly Step[] = []): string[] {
  const offered = calling.task.kind
    .offers(calling.state, calling.task)
    .filter((tool) => tool.kind !== "builtin" || servesAsStep(tool.name));
  const allowed = {
    kinds: calling.state.kinds,
    roles: delegatesOf(calling),
    teams: [],
    tools: offered.map(({ name }) => name),
    allowsTool: (name: string) => findTool(offered, name) !== undefined,
    team: calling.state.teamOf(calling.task),
  };
  const problems = checkSteps(steps, allowed, started).map(({ message }) => message);
  const misfit = (step: Step): string | undefined =>
    inputProblem(calling, step) ?? compensationProblem(step, (name) => findTool(offered, name), calling.env.validate);
  return problems.length > 0
    ? problems
    : steps.flatMap((step) => misfit(step) ?? []).slice(0, MAX_PLAN_ARGUMENT_PROBLEMS);
}

function describe(state: Run, step: Step): string {
  const { id, input, needs, reviews, each, when, compensate } = step;
  const links = [
    each && `for each of ${JSON.stringify(each)}`,
    when && `when ${JSON.stringify(when)}`,
    input !== undefined && `input ${JSON.stringify(input)}`,
    compensate !== undefined && `taken back by ${compensate}`,
    needs?.length && `after ${needs.join(", ")}`,
    reviews?.length && `reviews ${reviews.join(", ")}`,
  ];
  return `${id}: ${state.kindOf(step).describe(step)}${links.map((link) => (link ? ` (${link})` : "")).join("")}`;
}

/** Lets `steps` run once they are found sound and, where the role wants it, a person has approved them. */
function admit(calling: Calling<Agent>, steps: readonly Step[], plan: Plan | undefined, run: () => Draft[]): Move {
  const { state, task, call } = calling;
  const started = plan?.steps.filter(({ hasBegun }) => hasBegun).map(({ step }) => step);
  const added = steps.reduce(
    (sum, { id, each }) => sum + (plan?.taskOf(id) ? 0 : 1) + (Array.isArray(each) ? each.length : 0),
    0,
  );
  const problems = [...planProblems(calling, steps, started), overTaskLimit(calling, added) ?? []].flat();
  if (problems.length > 0)
    return refuse(calling, `The plan was refused, and nothing has started.\n${bullets(problems)}`);
  if (!state.roleOf(task)?.approvePlans) return run();
  const text = (): string =>
    `"${task.id}" wants to run these steps:\n${bullets(steps.map((step) => describe(state, step)))}`;
  return consult(state, task, { topic: "plan", call: call.id, text }, (reply) =>
    approves(reply) ? run() : denyCall(calling, reply),
  );
}

function start({ state, task, call }: Calling, mode: "full" | "wave" | "single", steps: PlannedStep[]): Draft[] {
  return [event("plan.started", task, { plan: `p${state.seq + 1}`, mode, call: call.id, steps })];
}

export const delegate: Handler<"delegate"> = (calling, { role, task, input: written, needs = [] }) => {
  const roles = delegatesOf(calling);
  if (!roles.includes(role)) return refuse(calling, `You cannot delegate to ${quote(role)}. ${choices(role, roles)}`);
  const schema = own(calling.state.teamOf(calling.task).roles, role)?.input;
  const input = schema && written !== undefined ? withJsonTextRead(written, schema) : written;
  const step = { id: role, role, task, ...(input !== undefined && { input }) };
  const ids = new Set<string>();
  for (const name of needsOf({ ...step, needs })) {
    const found = referredTask(calling, name);
    if ("problem" in found) return refuse(calling, `Nothing was handed out: ${found.problem}.`);
    ids.add(found.id);
  }
  const problem = inputProblem(calling, { ...step, needs }) ?? overTaskLimit(calling, 1);
  const steps = planSteps(calling.state, [step]).map((planned) => ({ ...planned, needs: [...ids] }));
  return problem ? refuse(calling, problem) : start(calling, "single", steps);
};

export const plan: Handler<"plan"> = (calling, { steps, mode = "full" }) => {
  if (mode === "wave" && wavePlanOf(calling.task)?.unfinished.size) {
    return refuse(calling, "You already have a plan in wave mode. Change or stop it with continue_plan.");
  }
  return admit(calling, steps, undefined, () => start(calling, mode, planSteps(calling.state, steps)));
};

export const continuePlan: Handler<"continue_plan"> = (calling, { action, steps }) => {
  const { state, task, call } = calling;
  const paused = wavePlanOf(task);
  if (paused?.state !== "paused" || task.context.plans.includes(paused.id)) {
    return refuse(calling, 'No plan of yours is between waves. Start one with plan and mode "wave".');
  }
  if (action === "stop") return [event("plan.stopped", task, { plan: paused.id, call: call.id })];
  const proceed = (wave: readonly string[]): Draft =>
    event("plan.continued", task, { plan: paused.id, call: call.id, wave: [...wave] });
  const isReady = (step: Task): boolean => step.state === "pending" && hasItsNeeds(step);
  if (!steps) return [proceed(paused.steps.filter(isReady).map(({ id }) => id))];

  return admit(calling, steps, paused, () => {
    const started = paused.steps.filter(({ hasBegun }) => hasBegun);
    const fresh = planSteps(state, steps, paused);
    const ready = fresh.filter(({ needs }) => needs.every((id) => paused.taskOf(id)?.result));
    return [
      event("plan.revised", task, { plan: paused.id, steps: [...started.map(({ step }) => step), ...fresh] }),
      proceed([...started.filter(isReady).map(({ id }) => id), ...ready.map(({ taskId }) => taskId)]),
    ];
  });
};

/** A call that has set a plan going returns when the plan ends or pauses. */
export function awaitPlan(calling: Calling, planId: string): Move {
  const awaited = calling.state.plans.get(planId);
  if (awaited?.state !== "ended" && awaited?.state !== "paused") return "children";
  const { status, output } = planReport(calling.state, awaited);
  return answer(calling, status, output);
}
