import type { Usage, UsageTotal } from "../../../schemas/types.ts";

export interface Spending extends UsageTotal {
  readonly cost: number;
  readonly reusedCalls: number;
  readonly batchedCalls: number;
  readonly saved: number;
  readonly hasUnpriced: boolean;
}

export const NO_USAGE: Spending = {
  modelCalls: 0,
  inputTokens: 0,
  outputTokens: 0,
  cachedInputTokens: 0,
  cost: 0,
  reusedCalls: 0,
  batchedCalls: 0,
  saved: 0,
  hasUnpriced: false,
};

export const addUsage = (total: Spending, usage: Usage, replies: number): Spending => ({
  modelCalls: total.modelCalls + (usage.reused ? 0 : replies),
  inputTokens: total.inputTokens + usage.inputTokens,
  outputTokens: total.outputTokens + usage.outputTokens,
  cachedInputTokens: total.cachedInputTokens + (usage.cachedInputTokens ?? 0),
  cost: total.cost + (usage.cost ?? 0),
  reusedCalls: total.reusedCalls + (usage.reused ? replies : 0),
  batchedCalls: total.batchedCalls + (usage.tier === "batch" ? replies : 0),
  saved: total.saved + (usage.saved ?? 0),
  hasUnpriced: total.hasUnpriced || (usage.cost === undefined && !usage.reused),
});

/** To hide the noise of adding fractions. */
const rounded = (dollars: number): number => Number(dollars.toPrecision(12));

export const usageTotal = ({
  hasUnpriced,
  cost,
  reusedCalls,
  batchedCalls,
  saved,
  ...counts
}: Spending): UsageTotal => ({
  ...counts,
  cost: hasUnpriced || counts.inputTokens + counts.modelCalls + reusedCalls === 0 ? null : rounded(cost),
  ...(reusedCalls > 0 && { reusedCalls }),
  ...(batchedCalls > 0 && { batchedCalls }),
  ...(saved > 0 && { saved: rounded(saved) }),
});
