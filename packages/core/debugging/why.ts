import { ArtelError } from "../../../schemas/errors.ts";
import type { Event, TaskStatus } from "../../../schemas/types.ts";
import { childRunId, idUnder, runOf, seenFrom, stepOfChildRun, textUnder } from "../projections/child-runs.ts";
import { taskStatus } from "../projections/status.ts";
import type { RunState } from "../run/run-state.ts";
import type { Task } from "../state/task.ts";
import { choices, quote } from "../text.ts";
import { awaitedBy, blockersOf, standingOf } from "./activity.ts";
import { Causes, type Link } from "./causes.ts";

const MAX_WAITS_TOLD = 3;

export interface Explanation {
  readonly run: string;
  readonly task: string;
  readonly status: TaskStatus;
  /** Where the task stands now, in a sentence. */
  readonly verdict: string;
  /** The child run that is the task's work. */
  readonly child?: string;
  /** If `run` is a child run, the run that has it as a step. */
  readonly parent?: string;
  /** In the order of the log. */
  readonly chain: readonly Link[];
}

/** By its id, or else by its step or role if only one task has that. With `within`, in the child run of that step. */
export function findTask(state: RunState, name: string, within?: Task): Task {
  const inside = [...state.tasks.values()].filter((task) => seenFrom(within, task));
  const all = inside.filter(({ plan }) => plan);
  const anyAlike = all.filter(
    ({ step, kind, partOf }) => step.id === name || (kind.canBeTold && kind.doer(step) === name && !partOf),
  );
  // A run's own names come before those of the teams that it calls on.
  const ownAlike = anyAlike.filter(({ teamStep }) => teamStep === within);
  const alike = ownAlike.length > 0 ? ownAlike : anyAlike;
  const task = inside.find(({ id }) => idUnder(within, id) === name) ?? (alike.length === 1 ? alike[0] : undefined);
  if (task) return task;
  const ids = (alike.length > 0 ? alike : all).map(({ id }) => idUnder(within, id));
  const run = (within && childRunId(state, within)) ?? state.id;
  const problem = alike.length > 0 ? "has several tasks that go by" : "has no task";
  throw new ArtelError("not_found", `Run ${run} ${problem} ${quote(name)}.`, choices(name, ids));
}

/** A task that is held up by a wait for a time or for data, however far off, is told of it. */
function verdictOf(state: RunState, task: Task, blockers: ReadonlySet<Task>): string {
  const waiting = [...blockers].filter((each) => each !== task && awaitedBy(state, each)).slice(0, MAX_WAITS_TOLD);
  return [task, ...waiting].map((each) => `${each.id} ${standingOf(state, each)}`).join(" ");
}

/** Why a task waited, failed or ran again: its own turns of events, and all that led to them in other tasks. */
export function explain(events: readonly Event[], name: string, run?: string): Explanation {
  const causes = new Causes(events);
  const { state } = causes;
  const within = stepOfChildRun(state, run ?? state.id);
  const task = findTask(state, name, within);
  const child = childRunId(state, task);
  const seqs = new Set(causes.storyOf(task.id).map(({ seq }) => seq));
  // A set that grows while it is walked is walked to its end, so both loops follow their trails all the way.
  const blocked = new Set([task]);
  for (const each of blocked) {
    for (const blocker of blockersOf(state, each)) blocked.add(blocker);
    const last = causes.storyOf(each.id).at(-1);
    if (last) seqs.add(last.seq);
  }
  for (const seq of seqs) for (const cause of causes.links.get(seq)?.because ?? []) seqs.add(cause);
  const named = (link: Link): Link => ({
    ...link,
    ...(link.task !== undefined && { task: idUnder(within, link.task) }),
    text: textUnder(state, within, link.text),
  });
  return {
    run: (within && run) ?? state.id,
    task: idUnder(within, task.id),
    status: taskStatus(state, task),
    verdict: textUnder(state, within, verdictOf(state, task, blocked)),
    ...(child && { child }),
    ...(within && { parent: runOf(state, within) }),
    chain: [...seqs]
      .sort((a, b) => a - b)
      .flatMap((seq) => causes.links.get(seq) ?? [])
      .map(named),
  };
}
