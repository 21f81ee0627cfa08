import type { Role } from "../../../schemas/team.ts";
import { type Entry, entriesOf, lastEntry } from "../machines/transcript.ts";
import { bullets, paragraphs } from "../prompts/notes.ts";
import { planStanding } from "../prompts/plan-report.ts";
import { isPinned, messageOf, modelRequest } from "../prompts/request.ts";
import { estimateTokens, requestTokens, sumTokens, tokensOf } from "../prompts/tokens.ts";
import type { RunState } from "../state/run-state.ts";
import type { Task } from "../state/task.ts";
import { asText, clip, excerpt } from "../text.ts";
import { asks } from "../toolset/builtins.ts";
import { NOT_APPROVED } from "./people.ts";
import { event, type Move } from "./rule.ts";
import { fail } from "./stopping.ts";

/** Each compaction costs a provider's cache, so it makes room for many turns at once. */
const SHARE_KEPT = 0.5;
const DIGEST_LINE_CHARS = 120;
const TOKENS_PER_DIGEST_LINE = 1000;
const MAX_DIGEST_LINES = 60;
const SHARE_FOR_REPLIES = 0.1;
const QUESTION_CHARS = 300;
const REPLY_CHARS = 4000;

/** What people and other agents told it. Unlike a file, that cannot be read again. */
function repliesAmong(dropped: readonly Entry[]): string[] {
  const calls = new Map<string, string>();
  return dropped.flatMap((entry) => {
    if (entry.kind === "reply") for (const call of entry.reply.calls) calls.set(call.id, call.arguments);
    const isCorrection = entry.kind === "note" && entry.about === "approach" && entry.text.startsWith(NOT_APPROVED);
    if (entry.kind === "note") return entry.about === "answer" || isCorrection ? entry.text : [];
    if (entry.kind !== "result" || !(asks(entry.tool) || entry.status === "denied")) return [];
    return `${entry.tool} ${excerpt(calls.get(entry.call) ?? "", QUESTION_CHARS)}\n${asText(entry.output)}`;
  });
}

/** The newest that fit their share of the context, in order. */
function newestReplies(dropped: readonly Entry[], role: Role): string[] {
  const kept: string[] = [];
  let leftTokens = role.contextTokens * SHARE_FOR_REPLIES;
  for (const reply of repliesAmong(dropped).reverse()) {
    const text = clip(reply, REPLY_CHARS);
    if (estimateTokens(text) > leftTokens) continue;
    leftTokens -= estimateTokens(text);
    kept.unshift(text);
  }
  return kept;
}

/** Says what was done, without a model call: a summary by a model would be one more retelling. */
function digestOf(task: Task, dropped: readonly Entry[], role: Role): string {
  const lines = dropped.flatMap((entry) =>
    entry.kind === "reply" ? entry.reply.calls.map((call) => `${call.name} ${call.arguments}`) : [],
  );
  const replies = newestReplies(dropped, role);
  const shown = Math.min(MAX_DIGEST_LINES, Math.ceil(role.contextTokens / TOKENS_PER_DIGEST_LINE));
  const plans = task.plans.filter((plan) => plan.context.mode !== "single");
  const plan = plans.findLast(({ state }) => state !== "ended") ?? plans.at(-1);
  return paragraphs([
    "Your oldest turns were removed to make room.",
    lines.length > 0 &&
      `The last calls among them:\n${bullets(lines.slice(-shown).map((line) => excerpt(line, DIGEST_LINE_CHARS)))}`,
    replies.length > 0 && `What you were told in them still holds:\n${bullets(replies)}`,
    plan && `Your plan stood as follows:\n${planStanding(plan)}`,
  ]);
}

/** The estimate, or what the service counted last time plus what has been said since, whichever is more. */
function sizeOf(state: RunState, task: Task, role: Role): number {
  const request = modelRequest(state, task, role);
  const last = lastEntry(task.context.transcript, "reply");
  if (!last || last.seq < request.editedSeq) return requestTokens(request);
  const since = request.messages.slice(request.messages.findLastIndex(({ seq }) => seq < last.seq) + 1);
  return Math.max(requestTokens(request), last.reply.usage.inputTokens + sumTokens(since));
}

/** Drops the oldest exchanges, whole, when the next request would come near the model's context size. */
export function makeRoom(state: RunState, task: Task, role: Role): Move {
  const { transcript, compaction, overflowed } = task.context;
  const room = role.contextTokens - Math.min(role.maxOutputTokens, role.contextTokens / 4);
  const size = sizeOf(state, task, role);
  if (size <= room && !overflowed) return undefined;

  const entries = entriesOf(transcript);
  let excess = size - Math.min(room, size) * SHARE_KEPT;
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
  if (through !== undefined) {
    const digest = digestOf(
      task,
      entries.filter(({ seq }) => seq <= through),
      role,
    );
    return [event("context.compacted", task, { through, digest })];
  }
  if (size <= role.contextTokens && !overflowed) return undefined;
  const cause = overflowed ? "the model service says that it does not fit" : `contextTokens is ${role.contextTokens}`;
  return fail(
    task,
    "context_overflow",
    `The brief, the task and the last exchange take about ${size} tokens, and ${cause}. Use a model with a larger context, raise contextTokens, or hand over less.`,
  );
}
