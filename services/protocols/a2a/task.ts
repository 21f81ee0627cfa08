import { Task, TaskState } from "@a2a-js/sdk";
import { asText } from "../../../packages/core/text.ts";
import { digest } from "../../../packages/runtime/rule-env.ts";
import { A2A_CONTEXT_KEY } from "../../../schemas/context.ts";
import type { Json } from "../../../schemas/json.ts";
import { hasEnded, type RunStatus, type Summary } from "../../../schemas/summary.ts";
import { askAPerson, failureText, progressText, questionsText, waitsForPerson, warningOf } from "../wording.ts";

const STATES: Record<RunStatus, TaskState> = {
  running: TaskState.TASK_STATE_WORKING,
  waiting: TaskState.TASK_STATE_WORKING,
  completed: TaskState.TASK_STATE_COMPLETED,
  failed: TaskState.TASK_STATE_FAILED,
  cancelled: TaskState.TASK_STATE_CANCELED,
};

export const stateOf = (status: RunStatus, openQuestions: number): TaskState =>
  status === "waiting" && openQuestions > 0 ? TaskState.TASK_STATE_INPUT_REQUIRED : STATES[status];

export const HOW_TO_REPLY =
  'Answer with text, or send a data part: {"question": ID, "text": ANSWER} or {"question": ID, "approve": true or false}.';

export const contextIdOf = ({ id, context }: Summary): string => context[A2A_CONTEXT_KEY] ?? id;

function statusParts(summary: Summary, mayReply: boolean): object[] | undefined {
  const { status, questions } = summary;
  if (hasEnded(status)) {
    const texts = [status === "failed" && failureText(summary), warningOf(summary)].filter(Boolean);
    return texts.length > 0 ? texts.map((text) => ({ text })) : undefined;
  }
  if (!waitsForPerson(summary)) return [{ text: progressText(summary) }];
  const text = `${questionsText(summary)}\n${mayReply ? HOW_TO_REPLY : askAPerson(summary)}`;
  return [{ text }, { data: { questions, mayReply }, mediaType: "application/json" }];
}

const outputPart = (output: Json): object =>
  typeof output === "object" && output !== null
    ? { data: output, mediaType: "application/json" }
    : { text: asText(output), mediaType: "text/plain" };

/** A task is a view of a run, so every gateway shows the same one, ids of messages included. */
export function taskOf(summary: Summary, mayReply: boolean): Task {
  const { id, status, output } = summary;
  const contextId = contextIdOf(summary);
  const parts = statusParts(summary, mayReply);
  const message = parts && {
    messageId: digest(JSON.stringify(parts)),
    taskId: id,
    contextId,
    role: "ROLE_AGENT",
    parts,
  };
  const hasOutput = output !== undefined && (status === "completed" || status === "failed");
  return Task.fromJSON({
    id,
    contextId,
    status: { state: stateOf(status, summary.questions.length), message },
    artifacts: hasOutput ? [{ artifactId: "output", name: "output", parts: [outputPart(output)] }] : [],
  });
}
