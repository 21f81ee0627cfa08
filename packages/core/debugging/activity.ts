import { childRunId } from "../projections/child-runs.ts";
import { itemCounts } from "../projections/items.ts";
import { isTakenBack, taskStatus } from "../projections/status.ts";
import type { RunState } from "../run/run-state.ts";
import { claimOf } from "../state/place.ts";
import type { Task } from "../state/task.ts";
import { timeOf } from "../state/wait.ts";
import { effectsOf } from "../task/advance.ts";
import { shortList } from "../text.ts";
import { staleVerdicts } from "../verdicts/stale.ts";
import { brief, names, unfinishedChildren, waitText } from "./wording.ts";

export type Doing = "model" | "tool" | "waiting" | "person";

export interface Activity {
  /** Undefined while the task has not started, and once it has ended. */
  readonly doing?: Doing;
  /** A few words. */
  readonly label: string;
  /** The end of the label, if that says what it waits for. */
  readonly waitsFor?: string;
  /** When a model that is away is next tried. */
  readonly retryAt?: string | undefined;
}

interface Wait {
  /** What it waits for, in a few words. It is asked after each event, so it must be quick. */
  what(task: Task): string;
  /** The tasks that it waits on just now. */
  blockers?(state: RunState, task: Task): Task[];
  /** A sentence that has the task as its subject. */
  inFull(state: RunState, task: Task, blockers: string): string;
}

export const takesTurns = (state: RunState, task: Task): boolean => claimOf(state, task) === "exclusive";

const askedBy = (task: Task) => [...task.messages].filter(({ asker }) => asker === task);

const WAITS: Record<NonNullable<Task["context"]["waitingFor"]>, Wait> = {
  children: {
    what: (task) => (task.kind.hasParts ? "its items" : task.kind.keepsPlan ? "its team" : "its tasks"),
    blockers: (_, task) => unfinishedChildren(task),
    inFull(state, task, blockers) {
      const child = childRunId(state, task);
      return `is waiting for ${blockers || "the work it handed out"}${child ? `, in its child run ${child}` : ""}.`;
    },
  },
  answer: {
    what(task) {
      const addressees = askedBy(task).map(({ to }) => to);
      return addressees.length > 0 ? `an answer from ${shortList(addressees)}` : "an answer";
    },
    blockers: (_, task) => askedBy(task).flatMap(({ addressee }) => addressee ?? []),
    inFull: (_state, _task, blockers) => `is waiting for an answer from ${blockers}.`,
  },
  person: {
    what: () => "a person",
    inFull(state, task) {
      const open = [...state.questions.values()].filter((asked) => asked.task === task || asked.topic === "unconfined");
      return `is waiting for a person to reply to ${open.map(({ id }) => id).join(", ")}.`;
    },
  },
  workspace: {
    what: () => "the workspace",
    blockers: (state, task) =>
      [...state.busy].filter((other) => other !== task && other.context.hasWorkspace && takesTurns(state, other)),
    inFull: (_state, _task, blockers) =>
      `is waiting for the workspace, which ${blockers || "no task of this run"} has.`,
  },
  checks: {
    what: () => "the changed files to be checked again",
    inFull: (state) => `is waiting for ${names(staleVerdicts(state))} to judge the files again, which have changed.`,
  },
  compensation: {
    what: () => "stale calls to be taken back",
    blockers: ({ compensation }) => (compensation ? [compensation] : []),
    inFull: ({ compensation }) => `is waiting for the call of ${compensation?.takesBack?.task.id} to be taken back.`,
  },
  budget: {
    what: () => "more budget",
    inFull: ({ reserved }) =>
      reserved.size > 0
        ? `is waiting for the calls of ${names(reserved.keys())}, which have the budget reserved.`
        : "is stopped: the run's budget is spent.",
  },
  batch: {
    what: () => "a batch",
    inFull: (_, { context: { batch } }) =>
      batch?.ticket
        ? `is waiting for the batch ${batch.id ?? "whose id was lost, and is being sought"}. The service may take a day.`
        : "is waiting for more calls to join its batch.",
  },
  model: {
    what: ({ context }) => `${context.outage?.model}, which is away`,
    inFull: (_, { context: { outage } }) =>
      `is waiting for ${outage?.model}, which is away: ${brief(outage?.reason ?? "")} Its next try is not before ${outage?.retryAt}. One of the waiting tasks tries the service at least every 30s, unless it asks for longer. This one waits until ${outage?.until}.`,
  },
};

/** The tasks that it is waiting on just now. */
export function blockersOf(state: RunState, task: Task): Task[] {
  if (state.hasEnded || task.hasEnded) return [];
  if (task.state === "queued") return [...(task.plan?.siblings.working ?? [])];
  if (task.state === "pending") return task.needs.filter(({ result }) => !result);
  const { waitingFor } = task.context;
  return (waitingFor && WAITS[waitingFor].blockers?.(state, task)) ?? [];
}

/** What a step waits for whose work that is. */
export function awaitedBy(state: RunState, task: Task): string | undefined {
  const wait = state.isEnding || state.hasEnded ? undefined : state.waits.get(task)?.find(({ ofStep }) => ofStep);
  return wait && waitText({ for: wait.ofStep?.name, until: timeOf(wait) });
}

