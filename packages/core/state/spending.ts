import type { Usage, UsageTotal } from "../../../schemas/types.ts";

export interface Spending extends UsageTotal {
  readonly cost: number;
  readonly hasUnpriced: boolean;
}

export const NO_USAGE: Spending = {
  modelCalls: 0,
  inputTokens: 0,
  outputTokens: 0,
  cachedInputTokens: 0,
  cost: 0,
  hasUnpriced: false,
};

export const addUsage = (total: Spending, usage: Usage, replies: number): Spending => ({
  modelCalls: total.modelCalls + replies,
  inputTokens: total.inputTokens + usage.inputTokens,
  outputTokens: total.outputTokens + usage.outputTokens,
  cachedInputTokens: total.cachedInputTokens + (usage.cachedInputTokens ?? 0),
  cost: total.cost + (usage.cost ?? 0),
  hasUnpriced: total.hasUnpriced || usage.cost === undefined,
});

export const usageTotal = ({ hasUnpriced, cost, ...counts }: Spending): UsageTotal => ({
  ...counts,
  // Rounded to hide the noise of adding fractions.
  cost: hasUnpriced || counts.inputTokens + counts.modelCalls === 0 ? null : Number(cost.toPrecision(12)),
});
