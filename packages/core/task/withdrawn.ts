import { excerpt } from "../text.ts";
import type { OnceCall } from "./context.ts";
import type { Task } from "./task.ts";
import { withChildren } from "./under-review.ts";

const ARGUMENT_CHARS = 300;
const OUTCOMES = { ok: "It succeeded.", failed: "It reported a failure.", in_doubt: "Its outcome is unknown." };

export const describeCall = ({ tool, arguments: args, status }: OnceCall): string =>
  `${tool} with ${excerpt(args, ARGUMENT_CHARS)}. ${OUTCOMES[status]}`;

/** The `once` calls that a task and its children made before its present conversation, or the one that began at `seq`. */
export function withdrawnCalls(task: Task, seq: number = task.context.openedSeq): OnceCall[] {
  if (task.context.generation === 0) return [];
  return withChildren(task)
    .flatMap(({ context }) => context.onceCalls.filter((call) => call.seq < seq))
    .sort((a, b) => a.seq - b.seq);
}
