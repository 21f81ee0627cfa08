import type { CallToolResult } from "@modelcontextprotocol/server";
import { asText } from "../../../packages/core/text.ts";
import type { Summary } from "../../../schemas/types.ts";
import { askAPerson, failureText, progressText, questionsText, waitsForPerson, warningOf } from "../wording.ts";
import type { RunToolNames } from "./catalog.ts";

function nextStep(summary: Summary, names: RunToolNames, mayReply: boolean): string | undefined {
  const comeBack = `call ${names.wait} with the id "${summary.id}".`;
  if (summary.status === "running") return `It has not ended. For its result, ${comeBack}`;
  if (summary.status !== "waiting") return undefined;
  if (!waitsForPerson(summary))
    return `It goes on by itself once that is over, which may take long. Tell your user. For its result then, ${comeBack}`;
  return mayReply ? `Reply with ${names.reply}.` : `${askAPerson(summary)} Tell your user, and then ${comeBack}`;
}

const STANDING: Record<Summary["status"], (summary: Summary) => string> = {
  running: progressText,
  waiting: (summary) => (waitsForPerson(summary) ? questionsText(summary) : progressText(summary)),
  completed: ({ output = null }) => asText(output),
  failed: failureText,
  cancelled: ({ id }) => `Run ${id} was cancelled.`,
};

/** Some clients show their model only the text, and some only the fields, so each says it all. */
export function resultOf(summary: Summary, names: RunToolNames, mayReply: boolean): CallToolResult {
  const { id, status, output, error, questions, waits } = summary;
  const next = nextStep(summary, names, mayReply);
  const standing = STANDING[status](summary);
  const warning = warningOf(summary);
  return {
    content: [{ type: "text", text: [standing, warning, next].filter(Boolean).join("\n") }],
    structuredContent: { id, status, output, error, questions, waits, warning, next },
    isError: status === "failed" || status === "cancelled",
  };
}

export const refusal = (text: string): CallToolResult => ({ content: [{ type: "text", text }], isError: true });
