import { durationMs } from "../../../schemas/duration.ts";
import { own } from "../../../schemas/json.ts";
import type { Draft, Question, Reply, Topic } from "../../../schemas/types.ts";
import { type ReplyTerms, termsIn } from "../../../schemas/upkeep.ts";
import type { Asked } from "../state/context.ts";
import type { Entry } from "../state/ledger/entry.ts";
import { type Calling, event, type Move } from "../state/rule.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { lineOf, withUpstream } from "../state/under-review.ts";
import { answer } from "./calling.ts";
import { fail } from "./stopping.ts";

export interface Asking {
  readonly topic: Topic;
  readonly call?: string;
  /** The one that would run, which for a playbook's check is not the one that was called. */
  readonly tool?: string;
  readonly kind?: Question["kind"];
  readonly text: () => string;
  readonly options?: readonly string[];
  /** In place of the tool's. */
  readonly terms?: ReplyTerms | undefined;
  /** The call may repeat others. With `list`, the reply holds for all of that step's items. */
  readonly repeats?: { readonly earlier: () => readonly Entry[]; readonly list?: Task | undefined } | undefined;
  /** The reply that it has had does not cover it. */
  readonly isOutdated?: boolean;
}

/** Whatever lets a tool run is held to that tool's terms. A repeat is for those who let the step run at all. */
function termsOf(state: Run, task: Task, { topic, tool = task.tool, terms, repeats }: Asking): ReplyTerms {
  if (topic === "step") return task.step;
  if (!["call", "change", "doubt", "compensation"].includes(topic)) return {};
  const { groups, expires } = terms ?? termsIn(own(state.teamOf(task).tools, tool ?? "")?.approval);
  if (groups || !(repeats || topic === "compensation")) return { groups, expires };
  const upstream = lineOf(task.onBehalfOf).flatMap(({ needs }) => withUpstream(needs));
  return { groups: upstream.find(({ step }) => step.groups)?.step.groups, expires };
}

export function askPerson(state: Run, task: Task, asking: Asking): Draft {
  const { topic, call, tool, kind = "approval", text, options = [], repeats } = asking;
  const { groups, expires } = termsOf(state, task, asking);
  return event("person.asked", task, {
    id: `q${state.seq + 1}`,
    kind,
    text: text(),
    options: [...options],
    topic,
    ...(call && { call }),
    ...(tool && { tool }),
    ...(groups && { groups }),
    ...(expires && { expiresMs: durationMs(expires) }),
    ...(repeats && { mayRepeat: true, earlier: repeats.earlier().map(({ seq }) => seq) }),
    ...(repeats?.list && { list: repeats.list.id }),
  });
}

/** A fork asks anew what was still open, and inherits no approval that it has yet to use. */
export function standingQuestion(state: Run, task: Task, topic: Topic, call?: string): Asked | undefined {
  const asked = task.context.questions.findLast((each) => each.topic === topic && each.call === call);
  if (!asked || asked.seq > state.forkedSeq) return asked;
  return asked.reply && (topic === "question" || !approves(asked.reply)) ? asked : undefined;
}

/** Asks a person, waits for the reply, and then goes on with it. */
export function consult(state: Run, task: Task, asking: Asking, proceed: (reply: Reply) => Move): Move {
  const asked = standingQuestion(state, task, asking.topic, asking.call);
  // A change of team may have given the question to other people.
  if (!asked || asking.isOutdated || String(asked.groups) !== String(termsOf(state, task, asking).groups))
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

export const denyCall = (calling: Calling, reply: Reply): Draft[] =>
  answer(calling, "denied", denial(reply), "expired" in reply ? { expired: true } : {});

export const failAsDenied = (task: Task, reply: Reply): Draft[] =>
  fail(task, "expired" in reply ? "expired" : "denied", denial(reply));
