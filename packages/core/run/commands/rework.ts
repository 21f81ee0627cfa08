import { ArtelError } from "../../../../schemas/errors.ts";
import type { CommandOf, Draft } from "../../../../schemas/types.ts";
import { event } from "../../task/rule.ts";
import { stop } from "../../task/stopping.ts";
import type { Task } from "../../task/task.ts";
import { choices, quote } from "../../text.ts";
import type { RunState } from "../run-state.ts";

const isCurrent = ({ plan, parent }: Task): boolean => !!plan && !plan.isStale && (!parent || isCurrent(parent));

export const canGoBack = (task: Task): boolean =>
  task.context.attempts > 0 &&
  !task.isPassedOver &&
  task.state !== "skipped" &&
  !!task.plan?.includes(task) &&
  isCurrent(task) &&
  (!task.parent || canGoBack(task.parent));

/** A step with `each` would pass feedback on to all its items. */
function goBack(parent: Task, child: string): Draft {
  if (parent.step.each)
    return parent.isLost ? event("task.reopened", parent, {}) : event("task.invalidated", parent, { because: child });
  const feedback = `A person sent back "${child}", which your work built on. Use its new result.`;
  return event("task.sent_back", parent, { feedback, counted: false });
}

/** A child's new result must reach the run's, so each parent that has already ended goes back too, from the top down. */
function reopenAround({ id, plan, parent }: Task): Draft[] {
  if (!plan || !parent) return [];
  return [
    ...reopenAround(parent),
    ...(parent.hasEnded ? [goBack(parent, id)] : []),
    ...(plan.state === "ended" ? [event("plan.reopened", parent, { plan: plan.id })] : []),
  ];
}

export function refuseWhileCancelling({ id, phase }: RunState): void {
  if (phase === "cancelling")
    throw new ArtelError("conflict", `Run ${id} is being cancelled.`, "Try again once it has ended.");
}

export function rework(state: RunState, { id, step, feedback }: Omit<CommandOf<"rework">, "type">): Draft[] {
  refuseWhileCancelling(state);
  const candidates = [...state.tasks.values()].filter(canGoBack);
  const task = candidates.find((each) => each.id === step) ?? candidates.findLast((each) => each.step.id === step);
  if (!task) {
    const problem = `Run ${state.id} has no step ${quote(step)} that has started and can be sent back.`;
    const ids = candidates.map((each) => each.id);
    throw new ArtelError("not_found", problem, choices(step, ids));
  }
  return [
    ...(state.hasEnded ? [event("run.resumed", undefined, {})] : []),
    ...reopenAround(task),
    ...stop(task, event("task.sent_back", task, { feedback, counted: false, command: id })),
  ];
}
