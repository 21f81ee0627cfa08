import type { Draft, SeenFiles } from "../../../../../schemas/events.ts";
import type { Json } from "../../../../../schemas/json.ts";
import type { CallStatus } from "../../../../../schemas/outcome.ts";
import type { RunState } from "../../../run/run-state.ts";
import type { Call } from "../../../task/context.ts";
import { event, type Move, type RuleEnv } from "../../../task/rule.ts";
import type { Task } from "../../../task/task.ts";
import type { ArgsOf, BuiltinName } from "../../../toolset/builtins.ts";

/** A call whose turn has come. */
export interface Calling {
  readonly state: RunState;
  readonly task: Task;
  readonly call: Call;
  readonly env: RuleEnv;
}

/** Carries out a built-in tool that is a matter of the run itself, and so needs no adapter. */
export type Handler<Name extends BuiltinName> = (calling: Calling, args: ArgsOf<Name>) => Move;

export const answer = (
  { task, call }: Pick<Calling, "task" | "call">,
  status: CallStatus,
  output: Json,
  seen?: SeenFiles,
): Draft[] => [
  event("tool.completed", task, {
    call: call.id,
    tool: call.running?.tool ?? call.name,
    status,
    output,
    ...(seen && { seen }),
  }),
];

/** A call of this turn has gone wrong, and the agent has yet to hear of it. */
export const hasUnseenFailure = ({ task }: Calling): boolean =>
  task.context.calls.some(({ result }) => result && result.status !== "ok");

export const refuse = (calling: Calling, why: string): Draft[] => answer(calling, "refused", why);
