import { durationMs } from "../../../schemas/duration.ts";
import { own } from "../../../schemas/json.ts";
import type { Draft, Question, Reply, Topic } from "../../../schemas/types.ts";
import type { ReplyTerms } from "../../../schemas/upkeep.ts";
import type { RunState } from "../run/run-state.ts";
import { event, type Move } from "./rule.ts";
import type { Task } from "./task.ts";
import { withUpstream } from "./under-review.ts";

export interface Asking {
  readonly topic: Topic;
  readonly call?: string;
  /** The one that would run, which for a playbook's check is not the one that was called. */
  readonly tool?: string;
  readonly kind?: Question["kind"];
  readonly text: () => string;
  readonly options?: readonly string[];
}

/** Whatever lets a tool run is held to that tool's terms. To run a step again is for those who let it run at all. */
function termsOf({ team }: RunState, { step, context, needs }: Task, { topic, tool = step.tool }: Asking): ReplyTerms {
  if (topic === "step") return step;
  if (!["call", "change", "doubt"].includes(topic)) return {};
  const approval = own(team.tools, tool ?? "")?.approval;
  const terms = typeof approval === "object" ? approval : {};
  const isRepeat = step.tool !== undefined && (context.attempts > 1 || topic === "doubt");
  const gate = isRepeat ? withUpstream(needs).find((task) => task.step.groups) : undefined;
  return { ...terms, groups: terms.groups ?? gate?.step.groups };
}

export function askPerson(state: RunState, task: Task, asking: Asking): Draft {
  const { topic, call, tool, kind = "approval", text, options = [] } = asking;
  const id = `q${state.seq + 1}`;
  const { groups, expires } = termsOf(state, task, asking);
  const terms = { ...(groups && { groups }), ...(expires && { expiresMs: durationMs(expires) }) };
  return event("person.asked", task, {
    id,
    kind,
    text: text(),
    options: [...options],
    topic,
    ...(call && { call }),
    ...(tool && { tool }),
    ...terms,
  });
}

/** Asks a person, waits for the reply, and then goes on with it. */
export function consult(state: RunState, task: Task, asking: Asking, proceed: (reply: Reply) => Move): Move {
  const asked = task.context.questions.find(({ topic, call }) => topic === asking.topic && call === asking.call);
  // A change of team may have given the question to other people.
  if (!asked || String(asked.groups) !== String(termsOf(state, task, asking).groups))
    return [askPerson(state, task, asking)];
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
