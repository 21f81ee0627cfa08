import { own } from "../../../schemas/json.ts";
import type { Price, Role, Team, Usage } from "../../../schemas/types.ts";

/** The price of a call with so many input tokens, cached ones included. */
export function priceOf(team: Team, model: string, inputTokens: number): Price | undefined {
  const price = own(team.prices, model);
  return price?.tiers?.findLast(({ above }) => inputTokens > above) ?? price;
}

const TIER_SHARE = 0.5;
/** Claude's price for an entry of an hour, in plain input tokens. */
const LONG_WRITE = 2;

const NOTHING = { inputTokens: 0, outputTokens: 0, reused: true } as const;

/** A reply that is reused comes with the counts of the call that it spares. */
export function priced(team: Team, { model, tier }: Pick<Role, "model" | "tier">, usage: Usage): Usage {
  const price = priceOf(team, model, usage.inputTokens);
  const counts = usage.reused ? NOTHING : { ...usage, ...(tier && { tier }) };
  if (!price) return counts;
  const { inputTokens, cachedInputTokens: read = 0, cacheWriteTokens: written = 0, longWriteTokens: long = 0 } = usage;
  const input =
    (inputTokens - read - written) * price.input +
    read * (price.cachedInput ?? price.input) +
    (written - long) * (price.cacheWrite ?? price.input) +
    long * LONG_WRITE * price.input;
  const output = usage.outputTokens * price.output;
  const ofSearches = ((usage.searches ?? 0) * (own(team.prices, model)?.searches ?? 0)) / 1e3;
  const cost = usage.reused ? 0 : ((tier ? TIER_SHARE : 1) * (input + output)) / 1e6 + ofSearches;
  const saved = (inputTokens * price.input + output) / 1e6 + ofSearches - cost;
  return { ...counts, cost, ...(saved !== 0 && { saved }) };
}
