import type { ToolOffer } from "../../../state/model-request.ts";
import { type Message, mediaOf, textOf } from "../../../state/model-request.ts";

const MESSAGE_OVERHEAD_TOKENS = 4;

/** About four ASCII characters make a token. Other scripts take far more: Cyrillic about two, CJK about one. */
export function estimateTokens(text: string): number {
  if (!/[^\0-\x7f]/.test(text)) return Math.ceil(text.length / 4);
  let quarters = 0;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    quarters += code < 0x80 ? 1 : code < 0x800 ? 2 : 4;
  }
  return Math.ceil(quarters / 4);
}

const counted = new WeakMap<Message | ToolOffer, number>();

function wordsIn(part: Message | ToolOffer): string {
  if (!("role" in part)) return part.name + part.description + JSON.stringify(part.parameters);
  return part.role === "assistant"
    ? textOf(part) + part.calls.map((call) => call.name + call.arguments).join("")
    : textOf(part);
}

export function tokensOf(part: Message | ToolOffer): number {
  let tokens = counted.get(part);
  if (tokens === undefined) {
    const ofMedia = "role" in part ? mediaOf(part).reduce((sum, { media }) => sum + media.tokens, 0) : 0;
    tokens = estimateTokens(wordsIn(part)) + ofMedia + MESSAGE_OVERHEAD_TOKENS;
    counted.set(part, tokens);
  }
  return tokens;
}

export const sumTokens = (parts: readonly (Message | ToolOffer)[]): number =>
  parts.reduce((sum, part) => sum + tokensOf(part), 0);