function waiting(state: RunState, task: Task): Activity {
  const awaited = awaitedBy(state, task);
  if (awaited) return { doing: "waiting", label: `waiting ${awaited}` };
  const reason = task.context.waitingFor ?? "workspace";
  const waitsFor = WAITS[reason].what(task);
  return {
    doing: reason === "person" ? "person" : "waiting",
    label: `waiting for ${waitsFor}`,
    waitsFor,
    retryAt: reason === "model" ? task.context.outage?.retryAt : undefined,
  };
}

/** Only a compensation moves in a run that is ending. */
const isHalted = (state: RunState, task: Task): boolean => state.isEnding && !task.hasEnded && !state.mayMove(task);

/** What a task is doing, in a few words. */
export function activityOf(state: RunState, task: Task): Activity {
  const { error, skippedBecause } = task.context;
  if (state.hasEnded && !task.hasEnded) return { label: taskStatus(state, task) === "failed" ? "stopped" : "not run" };
  if (task.isPassedOver) return { label: `passed over, since ${task.result?.passedOver}` };
  if (isHalted(state, task)) return { label: task.isUnstarted ? "not run" : "stopped" };
  if (task.hasEnded && isTakenBack(state, task)) return { label: "taken back" };
  if (task.is("waiting")) return waiting(state, task);
  switch (task.state) {
    case "pending": {
      const needs = blockersOf(state, task).map(({ id }) => id);
      return { label: needs.length > 0 ? `after ${shortList(needs)}` : "not started" };
    }
    case "queued":
      return { doing: "waiting", label: "queued for a free place" };
    case "completed":
      return { label: task.result?.rework ? "asked for rework" : "completed" };
    case "failed":
      return { label: `failed: ${error?.code.replaceAll("_", " ") ?? "no answer"}` };
    case "skipped":
      return { label: skippedBecause === undefined ? "skipped" : `skipped: no result from ${skippedBecause}` };
    case "cancelled":
      return { label: "cancelled" };
    default:
      return task.now.shows?.(task) ?? { doing: "tool", label: "starting" };
  }
}

/** How the items of a task's list stand, if it has one. Counting takes time, so it is no part of `activityOf`. */
export function itemsText(state: RunState, task: Task): string | undefined {
  const hasList = task.kind.hasParts && task.everyPlan[0]?.isListed && !task.isUnstarted && !task.isPassedOver;
  return hasList ? itemCounts(state, task) : undefined;
}

function waitForWorker(state: RunState, task: Task): string | undefined {
  const queue = effectsOf(state, task).find((effect) => effect.queue)?.queue;
  if (queue?.claimedBy) return `has a call with the worker ${queue.claimedBy} of the queue "${queue.name}".`;
  if (queue)
    return `is waiting for an answer from the queue "${queue.name}". If that lasts, see that a worker serves that queue.`;
  const undelivered = task.context.calls.find(({ running }) => running?.retryAtMs)?.undelivered;
  return undelivered && `is waiting for a worker that can make its call: ${brief(undelivered.reason)}`;
}

/** What has become of its latest call, if a compensation was begun for that. */
function compensationText(state: RunState, task: Task): string | undefined {
  const { compensation, isCompensated } = state.ledger.madeUnder(task).at(-1) ?? {};
  if (!compensation) return undefined;
  if (isCompensated) return `Its call was taken back with ${compensation.tool}.`;
  if (compensation.hasEnded) return "Its call was to be taken back, but a person had it left as it is.";
  return `Its call is to be taken back by ${compensation.id}, which ${ownStanding(state, compensation)}`;
}

/** Where a task stands, in a sentence that has it as its subject, and what has become of its call. */
export const standingOf = (state: RunState, task: Task): string =>
  [ownStanding(state, task), compensationText(state, task)].filter(Boolean).join(" ");

function ownStanding(state: RunState, task: Task): string {
  const blockers = names(blockersOf(state, task));
  const { waitingFor, attempts, error, skippedBecause, queue } = task.context;
  if (task.isPassedOver) return `was passed over, since ${task.result?.passedOver}.`;
  if (task.state === "completed") return attempts > 1 ? `completed, in ${attempts} attempts.` : "completed.";
  if (task.state === "failed") return `failed with ${error?.code}: ${brief(error?.message ?? "")}`;
  if (skippedBecause && task.state === "skipped") return `was skipped, as ${skippedBecause} has no result.`;
  if (task.hasEnded) return `was ${task.state}.`;
  if (state.hasEnded) return `did not finish before the run ended as ${state.phase}.`;
  if (isHalted(state, task)) return "does not go on: the run takes its calls back, and then ends.";
  if (task.state === "queued") return `is queued behind ${blockers}.`;
  if (task.state === "pending") return `has not started: it waits for ${blockers || "its plan to go on"}.`;
  const awaited = awaitedBy(state, task);
  if (awaited) return `is waiting ${awaited}.`;
  if (task.is("retrying"))
    return `is waiting to try a failed model call again${queue ? `, on the queue "${queue}"` : ""}.`;
  const wait = waitForWorker(state, task) ?? (waitingFor && WAITS[waitingFor].inFull(state, task, blockers));
  return wait ?? `is working on attempt ${attempts}.`;
}
