import type { RunState } from "./run-state.ts";

/** Names the budget that is spent, if one is. */
export function spentBudget({ spending, team: { limits } }: RunState): string | undefined {
  const tokens = spending.inputTokens + spending.outputTokens;
  if (limits.tokens !== undefined && tokens >= limits.tokens)
    return `${tokens} tokens are spent, and limits.tokens is ${limits.tokens}`;
  if (limits.cost !== undefined && spending.cost >= limits.cost) {
    return `$${spending.cost.toPrecision(4)} is spent, and limits.cost is ${limits.cost}`;
  }
  return undefined;
}
