import type { Draft } from "../../../schemas/types.ts";
import { event } from "../state/rule.ts";
import type { Task } from "../state/task.ts";

/** A task that keeps a plan would pass feedback on to others in it. */
function goBack(parent: Task, child: string, cause: string): Draft {
  if (parent.kind.keepsPlan)
    return parent.isLost ? event("task.reopened", parent, {}) : event("task.invalidated", parent, { because: child });
  const feedback = `${cause}, which your work built on. Use its new result.`;
  return event("task.sent_back", parent, { feedback, counted: false });
}

/** A child's new result must reach the run's, so each parent that has already ended goes back too, from the top down. */
export function reopenAround({ id, plan, parent }: Task, cause: string): Draft[] {
  if (!plan || !parent) return [];
  return [
    ...reopenAround(parent, cause),
    ...(parent.hasEnded ? [goBack(parent, id, cause)] : []),
    ...(plan.state === "ended" ? [event("plan.reopened", parent, { plan: plan.id })] : []),
  ];
}
