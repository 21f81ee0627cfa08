import { inKeyOrder } from "../../../schemas/json.ts";
import type { Json } from "../../../schemas/types.ts";
import { bullets } from "../prompts/notes.ts";
import { excerpt, shortList } from "../text.ts";
import { parseArguments } from "../toolset/arguments.ts";
import type { PastCall } from "./context.ts";
import type { Task } from "./task.ts";
import { withChildren } from "./under-review.ts";

const ARGUMENT_CHARS = 300;
const MAX_CALLS_LISTED = 20;
const OUTCOMES = { ok: "It succeeded.", failed: "It reported a failure.", in_doubt: "Its outcome is unknown." };

/** Whether a command's failure, as the runtime words it, was a kill from outside. A shell reports those as exit codes. */
export const wasKilled = (output: Json): boolean =>
  typeof output === "string" && /^(Ended by SIG|Exit code (129|137|143)\.)/.test(output);

export const describeCall = ({ tool, arguments: args, status }: PastCall): string =>
  `${tool} with ${excerpt(args, ARGUMENT_CHARS)}. ${OUTCOMES[status]}`;

export function listCalls(calls: readonly PastCall[]): string {
  const lines = calls.slice(-MAX_CALLS_LISTED).map(describeCall);
  if (calls.length > lines.length)
    lines.unshift(`${calls.length - lines.length} earlier calls, of ${shortList(calls.map(({ tool }) => tool))}.`);
  return bullets(lines);
}

/** The calls with an effect that a task and its children have made. */
export const pastCallsOf = (task: Task): PastCall[] =>
  withChildren(task)
    .flatMap(({ context }) => context.pastCalls)
    .sort((a, b) => a.seq - b.seq);

/** The `once` calls that a task and its children made before its present conversation, or the one that began at `seq`. */
export const withdrawnCalls = (task: Task, seq: number = task.context.openedSeq): PastCall[] =>
  task.context.generation === 0 ? [] : pastCallsOf(task).filter((call) => call.isOnce && call.seq < seq);

/** An equal `once` call that the caller has not seen, by a child of `parent` that failed or worked for an earlier attempt. */
export function unseenTwin(parent: Task, caller: Task, tool: string, written: string): PastCall | undefined {
  const normal = (text: string): string => JSON.stringify(parseArguments(text) ?? text, inKeyOrder);
  const children = parent.everyPlan.flatMap((plan) => [...plan.tasks.values()]);
  return children
    .filter(({ isLost }) => isLost || parent.context.attempts > 1)
    .flatMap((child) =>
      withChildren(child)
        .flatMap((maker) => (maker === caller ? [] : maker.context.pastCalls))
        .filter(({ seq }) => child.isLost || seq < parent.context.startedSeq),
    )
    .findLast((call) => call.isOnce && call.tool === tool && normal(call.arguments) === normal(written));
}
