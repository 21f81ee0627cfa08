import type { Event } from "../../../schemas/types.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { childRunId, idUnder, seenFrom } from "./child-runs.ts";

/**
 * An event that has been applied, as the child run of `within` shows it: with that run's id and names. What happens to the
 * step itself happens to that run as a whole. Undefined if it is no part of it.
 */
export function eventUnder(state: Run, within: Task, whole: Event): Event | undefined {
  const { task: id = "", ...rest } = whole;
  const task = state.tasks.get(id);
  if (!task || (task !== within && !seenFrom(within, task))) return undefined;
  const event = {
    ...rest,
    run: childRunId(state, within),
    ...(task !== within && { task: idUnder(within, id) }),
  } as Event;
  if (event.type !== "plan.started" && event.type !== "plan.revised") return event;
  const steps = event.data.steps.map((step) => ({ ...step, taskId: idUnder(within, step.taskId) }));
  return { ...event, data: { ...event.data, steps } } as Event;
}
