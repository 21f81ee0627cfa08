import { ArtelError } from "../../../../schemas/errors.ts";
import type { CommandOf, Draft } from "../../../../schemas/types.ts";
import { event } from "../../state/rule.ts";
import type { Task } from "../../state/task.ts";
import { reopenAround } from "../../task/reopening.ts";
import { stop } from "../../task/stopping.ts";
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

export function refuseWhileEnding({ id, phase, isEnding }: RunState): void {
  const doing = phase === "failing" ? "has failed, and is taking its calls back" : "is being cancelled";
  if (isEnding) throw new ArtelError("conflict", `Run ${id} ${doing}.`, "Try again once it has ended.");
}

export function rework(state: RunState, { id, step, feedback }: Omit<CommandOf<"rework">, "type">): Draft[] {
  refuseWhileEnding(state);
  const candidates = [...state.tasks.values()].filter(canGoBack);
  const task = candidates.find((each) => each.id === step) ?? candidates.findLast((each) => each.step.id === step);
  if (!task) {
    const problem = `Run ${state.id} has no step ${quote(step)} that has started and can be sent back.`;
    const ids = candidates.map((each) => each.id);
    throw new ArtelError("not_found", problem, choices(step, ids));
  }
  return [
    ...(state.hasEnded ? [event("run.resumed", undefined, {})] : []),
    ...reopenAround(task, `A person sent back "${task.id}"`),
    ...stop(task, event("task.sent_back", task, { feedback, counted: false, command: id })),
  ];
}
