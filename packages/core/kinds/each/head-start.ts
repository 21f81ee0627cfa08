import type { Draft } from "../../../../schemas/types.ts";
import { whyPassedOver, whyUndecidable } from "../../plan/condition.ts";
import { basisOf, mayBegin } from "../../plan/schedule.ts";
import { event, type RuleEnv } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import type { Task } from "../../state/task.ts";
import { isEager } from "../../team/eager.ts";
import { sourceOf } from "../../team/references.ts";
import { freeName } from "../../team/root-steps.ts";
import { itemStep, nextKey } from "./items.ts";

// An eager step's items begin while the step itself still waits for its list. Once it starts, it lists them as any
// step does, and those that are unchanged keep their tasks. Whatever goes wrong before then only ends the head start.

const sourceTaskOf = ({ plan, step }: Task): Task | undefined => plan?.taskOf(sourceOf(step) ?? "");

/** The results that its items have given so far will be in the list as they are, unless another of them fails. */
function isSteady(source: Task): boolean {
  const [plan] = source.everyPlan;
  return !!plan && !plan.hasTakenBack && !plan.isAbandoned && (plan.isEarly || source.isActive);
}

function isDue(state: Run, task: Task, source: Task): boolean {
  if (task.needs.some((need) => need !== source && !need.result) || !mayBegin(state, task)) return false;
  const basis = basisOf(task);
  return state.tasksLeft > 0 && !whyUndecidable(state, task, basis) && !whyPassedOver(state, task, basis);
}

/** The item of the list before it whose result it can take up now. */
export function nextDelivery(state: Run, task: Task): Task | undefined {
  const source = sourceTaskOf(task);
  const [plan] = task.everyPlan;
  const isInTime = task.context.startedSeq === 0 && (!plan || plan.isEarly);
  if (!source || !isInTime || !isSteady(source)) return undefined;
  const next = source.everyPlan[0]?.deliveries[plan?.tasks.size ?? 0];
  if (!next?.result || !isEager(state.teamOf(task), task.step, source.step)) return undefined;
  return isDue(state, task, source) ? next : undefined;
}

/** Adds the item for the next result that has come. */
export function headStart(state: Run, task: Task, { digest }: RuleEnv): Draft[] | undefined {
  const { id: from = "", partOf: source, result } = nextDelivery(state, task) ?? {};
  if (!source || !result) return undefined;
  const [plan] = task.everyPlan;
  const id = freeName(task.id + from.slice(source.id.length), (name) => state.tasks.has(name), 2);
  const item = { key: nextKey(plan?.repeats, digest, result.output), value: result.output, from: result.version };
  const steps = [itemStep(task, id, item)];
  if (plan) return [event("plan.revised", task, { plan: plan.id, steps, early: true })];
  return [event("plan.started", task, { plan: `p${state.seq + 1}`, mode: "each", steps, early: true })];
}

/** The task that has made its head start void, if one has. */
export function whoEndsHeadStart(state: Run, task: Task): Task | undefined {
  const [plan] = task.everyPlan;
  if (!plan?.isEarly) return undefined;
  const source = sourceTaskOf(task);
  if (!source || state.context.teamChangedSeq > (plan.context.earlySeq ?? 0)) return task;
  const isWhole = source.result !== undefined && !source.everyPlan[0]?.hasTakenBack;
  if (!isWhole && !isSteady(source)) return source;
  // Its condition was decided on these.
  return task.needs.find((need) => need !== source && !need.result);
}
