import { count, grouped } from "../../packages/core/debugging/figures.ts";
import type { UsageTotal } from "../../schemas/types.ts";

export const dollars = (cost: number): string => `$${cost.toFixed(cost < 1 ? 4 : 2)}`;

export function usageLine({ modelCalls, inputTokens, outputTokens, cost }: UsageTotal): string {
  const price = cost === null ? "" : `, ${dollars(cost)}`;
  return `${count(modelCalls, "model call")}, ${grouped(inputTokens)} tokens in, ${grouped(outputTokens)} out${price}`;
}

/** Undefined if nothing was cached, reused or batched. */
export function savingsLine({ cachedInputTokens, reusedCalls, batchedCalls, saved }: UsageTotal): string | undefined {
  const parts = [
    cachedInputTokens > 0 && `${grouped(cachedInputTokens)} tokens read from the cache`,
    reusedCalls && `${count(reusedCalls, "call")} reused`,
    batchedCalls && `${count(batchedCalls, "call")} batched`,
    saved && `${dollars(saved)} saved`,
  ];
  return parts.filter(Boolean).join(", ") || undefined;
}

export const QUOTE_MARGIN = "  │ ";

/** Marks every line as somebody else's words, so that none can pass for a line of ours. */
export const quoted = (text: string): string => text.trimEnd().replaceAll("\r\n", "\n").replace(/^/gm, QUOTE_MARGIN);

/** As a shell needs it, for a command that the person is to copy. */
export const shellWord = (word: string): string =>
  /^[\w./:@=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
