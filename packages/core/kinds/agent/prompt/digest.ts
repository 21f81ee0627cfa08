import type { Role } from "../../../../../schemas/types.ts";
import { section } from "../../../prompts/notes.ts";
import { planStanding, standing } from "../../../prompts/plan-report.ts";
import { listCalls } from "../../../repeats/wording.ts";
import type { Plan } from "../../../state/plan.ts";
import type { Run } from "../../../state/run.ts";
import type { Task } from "../../../state/task.ts";
import type { Entry } from "../../../state/transcript.ts";
import { asText, bullets, clip, excerpt, paragraphs } from "../../../text.ts";
import { asks } from "../../../toolset/builtins.ts";
import { estimateTokens } from "./tokens.ts";

const DIGEST_LINE_CHARS = 120;
const TOKENS_PER_DIGEST_LINE = 1000;
const MAX_DIGEST_LINES = 60;
const SHARE_FOR_REQUESTS = 0.15;
const TOKENS_PER_CHILD = 500;
const SHARE_FOR_REPLIES = 0.1;
const QUESTION_CHARS = 300;
const CHILD_CHARS = 80;
const REPLY_CHARS = 4000;

/** What people and other agents told it. Unlike a file, that cannot be read again. */
function repliesAmong(dropped: readonly Entry[]): string[] {
  const calls = new Map<string, string>();
  let hasReplied = false;
  return dropped.flatMap((entry) => {
    if (entry.kind === "reply") for (const call of entry.reply.calls) calls.set(call.id, call.arguments);
    // The first note on the approach asks for it, before any reply. Each later one is a person's correction.
    const isCorrection = entry.kind === "note" && entry.about === "approach" && hasReplied;
    hasReplied ||= entry.kind === "reply";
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

/** A request is never retold. But in a long chat, the oldest that have been dealt with must make room. */
function requestsAmong(state: Run, task: Task, dropped: readonly Entry[], role: Role): string | false {
  const seqs = new Set(dropped.map(({ seq }) => seq));
  const requests = state.talk.standingFor(state, task).filter(({ heardSeq = 0 }) => seqs.has(heardSeq));
  const quoted: string[] = [];
  let leftTokens = role.contextTokens * SHARE_FOR_REQUESTS;
  for (const { text, reply } of requests.reverse()) {
    const said = section("message", text);
    leftTokens -= estimateTokens(said);
    if (leftTokens < 0 && reply !== undefined) break;
    quoted.unshift(said);
  }
  const which =
    quoted.length < requests.length
      ? `The user's last ${quoted.length} messages in them follow. They outrank`
      : "The user wrote this in them. It outranks";
  return quoted.length > 0 && `${which} the brief, and the later wins.\n${quoted.join("\n")}`;
}

/** The tasks that it has handed out, but for the steps of `listed`. */
function childrenNote(state: Run, task: Task, listed: Plan | undefined, most: number): string | false {
  const children = task.plans.flatMap((plan) => (plan === listed ? [] : plan.steps));
  const lines = children.slice(-most).map((child) => {
    return `${child.id} (${excerpt(state.kindOf(child.step).describe(child.step), CHILD_CHARS)}): ${excerpt(standing(child), DIGEST_LINE_CHARS)}`;
  });
  return lines.length > 0 && `The tasks that you handed out, whose results read_result opens:\n${bullets(lines)}`;
}

interface OwnNotes {
  readonly summary: string | undefined;
  /** If not, it is from an earlier compaction, and the list of calls has to serve for the rest. */
  readonly coversAll: boolean;
}

/** What stands in for the dropped turns. What must not be retold wrongly is taken from the log, and not from the summary. */
export function digestOf(
  state: Run,
  task: Task,
  dropped: readonly Entry[],
  role: Role,
  { summary, coversAll }: OwnNotes,
): string {
  const lines = dropped.flatMap((entry) =>
    entry.kind === "reply" ? entry.reply.calls.map((call) => `${call.name} ${call.arguments}`) : [],
  );
  const replies = newestReplies(dropped, role);
  const shown = Math.min(MAX_DIGEST_LINES, Math.ceil(role.contextTokens / TOKENS_PER_DIGEST_LINE));
  const acted = state.ledger
    .madeUnder(task)
    .flatMap(({ isGuarded, line }) => (isGuarded && line.outcome !== "not_done" ? line : []))
    .slice(-shown);
  const plans = task.plans.filter((plan) => plan.context.mode !== "single");
  const plan = plans.findLast(({ state }) => state !== "ended") ?? plans.at(-1);
  return paragraphs([
    "Your oldest turns were removed to make room.",
    requestsAmong(state, task, dropped, role),
    summary !== undefined && `Your own notes on them:\n${section("notes", summary)}`,
    !coversAll &&
      lines.length > 0 &&
      `The last calls among them:\n${bullets(lines.slice(-shown).map((line) => excerpt(line, DIGEST_LINE_CHARS)))}`,
    replies.length > 0 && `What you were told in them still holds:\n${bullets(replies)}`,
    acted.length > 0 && `These calls have been made. Do not do again what they did:\n${listCalls(acted)}`,
    childrenNote(state, task, plan, Math.ceil(role.contextTokens / TOKENS_PER_CHILD)),
    plan && `Your plan stood as follows, and read_result opens its results:\n${planStanding(plan)}`,
  ]);
}
