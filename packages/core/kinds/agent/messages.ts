import { event, type Move, note } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import { followUpIfChanged } from "../../task/follow-ups.ts";
import type { Agent } from "./context.ts";

// A person's message is a plain turn.

const GO_ON =
  "The user has your reply. Now go on with your task, unless they have called it off, and end it with its result.";

/** One at a time, so that each gets its own reply. */
export function showMessage(state: Run, task: Agent): Move {
  const open = state.talk.openFor(state, task);
  const next = open.find(({ isShown }) => !isShown);
  if (!next) return undefined;
  const lastShown = open.findLast(({ isShown }) => isShown);
  const awaitsReply = lastShown !== undefined && task.context.repliedSeq < task.context.messageSeq;
  return awaitsReply ? undefined : [note(task, "said", next.text, String(next.seq))];
}

/** Text is an answer, unless files have changed. */
export function replyToMessage(state: Run, task: Agent, text: string): Move {
  const isTalking = task.context.isOnlyTalking;
  if (!isTalking && state.talk.shownTo(state, task).length === 0) return undefined;
  const followUp = followUpIfChanged(state, task);
  if (followUp) return followUp;
  if (isTalking) return [event("task.answered", task, { text })];
  // Once it has begun to act, its text may be only news of work that is half done.
  const hasActed = task.context.hasActed || state.ledger.madeUnder(task).length > 0;
  if (!hasActed && state.talk.isResultReply(state, task)) return undefined;
  return [event("task.answered", task, { text, next: GO_ON })];
}
