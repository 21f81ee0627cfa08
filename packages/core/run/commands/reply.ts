import { ArtelError } from "../../../../schemas/errors.ts";
import type { CommandOf, Draft, Topic } from "../../../../schemas/types.ts";
import { fateOf } from "../../replies.ts";
import { event } from "../../state/rule.ts";
import { quote } from "../../text.ts";
import type { RunState } from "../run-state.ts";

/** Here free text could be taken for a yes or for a no, and a guess might let an effect through. */
const YES_OR_NO: readonly Topic[] = ["call", "change", "unconfined", "servers", "check", "compensation"];

export function reply(
  state: RunState,
  { id, question: questionId, reply, byName }: CommandOf<"reply">,
  acceptedMs: number,
): Draft[] {
  // A task may have been stopped earlier in this batch, and its questions not yet released.
  const open = state.openQuestions.filter(({ id, task }) => task.awaits(id));
  const question = open.find(({ id }) => id === questionId);
  if (!question) {
    const ids = open.map(({ id }) => id);
    const replied = state.replies.findLast(({ data }) => data.question === questionId);
    const none = state.isDormant ? "It is a fork, which asks anew once it is resumed." : "It has no open questions.";
    throw new ArtelError(
      "not_found",
      `Run ${state.id} has no open question ${quote(questionId)}: it ${replied ? fateOf(replied) : "is unknown, or no longer needed"}.`,
      ids.length > 0 ? `Open questions: ${ids.join(", ")}.` : none,
    );
  }
  if (question.expiresAt !== undefined && Date.parse(question.expiresAt) <= acceptedMs)
    throw new ArtelError(
      "conflict",
      `Question ${questionId} expired at ${question.expiresAt}, and counts as denied.`,
      "Resume the run to let it go on.",
    );
  const isGate = question.topic === "step" && question.kind === "approval";
  if ("text" in reply && (isGate || YES_OR_NO.includes(question.topic))) {
    throw new ArtelError(
      "invalid_request",
      `Question ${questionId} asks for an approval.`,
      "Approve it, or deny it with a reason.",
    );
  }
  if ("approve" in reply && reply.always && !(reply.approve && question.tool !== undefined)) {
    throw new ArtelError(
      "invalid_request",
      `"always" goes only with the approval of a tool's call, and this reply to ${questionId} is none.`,
      "Reply without it.",
    );
  }
  return [
    event("person.replied", question.task, { question: questionId, reply, command: id, ...(byName && { byName }) }),
  ];
}
