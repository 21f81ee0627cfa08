import type { Json, Role } from "../../../../schemas/types.ts";
import type { Run } from "../../state/run.ts";
import type { Task } from "../../state/task.ts";
import type { Reuse } from "../../state/work.ts";

const sameWork = ({ role, step }: Task): string => JSON.stringify([role, step.task, step.input]);

/** Tasks that are given the same work, as voters are, must each keep a reply of their own. */
function placeAmongTwins(state: Run, task: Task): number {
  const { item } = task.step;
  if (item) return Number(item.key.slice(item.key.lastIndexOf("-") + 1));
  const peers = task.parent ? task.parent.everyPlan.flatMap(({ steps }) => steps) : state.steps;
  return 1 + peers.slice(0, peers.indexOf(task)).filter((peer) => sameWork(peer) === sameWork(task)).length;
}

export const reuseScope = (state: Run, task: Task): Json => [
  state.teamOf(task).name,
  state.context.labels ?? {},
  placeAmongTwins(state, task),
];

/** A retry and a fork are made to get another reply, and a trial has its own rule. */
export function reuseFor(state: Run, { actsFor, context }: Task, { reuseMs }: Role): Reuse | undefined {
  const isRetry = actsFor.context.attempts > 1 || context.failures > 0;
  if (reuseMs === undefined || isRetry || state.origins.length > 0 || state.context.trial) return undefined;
  return { scope: reuseScope(state, actsFor), maxAgeMs: reuseMs };
}
