import type { EventData, Role } from "../../../../schemas/types.ts";
import { event, type Move } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import { entriesOf, lastEntry } from "../../state/transcript.ts";
import { fail } from "../../task/stopping.ts";
import type { Agent } from "./context.ts";
import { conversationOf, isPinned, messageOf } from "./prompt/conversation.ts";
import { digestOf } from "./prompt/digest.ts";
import { editedSeqOf, requestTokens } from "./prompt/request.ts";
import { cutSummary, SHARE_FOR_SUMMARY, summaryQuestion } from "./prompt/summary.ts";
import { sumTokens, tokensOf } from "./prompt/tokens.ts";

/** Each compaction costs a provider's cache, so it makes room for many turns at once. */
const SHARE_KEPT = 0.5;
const MIN_RESULT_CHARS = 200;
const MIN_SUMMARY_TOKENS = 200;
const SHRINKING = 0.75;

/** The estimate, or what the service counted last time plus what has been said since, whichever is more. */
export function sizeOf(state: Run, task: Agent, role: Role): number {
  const estimate = requestTokens(state, task, role);
  const last = lastEntry(task.context.transcript, "reply");
  // A service that searches reads the conversation again after each search, and counts every reading.
  if (!last || last.seq < editedSeqOf(task) || last.reply.usage.searches) return estimate;
  const { messages } = conversationOf(state, task);
  const since = messages.slice(messages.findLastIndex(({ seq }) => seq < last.seq) + 1);
  return Math.max(estimate, last.reply.usage.inputTokens + sumTokens(since));
}

/** Drops the oldest exchanges, whole, but never the last. */
function dropOldest(state: Run, task: Agent, role: Role, tokens: number): Move {
  const { transcript, compaction } = task.context;
  const entries = entriesOf(transcript);
  let excess = tokens;
  let through: number | undefined;
  let isFirstExchange = true;
  for (const entry of entries.filter(({ seq }) => seq > (compaction?.through ?? 0))) {
    if (entry.kind === "reply") {
      if (!isFirstExchange) through = entry.seq - 1;
      if (!isFirstExchange && excess <= 0) break;
      isFirstExchange = false;
    }
    if (!isPinned(task, entry)) excess -= tokensOf(messageOf(state, task, entry));
  }
  if (through === undefined) return undefined;
  const dropped = entries.filter(({ seq }) => seq <= through);
  const fresh = cutSummary(task.context.summary ?? "", role);
  const summary = fresh || compaction?.summary;
  const digest = digestOf(state, task, dropped, role, { summary, coversAll: fresh !== "" });
  return [event("context.compacted", task, { through, digest, summary })];
}

/** Cuts the results that are left to one length, so that they take half of the room that all else leaves. */
function cutFurther(state: Run, task: Agent, role: Role, shareThatFits: number): Move {
  const { through = 1, digest = "", summary } = task.context.compaction ?? {};
  const shown = entriesOf(task.context.transcript).filter((entry) => entry.seq > through || isPinned(task, entry));
  const tokensAt = (limit?: number): number => sumTokens(shown.map((entry) => messageOf(state, task, entry, limit)));
  const now = tokensAt();
  const least = tokensAt(MIN_RESULT_CHARS);
  const room = now - requestTokens(state, task, role) * (1 - shareThatFits);
  if (least >= now || least > room) return undefined;
  let resultChars = 4 * now;
  while (resultChars > MIN_RESULT_CHARS && tokensAt(resultChars) > least + (room - least) * SHARE_KEPT)
    resultChars = Math.max(Math.floor(resultChars * SHRINKING), MIN_RESULT_CHARS);
  return [event("context.compacted", task, { through, digest, summary, resultChars })];
}

type Request = EventData<"model.requested">;

/** It is asked about its whole conversation or, if that does not fit, about all but the last exchange, which stays. */
function askForSummary(state: Run, task: Agent, role: Role, request: Request): Move {
  const { summary, overflowed, transcript } = task.context;
  // A side turn is over in a few turns, and changes nothing.
  if (summary !== undefined || overflowed || task.actsFor !== task) return undefined;
  const { messages } = conversationOf(state, task);
  const most = request.maxOutputTokens ?? role.maxOutputTokens;
  const roomAfterAll = role.contextTokens - sizeOf(state, task, role) - tokensOf(summaryQuestion(role, 0));
  const lastReply = lastEntry(transcript, "reply")?.seq ?? 0;
  const takesAll = roomAfterAll >= Math.min(most, role.contextTokens * SHARE_FOR_SUMMARY);
  const room = roomAfterAll + (takesAll ? 0 : sumTokens(messages.filter(({ seq }) => seq >= lastReply)));
  if (room < Math.min(most, MIN_SUMMARY_TOKENS)) return undefined;
  const summaryOf = takesAll ? state.seq : lastReply - 1;
  return [event("model.requested", task, { ...request, summaryOf, ...(room < most && { maxOutputTokens: room }) })];
}

/** Makes room when the next request would come near the model's context size. */
export function makeRoom(state: Run, task: Agent, role: Role, request: Request): Move {
  const { overflowed } = task.context;
  const room = role.contextTokens - Math.min(role.maxOutputTokens, role.contextTokens / 4);
  const size = sizeOf(state, task, role);
  if (size <= room && !overflowed) return undefined;
  const dropping = dropOldest(state, task, role, size - Math.min(room, size) * SHARE_KEPT);
  const move = dropping
    ? (askForSummary(state, task, role, request) ?? dropping)
    : cutFurther(state, task, role, Math.min(room / size, 1));
  if (move || (size <= role.contextTokens && !overflowed)) return move;
  const cause = overflowed ? "the model service says that it does not fit" : `contextTokens is ${role.contextTokens}`;
  return fail(
    task,
    "context_overflow",
    `The brief, the task and the last exchange take about ${size} tokens, and ${cause}. Use a model with a larger context, raise contextTokens, or hand over less.`,
  );
}
