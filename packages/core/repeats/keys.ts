import type { JsonObject, Tool } from "../../../schemas/types.ts";
import { remembering } from "../remember.ts";
import { binds, succeeds } from "../state/ledger/binding.ts";
import { type Entry, identityOf, toolAndKey } from "../state/ledger/entry.ts";
import type { Calling } from "../state/rule.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { actsOutside } from "../team/guarded.ts";
import { freeName } from "../team/root-steps.ts";
import { fillKey } from "../toolset/key-template.ts";

/** A call that is about to be made. */
export interface Intent {
  readonly tool: Tool;
  readonly args: JsonObject;
  readonly identity: string;
  readonly key: string;
}

/** The path of step ids. A delegated child's step is named after its role, and items share their step's place. */
export function pathOf({ parent, partOf, step }: Task): string {
  const above = parent ? pathOf(parent) : "";
  return partOf ? above : `${above}/${step.id}`;
}

const hasKey = (entry: Entry): boolean => entry.tool.effect === "idempotent" && entry.outcome !== "not_done";

/** An agent that knows the call to have succeeded may mean a further one, which the same key would make the service drop. */
function mayMeanAnother(caller: Task, entry: Entry): boolean {
  if (entry.isStillMeant && entry.outcome === "done") return entry.task === caller;
  return caller.role !== undefined && entry.isOfFailedPlan && !entry.isOpen && !entry.isClosed;
}

/** The key of an equal call that this one makes again: its own task's if there is one, or else the oldest. */
function keyToGoOnWith({ ledger }: Run, caller: Task, identity: string): string | undefined {
  const isFree = ({ tool, key }: Entry): boolean => !ledger.underKey(tool, key).some(({ isUnderWay }) => isUnderWay);
  const equal = ledger.looseEnds
    .equalTo(identity, caller)
    .filter((entry) => hasKey(entry) && binds(entry, caller) && succeeds(caller, entry) && isFree(entry))
    .filter((entry) => !entry.hasDeadKey && !mayMeanAnother(caller, entry));
  const rank = (entry: Entry): number => (entry.isClosed ? 2 : 0) + (entry.task === caller ? 0 : 1);
  return equal.sort((a, b) => rank(a) - rank(b) || a.seq - b.seq)[0]?.key;
}

/** A template takes equal calls for one, and goes on doing so when it is added, changed or removed. */
function keyBeforeTeamChanged({ ledger, context }: Run, tool: Tool, identity: string): string | undefined {
  for (const entry of ledger.entries.values()) {
    if (entry.seq > context.teamChangedSeq) break;
    const hasTemplate = tool.key !== undefined || entry.tool.key !== undefined;
    if (hasTemplate && entry.identity === identity && hasKey(entry) && !entry.isClosed && !entry.hasDeadKey)
      return entry.key;
  }
  return undefined;
}

/** By a place and a call, how many of its keys are taken for good. It only saves counting from the start. */
const takenCounts = remembering<Run, Map<string, number>>();

const isDeadInParent = ({ context }: Run, tool: Tool, key: string): boolean =>
  !!context.fork?.deadKeys.has(toolAndKey(tool.name, key));

/** Equal calls at one place are numbered. A fork counts as its parent does, and so comes to the same keys. */
function newKey({ state, task, env }: Calling, tool: Tool, identity: string): string {
  const nonce = state.origins[0]?.nonce ?? state.context.nonce;
  const name = `${pathOf(task)} ${env.digest(identity)}`;
  const taken = takenCounts(state, [], () => new Map());
  for (let count = taken.get(name) ?? 0; ; count++) {
    const key = `${nonce}-${env.digest(`${name} ${count}`)}`;
    const users = state.ledger.underKey(tool, key);
    if (!users.some((entry) => entry.isUnderWay || hasKey(entry)) && !isDeadInParent(state, tool, key)) return key;
    if (count === (taken.get(name) ?? 0) && users.some(({ result }) => result !== "not_done"))
      taken.set(name, count + 1);
  }
}

function unspentKey(state: Run, tool: Tool, key: string): string {
  const isDead = (each: string): boolean =>
    isDeadInParent(state, tool, each) || state.ledger.underKey(tool, each).some(({ hasDeadKey }) => hasDeadKey);
  return freeName(key, isDead, 2);
}

export function intentOf(calling: Calling, tool: Tool, args: JsonObject): Intent | { problem: string } {
  const { state, task, call } = calling;
  const identity = actsOutside(tool) ? identityOf(tool, args) : "";
  if (!actsOutside(tool) || tool.effect === "once") {
    // The call's place in the log, under the nonce of the run that makes it.
    const key = [state.context.nonce, ...call.id.split("_").slice(2)].join("-");
    return { tool, args, identity, key };
  }
  const earlier = keyToGoOnWith(state, task, identity) ?? keyBeforeTeamChanged(state, tool, identity);
  if (earlier !== undefined) return { tool, args, identity, key: earlier };
  if (tool.key === undefined) return { tool, args, identity, key: newKey(calling, tool, identity) };
  const filled = fillKey(tool.key, args, state.context.labels);
  return "problem" in filled ? filled : { tool, args, identity, key: unspentKey(state, tool, filled.key) };
}
