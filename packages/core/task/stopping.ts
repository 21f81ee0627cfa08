import type { Draft, FailureCode } from "../../../schemas/types.ts";
import type { Call } from "../state/context.ts";
import { event } from "../state/rule.ts";
import type { Task } from "../state/task.ts";

type Running = NonNullable<Call["running"]>;

/** One that waits for its next try, or for a worker of its queue, has not begun. */
const mayHaveActed = ({ effect, retryAtMs, queue, claimedBy }: Running): boolean =>
  effect === "once" && retryAtMs === undefined && (queue === undefined || claimedBy !== undefined);

/** A `once` call that is cut off may have had its effect, and the log must say so. */
export const doubts = (task: Task, reason: string, isCutOff: (running: Running) => boolean = mayHaveActed): Draft[] =>
  task.context.calls.flatMap(({ id, running }) =>
    running && isCutOff(running) ? event("tool.in_doubt", task, { call: id, tool: running.tool, reason }) : [],
  );

/** A call on a queue outlives the run's owner, if the next one has queues too. It does not pass to a fork. */
export const diesWithOwner =
  (forkedSeq: number, hasQueues = false) =>
  (running: Running): boolean =>
    running.queue && running.seq < forkedSeq
      ? running.effect === "once"
      : !(hasQueues && running.queue) && mayHaveActed({ ...running, queue: undefined });

export const stop = (task: Task, last: Draft): Draft[] => [...doubts(task, "The task was stopped while it ran."), last];

export const fail = (task: Task, code: FailureCode, message: string): Draft[] =>
  task.kind.fail(task, { code, message });
