import type { Role } from "../../../../schemas/types.ts";
import type { Run } from "../../state/run.ts";
import type { Task } from "../../state/task.ts";
import type { Reuse } from "../../state/work.ts";

/** A retry and a fork are made to get another reply, and a trial has its own rule. */
export function reuseFor(state: Run, { actsFor, context }: Task, { reuseMs }: Role): Reuse | undefined {
  const isRetry = actsFor.context.attempts > 1 || context.failures > 0;
  if (reuseMs === undefined || isRetry || state.origins.length > 0 || state.context.trial) return undefined;
  return { context: state.context.labels, maxAgeMs: reuseMs };
}
