import type { OpenQuestion } from "../../../packages/core/state/run.ts";
import type { Question, Reply } from "../../../schemas/types.ts";
import { quoted } from "../format.ts";

export interface Prompted extends Question {
  readonly asker: string;
  /** It is an `ask` step that reviews others: a yes accepts them, and anything else sends them back. */
  readonly isReview: boolean;
}

export const promptedOf = (open: OpenQuestion): Prompted => ({
  ...open,
  asker: open.task.id,
  isReview: open.topic === "step" && !!open.task.step.reviews?.length,
});

/** After a prompt is withdrawn, keys that were meant for it must not answer the next one. */
export const GRACE_MS = 700;

/** Past this the question itself has scrolled away above what it shows, so its first line is repeated. */
const LONG_QUESTION_LINES = 20;
const YES = /^(y|yes|approve)[.!]?$/i;
/** "no idea" is not a denial, so a reason follows a bare "n" or a punctuation mark. */
const NO = /^(?:(?:n|no|deny)[.!]?$|(?:n\s|(?:n|no|deny)\s*[,:.])\s*(?<reason>.+)$)/is;

/** Where an option is itself a number, "2" could mean either, so then the options get no numbers. */
const isNumbered = (options: readonly string[]): boolean => !options.some((option) => /^\s*\d+\s*$/.test(option));

function hint({ kind, isReview, options }: Prompted): string {
  if (kind === "approval") return 'Type y to approve, n to deny, or "n: REASON".';
  if (isReview) return "Type y to accept, or write what should change.";
  if (options.length === 0) return "Write your answer.";
  return `Type ${isNumbered(options) ? "a number" : "one of these"}, or write your own answer.`;
}

export function promptText(question: Prompted): string {
  const { id, asker, kind, text, options } = question;
  const listed = options.map((option, at) => `${isNumbered(options) ? `${at + 1}.` : "-"} ${option}`);
  const heading = `${asker} ${kind === "approval" ? "needs your approval" : "asks"} (${id}):`;
  const lines = text.split("\n");
  const reminder = lines.length > LONG_QUESTION_LINES ? ["", lines[0]] : [];
  return `\n${heading}\n${quoted([text, ...reminder, ...listed].join("\n"))}\n${hint(question)}`;
}

/** What a typed line means, or the hint to show if it means nothing yet. An empty line never approves. */
export function readReply(question: Prompted, typed: string): Reply | string {
  const { kind, isReview, options } = question;
  const text = typed.trim();
  if (text === "") return hint(question);
  if ((kind === "approval" || isReview) && YES.test(text)) return { approve: true };
  const denial = NO.exec(text);
  const reason = denial?.groups?.reason;
  if (denial && kind === "approval") return { approve: false, ...(reason && { reason }) };
  if (denial && isReview && !reason) return "Write what should change.";
  const picked = /^\d+$/.test(text) && isNumbered(options) ? options[Number(text) - 1] : undefined;
  return { text: picked ?? text };
}
