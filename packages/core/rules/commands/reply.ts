import type { CommandOf } from "../../../../schemas/commands.ts";
import { ArtelError } from "../../../../schemas/errors.ts";
import type { Draft } from "../../../../schemas/events.ts";
import type { Topic } from "../../../../schemas/question.ts";
import type { RunState } from "../../state/run-state.ts";
import { quote } from "../../text.ts";
import { event } from "../rule.ts";

/** Here free text could be taken for a yes or for a no, and a guess might let an effect through. */
const YES_OR_NO: readonly Topic[] = ["call", "change", "unconfined"];

export function reply(state: RunState, { id, question: questionId, reply }: CommandOf<"reply">): Draft[] {
  const open = state.phase === "running" ? state.questions : undefined;
  const question = open?.get(questionId);
  if (!question) {
    const ids = [...(open?.keys() ?? [])];
    throw new ArtelError(
      "not_found",
      `Run ${state.id} has no open question ${quote(questionId)}: it is unknown, answered or no longer needed.`,
      ids.length > 0 ? `Open questions: ${ids.join(", ")}.` : "It has no open questions.",
    );
  }
  if ("text" in reply && YES_OR_NO.includes(question.topic)) {
    throw new ArtelError(
      "invalid_request",
      `Question ${questionId} asks for an approval.`,
      "Approve it, or deny it with a reason.",
    );
  }
  return [event("person.replied", question.task, { question: questionId, reply, command: id })];
}
