import type { UsageTotal } from "../../schemas/types.ts";

export const count = (amount: number, noun: string): string => `${grouped(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export const grouped = (amount: number): string => String(amount).replace(/\B(?=(\d{3})+$)/g, ",");

export function elapsed(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  const twoDigits = (amount: number): string => String(amount % 60).padStart(2, "0");
  if (minutes === 0) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m${twoDigits(seconds)}s` : `${Math.floor(minutes / 60)}h${twoDigits(minutes)}m`;
}

export const dollars = (cost: number): string => `$${cost.toFixed(cost < 1 ? 4 : 2)}`;

export function usageLine({ modelCalls, inputTokens, outputTokens, cost }: UsageTotal): string {
  const price = cost === null ? "" : `, ${dollars(cost)}`;
  return `${count(modelCalls, "model call")}, ${grouped(inputTokens)} tokens in, ${grouped(outputTokens)} out${price}`;
}

export const QUOTE_MARGIN = "  │ ";

/** Marks every line as somebody else's words, so that none can pass for a line of ours. */
export const quoted = (text: string): string => text.trimEnd().replaceAll("\r\n", "\n").replace(/^/gm, QUOTE_MARGIN);

/** As a shell needs it, for a command that the person is to copy. */
export const shellWord = (word: string): string =>
  /^[\w./:@=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
