import { own } from "../../../schemas/json.ts";
import type { Price, Team, Usage } from "../../../schemas/types.ts";

/** The price of a call with so many input tokens, cached ones included. */
export function priceOf(team: Team, model: string, inputTokens: number): Price | undefined {
  const price = own(team.prices, model);
  return price?.tiers?.findLast(({ above }) => inputTokens > above) ?? price;
}

export function priced(team: Team, model: string, usage: Usage): Usage {
  const price = priceOf(team, model, usage.inputTokens);
  if (!price) return usage;
  const { inputTokens, cachedInputTokens: read = 0, cacheWriteTokens: written = 0 } = usage;
  const input =
    (inputTokens - read - written) * price.input +
    read * (price.cachedInput ?? price.input) +
    written * (price.cacheWrite ?? price.input);
  const ofSearches = ((usage.searches ?? 0) * (own(team.prices, model)?.searches ?? 0)) / 1e3;
  return { ...usage, cost: (input + usage.outputTokens * price.output) / 1e6 + ofSearches };
}
