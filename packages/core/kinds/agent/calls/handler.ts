import type { Calling, Move } from "../../../state/rule.ts";
import type { ArgsOf, BuiltinName } from "../../../toolset/builtins.ts";
import type { Agent } from "../context.ts";
/** Carries out a built-in tool that is a matter of the run itself, and so needs no adapter. */
export type Handler<Name extends BuiltinName> = (calling: Calling<Agent>, args: ArgsOf<Name>) => Move;

/** A call of this turn has gone wrong, and the agent has yet to hear of it. */
export const hasUnseenFailure = ({ task }: Calling<Agent>): boolean =>
  task.context.calls.some(({ result }) => result && result.status !== "ok");
