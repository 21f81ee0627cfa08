import type { Tool } from "../../../schemas/types.ts";
import { binds, isOfOtherStep } from "../state/ledger/binding.ts";
import { type Entry, toolAndKey } from "../state/ledger/entry.ts";
import type { Calling } from "../state/rule.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { standInFor } from "../state/trial.ts";
import { findTool } from "../toolset/look-up.ts";
import type { Intent } from "./keys.ts";

/** Why a call may be a second one. In a fork all may be empty: its parent may make the call too. */
export interface Repeat {
  /** Calls that may have acted, and that nobody has looked at. */
  readonly open: readonly Entry[];
  /** Calls that are not open, and that this one would make again. */
  readonly equal: readonly Entry[];
  /** A person has denied the step another call of this tool. */
  readonly followsDenial: boolean;
}

const OF_FORK: Repeat = { open: [], equal: [], followsDenial: false };

/** Whether a person is asked before this tool repeats anything. A call that a trial does not really make repeats nothing. */
export const asksBeforeRepeat = ({ state, task, call }: Omit<Calling, "env">, tool: Tool): boolean =>
  state.ledger.guards(state, task, tool) &&
  !state.decisions.repeatable.has(state.teamOf(task), tool.name) &&
  !standInFor({ state, task, call }, tool, {});

export const sharesKeyWithParent = ({ context }: Run, tool: Tool, key: string): boolean =>
  tool.effect === "idempotent" && !!context.fork?.sharedKeys.has(toolAndKey(tool.name, key));

/** To take it back here would take it from the run that made it, too. A fork comes to the same keys as its original. */
export const isInherited = ({ forkedSeq }: Run, { seq, tool }: Entry): boolean =>
  seq < forkedSeq || (forkedSeq > 0 && tool.effect === "idempotent");

/** The rule: no call that may already have acted is made again without a person. Undefined if this one may start. */
export function repeatOf(calling: Omit<Calling, "env">, intent: Intent): Repeat | undefined {
  const { state, task } = calling;
  const { tool, key } = intent;
  // A fork may be cut after a compensation has decided that it need not ask.
  if (task.takesBack && isInherited(state, task.takesBack)) return OF_FORK;
  if (!asksBeforeRepeat(calling, tool)) return undefined;
  const isOfFork = state.context.fork !== undefined && !sharesKeyWithParent(state, tool, key);
  // A compensation has asked about the calls that it could repeat.
  if (task.takesBack) return isOfFork ? OF_FORK : undefined;
  const sameKey = tool.effect === "idempotent" ? state.ledger.underKey(tool, key) : [];
  // Its service will take the two for one.
  const goesOn = sameKey.some((entry) => entry.isLoose && !entry.isClosed && concerns(entry, task, intent));
  if (goesOn) return isOfFork ? OF_FORK : undefined;
  const { looseEnds } = state.ledger;
  const open = [...looseEnds.open(undefined, task)].filter(
    (entry) => isOfSameTool(state, entry, tool) && concerns(entry, task, intent),
  );
  const alike = [...looseEnds.equalTo(intent.identity, task), ...sameKey];
  const equal = alike.filter((entry) => entry.isLoose && !entry.isOpen && binds(entry, task));
  const followsDenial = state.decisions.denialFor(task, tool.name) !== undefined;
  const mayRepeat = isOfFork || followsDenial || open.length + equal.length > 0;
  return mayRepeat ? { open, equal, followsDenial } : undefined;
}

/** A tool that a change of team has taken away may have come back under another name. */
function isOfSameTool(state: Run, { tool: called, task, seq, isGuarded }: Entry, tool: Tool): boolean {
  if (called.name === tool.name) return true;
  return isGuarded && seq < state.context.teamChangedSeq && !findTool(task.kind.tools(state, task), called.name);
}

/** Another step is free to call the tool, but not to make the very call again. */
const concerns = (entry: Entry, caller: Task, { identity }: Pick<Intent, "identity">): boolean =>
  binds(entry, caller) || (entry.identity === identity && entry.outcome === "unknown" && isOfOtherStep(entry, caller));
