import type { Delivery, Draft, FilesChanged } from "../../../schemas/types.ts";
import { type Effect, effectId } from "../state/effect.ts";
import type { Landing, WorkResult } from "../state/outcomes.ts";
import { claimOf, placeOf } from "../state/place.ts";
import { event, type Move, note } from "../state/rule.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { outTo, STAY, type State, type Transitions, to } from "../state/task-chart.ts";
import { lastEntry } from "../state/transcript.ts";
import { lastUndoOf } from "../state/undo.ts";
import { followUp, unheardBy } from "../state/words.ts";
import type { Claim } from "../state/work.ts";
import { asText, excerpt } from "../text.ts";
import { commitSubject } from "./commit-subject.ts";
import { recordSetup, setupInvocations } from "./setup.ts";

const TITLE_CHARS = 300;

export const lacksWorkspace = (state: Run, task: Task): boolean =>
  !task.context.hasWorkspace && claimOf(state, task) !== undefined;

function wasWarnedOfUnmerged({ context: { transcript, startedSeq } }: Task): boolean {
  const warning = lastEntry(transcript, "note", ({ about }) => about === "unmerged");
  return warning !== undefined && warning.seq > startedSeq;
}

function claimFor(state: Run, task: Task): Claim {
  const { delivery, enteredSeq } = task.context;
  return {
    ...placeOf(state, task),
    mode: claimOf(state, task) ?? "shared",
    attempt: task.context.attempts,
    isFollower: state.hasSnapshot,
    seq: enteredSeq,
    lastUndo: lastUndoOf(state),
    warnsOfUnmerged: delivery && !wasWarnedOfUnmerged(task),
    subject: state.team.commit && delivery && !task.kind.givesLog ? commitSubject(delivery.output) : undefined,
    title: excerpt(
      `${task.id}: ${task.kind.gist(task.step) ?? state.context.request}${task.step.item ? ` ${asText(task.step.item.value)}` : ""}`,
      TITLE_CHARS,
    ),
  };
}

const recordSnapshot = (state: Run, task: Task, snapshot: string | undefined): Draft[] =>
  state.hasSnapshot ? [] : [event("workspace.captured", task, { snapshot })];

function recordTurn(state: Run, task: Task, outcome: Extract<WorkResult, { type: "acquired" }>): Draft[] {
  const { snapshot, snapshotFollows, lacks } = outcome;
  // After a restart the workspace is taken again for a task that, by the log, has it.
  if (task.context.hasWorkspace) return snapshotFollows ? [] : recordSnapshot(state, task, snapshot);
  return [
    event("workspace.acquired", task, {
      ...(!state.hasSnapshot && { snapshot }),
      ...(snapshotFollows && { snapshotFollows }),
      ...(lacks?.length && { lacks: [...lacks] }),
    }),
  ];
}

export const acquire = (state: Run, task: Task, lease: number): Effect => ({
  ...effectId(task, "acquire", lease),
  work: () => ({ type: "acquire", claim: claimFor(state, task), setups: setupInvocations(state, task) }),
  on: {
    setUp: ({ tool, result }) => recordSetup(state, task, tool, result),
    acquired: (outcome) => recordTurn(state, task, outcome),
    captured: ({ snapshot }) => recordSnapshot(state, task, snapshot),
  },
});

/** Hands a result on. A task that claimed the workspace first has its files merged or committed. */
export function handIn(state: Run, task: Task, delivery: Delivery): Move {
  if (claimOf(state, task) === undefined) return [event("task.completed", task, delivery)];
  return task.context.hasWorkspace ? [event("task.landing", task, delivery)] : "workspace";
}

export const HANDS_IN: Transitions = { "task.landing": to("landing"), "task.completed": outTo("completed") };

export const recordChanges = (task: Task, changed: FilesChanged | undefined): Draft[] =>
  changed && (changed.count > 0 || changed.gap) ? [event("workspace.changed", task, changed)] : [];

function recordLanding(state: Run, task: Task, landing: Landing): Draft[] {
  const { delivery } = task.context;
  if (!delivery) return [];
  if ("unmerged" in landing)
    return [note(task, "unmerged", `${landing.unmerged}\nThen end your task again, with the whole of your result.`)];
  if (!("conflict" in landing)) {
    const isBehind = unheardBy(state, task).length > 0;
    return [
      ...recordChanges(task, landing.changed),
      isBehind ? followUp(task) : event("task.completed", task, delivery),
    ];
  }
  return [
    note(task, "conflict", `${landing.conflict}\nYour result was not taken. Resolve this, then end your task again.`),
  ];
}

const land = (state: Run, task: Task): Effect[] => [
  {
    ...effectId(task, "land"),
    work: () => ({ type: "land", claim: claimFor(state, task) }),
    on: { landed: ({ landing }) => recordLanding(state, task, landing) },
  },
];

/** A conflict or a warning sends the task back to the state `mending`. */
export const landing = (mending: string): State => ({
  description: "Its files are being merged or committed.",
  tags: "delivered",
  meta: { awaits: land, shows: () => ({ doing: "tool", label: "Handing in" }) },
  on: { "workspace.changed": STAY, "task.completed": outTo("completed"), "task.noted": to(mending) },
});
