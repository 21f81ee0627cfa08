import { event, type Move, note } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import { withChildren } from "../../state/under-review.ts";
import { reopenAround } from "../../task/reopening.ts";
import type { Agent } from "./context.ts";

// A person's message is a plain turn. Whether it was a question or a follow-up shows in what the agent then does.

const GO_ON =
  "The user has your reply. Now go on with your task, unless they have called it off, and end it with its result.";

export const hasUnshownMessage = (state: Run, task: Agent): boolean =>
  state.talk.openFor(state, task).some(({ isShown }) => !isShown);

/** One at a time, so that each gets its own reply. */
export function showMessage(state: Run, task: Agent): Move {
  const open = state.talk.openFor(state, task);
  const next = open.find(({ isShown }) => !isShown);
  if (!next) return undefined;
  const lastShown = open.findLast(({ isShown }) => isShown);
  const awaitsReply = lastShown !== undefined && task.context.repliedSeq < task.context.messageSeq;
  return awaitsReply ? undefined : [note(task, "said", next.text, String(next.seq))];
}

/** Its result no longer stands, and the messages that it has been shown are added to the brief. */
export function takeAsFollowUp(state: Run, task: Agent): Move {
  if (state.talk.shownTo(state, task).length === 0) return undefined;
  const reopened = task.keepsResult ? reopenAround(task, `A person had "${task.id}" go on`) : [];
  return [...reopened, event("task.followed_up", task, {})];
}

export function followUpIfChanged(state: Run, task: Agent): Move {
  const [first] = state.talk.shownTo(state, task);
  if (!first) return undefined;
  const changes = withChildren(task).flatMap((each) => state.files.byTask.get(each) ?? []);
  return changes.some(({ seq }) => seq > (first.heardSeq ?? 0)) ? takeAsFollowUp(state, task) : undefined;
}

/** Text is an answer, unless files have changed. */
export function replyToMessage(state: Run, task: Agent, text: string): Move {
  const isTalking = task.context.isOnlyTalking;
  if (!isTalking && state.talk.shownTo(state, task).length === 0) return undefined;
  return (
    followUpIfChanged(state, task) ?? [event("task.answered", task, { text, next: isTalking ? undefined : GO_ON })]
  );
}
