import type { Tool } from "../../../schemas/types.ts";
import type { RunState } from "../run/run-state.ts";
import { standInFor } from "../run/trial.ts";
import type { Calling } from "../task/calling.ts";
import type { Task } from "../task/task.ts";
import { binds, isOfOtherStep } from "./binding.ts";
import type { Entry } from "./entry.ts";
import type { Intent } from "./keys.ts";

/** Why a call may be a second one. */
export interface Repeat {
  /** Calls that may have acted, and that nobody has looked at. */
  readonly open: readonly Entry[];
  /** Calls equal to this one, which a person has closed in favour of another. */
  readonly closed: readonly Entry[];
  /** The run that this one was forked from may make the call too. */
  readonly isOfFork: boolean;
}

/** Whether a person is asked before this tool repeats anything. A call that a trial does not really make repeats nothing. */
export const asksBeforeRepeat = ({ state, task, call }: Omit<Calling, "env">, tool: Tool): boolean =>
  state.ledger.guards(state, task, tool) &&
  !state.decisions.repeatable.has(tool.name) &&
  !standInFor(state, tool, {}, call);

export const sharesKeyWithParent = ({ context }: RunState, tool: Tool, key: string): boolean =>
  tool.effect === "idempotent" && !!context.fork?.sharedKeys.has(key);

/** The rule: no call that may already have acted is made again without a person. Undefined if this one may start. */
export function repeatOf(calling: Omit<Calling, "env">, intent: Intent): Repeat | undefined {
  const { state, task } = calling;
  const { tool, key } = intent;
  if (!asksBeforeRepeat(calling, tool)) return undefined;
  const isOfFork = state.context.fork !== undefined && !sharesKeyWithParent(state, tool, key);
  const sameKey = tool.effect === "idempotent" ? state.ledger.underKey(key) : [];
  // Its service will take the two for one.
  const goesOn = sameKey.some((entry) => entry.isOpen && concerns(entry, task, intent));
  if (goesOn) return isOfFork ? { open: [], closed: [], isOfFork } : undefined;
  const { looseEnds } = state.ledger;
  const open = [...looseEnds.open(tool.name, task)].filter((entry) => concerns(entry, task, intent));
  const equal = [...looseEnds.equalTo(intent.identity, task), ...sameKey];
  const closed = equal.filter((entry) => entry.isClosed && !entry.isSettled && binds(entry, task));
  return isOfFork || open.length + closed.length > 0 ? { open, closed, isOfFork } : undefined;
}

/** Another step is free to call the tool, but not to make the very call again. */
const concerns = (entry: Entry, caller: Task, { identity }: Pick<Intent, "identity">): boolean =>
  binds(entry, caller) || (entry.identity === identity && entry.outcome === "unknown" && isOfOtherStep(entry, caller));
