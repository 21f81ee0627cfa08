import type { Plan } from "../state/plan.ts";
import { event, type Move } from "../state/rule.ts";
import type { Task } from "../state/task.ts";

interface Keeping {
  /** Whether the plan's steps, though written in this attempt, must be written again. */
  readonly isOutdated?: (plan: Plan) => boolean;
  readonly write: (plan: Plan | undefined) => Move;
  readonly gather: (plan: Plan) => Move;
}

/** A step that joined a plan which had ended would be dropped, only to be taken up again. */
function reopening(task: Task, plan: Plan | undefined, move: Move): Move {
  const isRevised = typeof move === "object" && move.at(-1)?.type === "plan.revised";
  return isRevised && plan?.state === "ended" ? [...move, event("plan.reopened", task, { plan: plan.id })] : move;
}

/** Each attempt writes the steps of the task's one plan anew, has those that lack a result run, and gathers the results. */
export function workThroughPlan(task: Task, { isOutdated, write, gather }: Keeping): Move {
  const [plan] = task.everyPlan;
  // The tasks of an attempt that was cut short are being stopped.
  if (plan?.isAbandoned && plan.state !== "ended") return "children";
  if (!plan?.isListed || isOutdated?.(plan)) return reopening(task, plan, write(plan));
  if (plan.state !== "ended") return "children";
  return plan.context.endedSeq < plan.context.listedSeq
    ? [event("plan.reopened", task, { plan: plan.id })]
    : gather(plan);
}
