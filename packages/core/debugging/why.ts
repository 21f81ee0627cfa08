import { ArtelError } from "../../../schemas/errors.ts";
import type { Event, TaskStatus } from "../../../schemas/types.ts";
import { taskStatus } from "../projections/summary.ts";
import type { RunState } from "../run/run-state.ts";
import type { Task } from "../state/task.ts";
import { effectsOf } from "../task/advance.ts";
import { choices, quote } from "../text.ts";
import { staleVerdicts } from "../verdicts/stale.ts";
import { Causes, type Link } from "./causes.ts";
import { brief, names, takesTurns, unfinishedChildren } from "./wording.ts";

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
  const alike = all.filter(({ step }) => step.id === name || (step.role === name && !step.item));
  const task = state.tasks.get(name) ?? (alike.length === 1 ? alike[0] : undefined);
  if (task) return task;
  const ids = (alike.length > 0 ? alike : all).map(({ id }) => id);
  const problem = alike.length > 0 ? "has several tasks that go by" : "has no task";
  throw new ArtelError("not_found", `Run ${state.id} ${problem} ${quote(name)}.`, choices(name, ids));
}

/** The tasks that it is waiting on just now. */
function blockersOf(state: RunState, task: Task): Task[] {
  if (state.hasEnded || task.hasEnded) return [];
  if (task.state === "queued") return [...(task.plan?.siblings.working ?? [])];
  if (task.state === "pending") return task.needs.filter(({ result }) => !result);
  switch (task.context.waitingFor) {
    case "children":
      return unfinishedChildren(task);
    case "workspace":
      return [...state.busy].filter(
        (other) => other !== task && other.context.hasWorkspace && takesTurns(state, other),
      );
    case "answer":
      return [...task.messages].flatMap(({ asker, addressee }) => (asker === task && addressee) || []);
    default:
      return [];
  }
}

function presentOf(state: RunState, task: Task): string {
  const blockers = names(blockersOf(state, task));
  const { waitingFor, attempts, error, skippedBecause, outage } = task.context;
  if (task.isPassedOver) return `was passed over, since ${task.result?.passedOver}.`;
  if (task.state === "completed") return attempts > 1 ? `completed, in ${attempts} attempts.` : "completed.";
  if (task.state === "failed") return `failed with ${error?.code}: ${brief(error?.message ?? "")}`;
  if (skippedBecause && task.state === "skipped") return `was skipped, as ${skippedBecause} has no result.`;
  if (task.hasEnded) return `was ${task.state}.`;
  if (state.hasEnded) return `did not finish before the run ended as ${state.phase}.`;
  if (task.state === "queued") return `is queued behind ${blockers}.`;
  if (task.state === "pending") return `has not started: it waits for ${blockers || "its plan to go on"}.`;
  if (task.is("retrying"))
    return `is waiting to try a failed model call again${task.context.queue ? `, on the queue "${task.context.queue}"` : ""}.`;
  const queue = effectsOf(state, task).find((effect) => effect.queue)?.queue;
  if (queue?.claimedBy) return `has a call with the worker ${queue.claimedBy} of the queue "${queue.name}".`;
  if (queue)
    return `is waiting for an answer from the queue "${queue.name}". If that lasts, see that a worker serves that queue.`;
  const undelivered = task.context.calls.find(({ running }) => running?.retryAtMs)?.undelivered;
  if (undelivered) return `is waiting for a worker that can make its call: ${brief(undelivered.reason)}`;
  const questions = [...state.questions.values()].filter(
    (asked) => asked.task === task || asked.topic === "unconfined",
  );
  const waits = {
    children: `is waiting for ${blockers || "the work it handed out"}.`,
    answer: `is waiting for an answer from ${blockers}.`,
    person: `is waiting for a person to reply to ${questions.map(({ id }) => id).join(", ")}.`,
    workspace: `is waiting for the workspace, which ${blockers ? `${blockers} has` : "no task of this run has"}.`,
    checks: `is waiting for ${names(staleVerdicts(state))} to judge the files again, which have changed.`,
    budget:
      state.reserved.size > 0
        ? `is waiting for the calls of ${names(state.reserved.keys())}, which have the budget reserved.`
        : "is stopped: the run's budget is spent.",
    model: `is waiting for ${outage?.model}, which is away: ${brief(outage?.reason ?? "")} Its next try is not before ${outage?.retryAt}. One of the waiting tasks tries the service at least every 30s, unless it asks for longer. This one waits until ${outage?.until}.`,
  };
  return waitingFor ? waits[waitingFor] : `is working on attempt ${attempts}.`;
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
    verdict: `${task.id} ${presentOf(state, task)}`,
    chain: [...seqs].sort((a, b) => a - b).flatMap((seq) => causes.links.get(seq) ?? []),
  };
}
