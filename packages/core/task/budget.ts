import type { EventData } from "../../../schemas/events.ts";
import type { Role } from "../../../schemas/team.ts";
import type { Run } from "../state/run.ts";
import { priceOf } from "../team/prices.ts";

/** Names the budget that is spent, if one is. */
export function spentBudget({ spending, team: { limits } }: Run): string | undefined {
  const tokens = spending.inputTokens + spending.outputTokens;
  if (limits.tokens !== undefined && tokens >= limits.tokens)
    return `${tokens} tokens are spent, and limits.tokens is ${limits.tokens}`;
  if (limits.cost !== undefined && spending.cost >= limits.cost) {
    return `$${spending.cost.toPrecision(4)} is spent, and limits.cost is ${limits.cost}`;
  }
  return undefined;
}

/** Services refuse less, and no useful reply is that short. */
const MIN_OUTPUT_TOKENS = 16;

export type Reservation = Pick<EventData<"model.requested">, "reserved" | "maxOutputTokens">;

/** What a call sets aside under `limits.reserve`. Undefined if it does not fit beside the calls in flight, or at all. */
export function reserve({ team, spending, reserved }: Run, role: Role, inputTokens: number): Reservation | undefined {
  const { tokens = Number.POSITIVE_INFINITY, cost = Number.POSITIVE_INFINITY } = team.limits;
  const { input = 0, cacheWrite = 0, cachedInput = 0, output = 0 } = priceOf(team, role.model, inputTokens) ?? {};
  const inputCost = (inputTokens * Math.max(input, cacheWrite, cachedInput)) / 1e6;
  const costOfToken = output / 1e6;
  let tokensLeft = tokens - spending.inputTokens - spending.outputTokens - inputTokens;
  let costLeft = cost - spending.cost - inputCost;
  for (const other of reserved.values()) {
    tokensLeft = tokensLeft - other.tokens;
    costLeft = costLeft - other.cost;
  }
  const affordable = costLeft < 0 ? 0 : costOfToken === 0 ? tokensLeft : Math.floor(costLeft / costOfToken);
  const most = Math.min(role.maxOutputTokens, tokensLeft, affordable);
  const isCapped = most < role.maxOutputTokens;
  if (isCapped && (reserved.size > 0 || most < MIN_OUTPUT_TOKENS)) return undefined;
  return {
    reserved: { tokens: inputTokens + most, cost: inputCost + most * costOfToken },
    ...(isCapped && { maxOutputTokens: most }),
  };
}

/** Why the tasks that wait for the budget can never go on, if they cannot. Nothing may be in flight. */
export function budgetShortfall(state: Run): string | undefined {
  const { spending, team } = state;
  const { tokens, cost, reserve: reserves } = team.limits;
  const left = [
    tokens !== undefined && `${tokens - spending.inputTokens - spending.outputTokens} tokens of limits.tokens`,
    cost !== undefined && `$${(cost - spending.cost).toPrecision(4)} of limits.cost`,
  ];
  return (
    spentBudget(state) ??
    (reserves ? `The next call does not fit what is left: ${left.filter(Boolean).join(" and ")}` : undefined)
  );
}
