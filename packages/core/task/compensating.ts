import type { Draft, Tool } from "../../../schemas/types.ts";
import { pathOf } from "../repeats/keys.ts";
import type { Entry } from "../state/ledger/entry.ts";
import { event, type Move } from "../state/rule.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { actsOutside } from "../team/guarded.ts";
import { freeName } from "../team/root-steps.ts";

/** The next that a run takes back if it ends now without a result. Once it has completed, only rework leaves any. */
function owedAtEnd({ ledger, hasEverCompleted }: Run): Entry | undefined {
  const { compensations } = ledger;
  return (hasEverCompleted ? compensations.stale : compensations.all(ledger)).findNewest();
}

export const owesAtEnd = (state: Run): boolean => owedAtEnd(state) !== undefined;

/** Newest first, and one at a time. */
export function startCompensation(state: Run): Draft[] | undefined {
  if (state.compensation?.isActive) return undefined;
  const owed = state.isEnding ? owedAtEnd(state) : state.ledger.compensations.stale.findNewest();
  if (!owed) return undefined;
  const { seq, task } = owed;
  const id = freeName(`${task.id}~c${seq}`, (name) => state.tasks.has(name), 2);
  return [{ type: "compensation.started", task: id, data: { of: seq, tool: task.compensation ?? "" } }];
}

/** Whether a step's result rests on a call that has been taken back, or may have been. */
export function undoneCallOf(state: Run, task: Task): Entry | undefined {
  if (task.tool === undefined || task.state !== "completed" || !(state.compensation || state.context.fork))
    return undefined;
  const call = state.ledger.madeUnder(task).findLast(({ seq }) => seq > task.context.startedSeq);
  return call?.mayBeUndone ? call : undefined;
}

/** Whether the run would make calls anew if it went on. */
export const wouldRedo = (state: Run): boolean => state.steps.some((task) => undoneCallOf(state, task));

/** A lead that was sent back plans a step again under a new task. The old one's result still stands. */
function earlierSelf(state: Run, task: Task, tool: Tool): Task | undefined {
  for (const entry of state.ledger.looseEnds.open(tool.name, task)) {
    const { task: earlier, canBeTakenBack, isWithdrawn } = entry;
    const isSuperseded = canBeTakenBack && isWithdrawn && earlier.result && earlier.home?.state === "ended";
    if (isSuperseded && pathOf(earlier) === pathOf(task)) return earlier;
  }
  return undefined;
}

/** No new effect is begun while a stale one is still to be taken back. */
export function clearTheWay(state: Run, task: Task, tool: Tool): Move {
  if (task.takesBack || !(actsOutside(tool) || task.compensation !== undefined)) return undefined;
  const earlier = task.compensation !== undefined && task.depth > 0 && earlierSelf(state, task, tool);
  if (earlier) return [event("task.invalidated", earlier, { because: task.id })];
  return state.compensation?.isActive ? "compensation" : undefined;
}

/** Whether any of its calls is of a step that names a compensation. */
export const hasCompensations = ({ ledger }: Run): boolean =>
  [...ledger.entries.values()].some(({ task }) => task.compensation !== undefined);
