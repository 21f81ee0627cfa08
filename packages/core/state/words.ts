import type { Draft, Event } from "../../../schemas/types.ts";
import { event } from "./rule.ts";
import type { Run } from "./run.ts";
import type { Task } from "./task.ts";
import { withChildren, withUpstream } from "./under-review.ts";
import { undoNote } from "./undo.ts";
import { FIRST_WORDING } from "./wording.ts";

/** Something that a person has said or done to a run. With only its text, it amends the brief. */
export interface Word {
  readonly seq: number;
  readonly text: string;
  /** When the work on it began, if that was before it was known to be more than a question. */
  readonly sinceSeq?: number | undefined;
  /** The one task that is told. */
  readonly to?: string | undefined;
  /** The tasks that it sent back. It is for those who judge their work. */
  readonly about?: readonly string[] | undefined;
  /** It is the news of an undo or a redo, which is for every agent. */
  readonly isUndo?: boolean;
  /** An undo or a redo changes what is wanted, so it is shown in its place among what was said. */
  readonly isInOrder?: boolean;
}

/** The feedback of a task that goes on because of an amendment, which it is then shown. */
export const FOLLOW_UP = "The user has added to the brief.";

export const followUp = (task: Task): Draft => event("task.sent_back", task, { feedback: FOLLOW_UP, counted: false });

export const isFollowUp = ({ data }: Event<"task.sent_back">): boolean =>
  data.feedback === FOLLOW_UP && data.by === undefined && data.command === undefined;

export function wordIn({ seq, type, task = "", data }: Event, wording: number): Word | undefined {
  if (type === "run.told") return { seq, text: data.text, to: data.to };
  if ((type === "run.undone" || type === "run.redone") && data.count > 0)
    return { seq, text: undoNote(type, data, wording), isUndo: true, isInOrder: wording > FIRST_WORDING };
  if (type === "task.sent_back" && data.command !== undefined) return { seq, text: data.feedback, about: [task] };
  if (type === "task.completed" && data.rework?.byPerson)
    return { seq, text: data.rework.feedback, about: data.rework.tasks };
  return undefined;
}

export const isAmendment = ({ to, about, isUndo }: Word): boolean => to === undefined && !about && !isUndo;

export const amendmentsOf = ({ words }: Run): Word[] => words.filter(isAmendment);

function judges(task: Task, ids: readonly string[]): boolean {
  if (!task.step.reviews?.length || ids.includes(task.id)) return false;
  const around: Task[] = withUpstream(task.needs).flatMap(withChildren);
  for (let above = task.parent; above; above = above.parent) around.push(above);
  return around.some(({ id }) => ids.includes(id));
}

function isFor(task: Task, { to, about }: Word): boolean {
  if (about) return judges(task, about);
  return to === undefined || to === task.id || to === task.partOf?.id;
}

/** What was said for a task between two seqs. */
export const wordsFor = ({ words }: Run, task: Task, after: number, before = Number.POSITIVE_INFINITY): Word[] =>
  task.kind.listens ? words.filter((word) => word.seq > after && word.seq < before && isFor(task.actsFor, word)) : [];

export const unheardBy = (state: Run, task: Task): Word[] => wordsFor(state, task, task.context.heardSeq);

/** What a person said in sending this very task back, as if they had told it. */
export const sendingsOf = ({ words }: Run, { id }: Task, before: number): Word[] =>
  words.filter(({ seq, about }) => seq < before && about?.includes(id)).map(({ seq, text }) => ({ seq, text, to: id }));

const hasUnshownMessage = (state: Run, task: Task): boolean =>
  state.talk.openFor(state, task).some(({ isShown }) => !isShown);

/** A person has said something that the task has not been shown, so it may do nothing that has an effect. */
export const isBehind = (state: Run, task: Task): boolean =>
  unheardBy(state, task).length > 0 || hasUnshownMessage(state, task);
