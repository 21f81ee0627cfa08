import type { Role } from "../../../../../schemas/types.ts";
import { type Message, textContent } from "../../../state/model-request.ts";
import { estimateTokens } from "./tokens.ts";

export const SHARE_FOR_SUMMARY = 0.1;
const TOKENS_PER_WORD = 2;

const mostTokens = ({ contextTokens }: Role): number => Math.floor(contextTokens * SHARE_FOR_SUMMARY);

export function summaryQuestion(role: Role, seq: number): Message {
  const words = Math.floor(Math.min(mostTokens(role), role.maxOutputTokens) / TOKENS_PER_WORD);
  const text = `Your oldest turns are about to be removed to make room, and a summary that you write now takes their place. Your instructions and your task stay. Give your plan and how far you have come, what the user has said, and every finding, decision and open question, with exact names, paths and numbers. Carry over all that still holds from earlier notes of yours. What you leave out is lost. Reply in at most ${words} words, and make no call.`;
  return { seq, role: "user", content: textContent(text) };
}

export function cutSummary(text: string, role: Role): string {
  let kept = text.trim();
  while (estimateTokens(kept) > mostTokens(role))
    kept = kept
      .slice(0, Math.floor((kept.length * mostTokens(role)) / estimateTokens(kept)))
      .replace(/\p{Surrogate}$/u, "");
  return kept;
}
