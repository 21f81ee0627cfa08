import type { Draft, Question, Reply, Topic } from "../../../schemas/types.ts";
import type { RunState } from "../run/run-state.ts";
import { event, type Move } from "./rule.ts";
import type { Task } from "./task.ts";

export interface Asking {
  readonly topic: Topic;
  readonly call?: string;
  readonly kind?: Question["kind"];
  readonly text: () => string;
  readonly options?: readonly string[];
}

export function askPerson(
  state: RunState,
  task: Task,
  { topic, call, kind = "approval", text, options = [] }: Asking,
): Draft {
  const id = `q${state.seq + 1}`;
  return event("person.asked", task, { id, kind, text: text(), options: [...options], topic, ...(call && { call }) });
}

/** Asks a person, waits for the reply, and then goes on with it. */
export function consult(state: RunState, task: Task, asking: Asking, proceed: (reply: Reply) => Move): Move {
  const asked = task.context.questions.find(({ topic, call }) => topic === asking.topic && call === asking.call);
  if (!asked) return [askPerson(state, task, asking)];
  return asked.reply ? proceed(asked.reply) : "person";
}

export const approves = (reply: Reply): boolean => "approve" in reply && reply.approve;

/** What the person wrote, in whichever kind of reply. */
export const wordsOf = (reply: Reply): string | undefined =>
  "text" in reply ? reply.text : reply.reason?.trim() || undefined;

export const denial = (reply: Reply): string =>
  `The person did not approve${wordsOf(reply) ? `: ${wordsOf(reply)}` : "."}`;
