import { waitText } from "../../packages/core/debugging/wording.ts";
import { undisguised } from "../../packages/core/disguises.ts";
import { takenBackText, unknownCallsText } from "../../packages/core/repeats/wording.ts";
import { shortList } from "../../packages/core/text.ts";
import { hasEnded } from "../../schemas/summary.ts";
import type { Summary } from "../../schemas/types.ts";

const MAX_WAITS_TOLD = 10;

/** A run may also wait for a time or for data, which asks nothing of its caller. */
export const waitsForPerson = ({ status, questions }: Summary): boolean => status === "waiting" && questions.length > 0;

export function progressText(summary: Summary): string {
  const { id, tasks, usage } = summary;
  if (summary.status === "waiting" && !waitsForPerson(summary)) return waitsText(summary);
  const working = tasks.filter(({ status }) => status === "running").map((task) => task.id);
  const completed = tasks.filter(({ status }) => status === "completed").length;
  const now = working.length > 0 ? ` At work: ${shortList(working)}.` : "";
  return `Run ${id} has completed ${completed} of ${tasks.length} tasks. Model calls: ${usage.modelCalls}.${now}`;
}

/** For a run that waits for nobody's reply. */
function waitsText({ id, waits }: Summary): string {
  const lines = waits.slice(0, MAX_WAITS_TOLD).map((wait) => `Step ${wait.task} waits ${waitText(wait)}.`);
  const more = waits.length - lines.length;
  return [`Run ${id} waits, and needs no reply.`, ...lines, ...(more > 0 ? [`And ${more} more.`] : [])].join("\n");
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
  (hasEnded(status) &&
    [status !== "completed" && takenBackText(effects), unknownCallsText(effects)].filter(Boolean).join("\n")) ||
  undefined;

export const askAPerson = ({ id }: Summary): string =>
  `Only a person can reply, in Artel's console or as \`artel show ${id}\` explains.`;
