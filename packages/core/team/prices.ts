import { own } from "../../../schemas/json.ts";
import type { Team } from "../../../schemas/team.ts";
import type { Price } from "../../../schemas/team-file.ts";

/** The price of a call with so many input tokens, cached ones included. */
export function priceOf(team: Team, model: string, inputTokens: number): Price | undefined {
  const price = own(team.prices, model);
  return price?.tiers?.findLast(({ above }) => inputTokens > above) ?? price;
}
