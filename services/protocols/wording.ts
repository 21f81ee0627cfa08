import { undisguised } from "../../packages/core/disguises.ts";
import { unknownCallsText } from "../../packages/core/repeats/wording.ts";
import { shortList } from "../../packages/core/text.ts";
import { hasEnded } from "../../schemas/summary.ts";
import type { Summary } from "../../schemas/types.ts";

export function progressText({ id, tasks, usage }: Summary): string {
  const working = tasks.filter(({ status }) => status === "running").map((task) => task.id);
  const completed = tasks.filter(({ status }) => status === "completed").length;
  const now = working.length > 0 ? ` At work: ${shortList(working)}.` : "";
  return `Run ${id} has completed ${completed} of ${tasks.length} tasks. Model calls: ${usage.modelCalls}.${now}`;
}

export function questionsText({ id: run, questions }: Summary): string {
  const lines = questions.map(({ id, kind, text, options }) => {
    const offered = options.length > 0 ? `\nOptions: ${options.join("; ")}` : "";
    return `${kind === "approval" ? "Approval" : "Question"} ${id}: ${text}${offered}`;
  });
  return undisguised([`Run ${run} waits for a reply.`, ...lines].join("\n"));
}

export const failureText = ({ id, error }: Summary): string =>
  `Run ${id} failed${error ? ` (${error.code}): ${error.message}` : "."}`;

export const warningOf = ({ status, effects }: Summary): string | undefined =>
  (hasEnded(status) && unknownCallsText(effects)) || undefined;

export const askAPerson = ({ id }: Summary): string =>
  `Only a person can reply, in Artel's console or as \`artel show ${id}\` explains.`;
