import { ArtelError } from "../../../schemas/errors.ts";
import type { Event, TaskStatus } from "../../../schemas/types.ts";
import { taskStatus } from "../projections/status.ts";
import type { RunState } from "../run/run-state.ts";
import type { Task } from "../state/task.ts";
import { choices, quote } from "../text.ts";
import { blockersOf, standingOf } from "./activity.ts";
import { Causes, type Link } from "./causes.ts";

export interface Explanation {
  readonly run: string;
  readonly task: string;
  readonly status: TaskStatus;
  /** Where the task stands now, in a sentence. */
  readonly verdict: string;
  /** In the order of the log. */
  readonly chain: readonly Link[];
}

/** By its id, or else by its step or role if only one task has that. */
export function findTask(state: RunState, name: string): Task {
  const all = state.steps;
  const alike = all.filter(
    ({ step, kind, partOf }) => step.id === name || (kind.canBeTold && kind.doer(step) === name && !partOf),
  );
  const task = state.tasks.get(name) ?? (alike.length === 1 ? alike[0] : undefined);
  if (task) return task;
  const ids = (alike.length > 0 ? alike : all).map(({ id }) => id);
  const problem = alike.length > 0 ? "has several tasks that go by" : "has no task";
  throw new ArtelError("not_found", `Run ${state.id} ${problem} ${quote(name)}.`, choices(name, ids));
}

/** Why a task waited, failed or ran again: its own turns of events, and all that led to them in other tasks. */
export function explain(events: readonly Event[], name: string): Explanation {
  const causes = new Causes(events);
  const { state } = causes;
  const task = findTask(state, name);
  const seqs = new Set(causes.storyOf(task.id).map(({ seq }) => seq));
  // A set that grows while it is walked is walked to its end, so both loops follow their trails all the way.
  const blocked = new Set([task]);
  for (const each of blocked) {
    for (const blocker of blockersOf(state, each)) blocked.add(blocker);
    const last = causes.storyOf(each.id).at(-1);
    if (last) seqs.add(last.seq);
  }
  for (const seq of seqs) for (const cause of causes.links.get(seq)?.because ?? []) seqs.add(cause);
  return {
    run: state.id,
    task: task.id,
    status: taskStatus(state, task),
    verdict: `${task.id} ${standingOf(state, task)}`,
    chain: [...seqs].sort((a, b) => a - b).flatMap((seq) => causes.links.get(seq) ?? []),
  };
}
