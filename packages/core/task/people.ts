import { durationMs } from "../../../schemas/duration.ts";
import { own } from "../../../schemas/json.ts";
import type { Draft, Question, Reply, Topic } from "../../../schemas/types.ts";
import type { ReplyTerms } from "../../../schemas/upkeep.ts";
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

/** Whatever lets a tool run is held to that tool's terms. */
function termsOf({ team }: RunState, { step, context }: Task, topic: Topic, call: string | undefined): ReplyTerms {
  if (topic === "step") return step;
  const name = context.calls.find(({ id }) => id === call)?.name ?? step.tool ?? "";
  const approval = ["call", "change", "doubt"].includes(topic) && own(team.tools, name)?.approval;
  return typeof approval === "object" ? approval : {};
}

export function askPerson(
  state: RunState,
  task: Task,
  { topic, call, kind = "approval", text, options = [] }: Asking,
): Draft {
  const id = `q${state.seq + 1}`;
  const { groups, expires } = termsOf(state, task, topic, call);
  const terms = { ...(groups && { groups }), ...(expires && { expiresMs: durationMs(expires) }) };
  return event("person.asked", task, {
    id,
    kind,
    text: text(),
    options: [...options],
    topic,
    ...(call && { call }),
    ...terms,
  });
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
  "expired" in reply
    ? "The approval expired before anybody replied, so it counts as denied."
    : `The person did not approve${wordsOf(reply) ? `: ${wordsOf(reply)}` : "."}`;
