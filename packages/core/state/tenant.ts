import { durationMs } from "../../../schemas/duration.ts";
import { own } from "../../../schemas/json.ts";
import type { CommandOf, Context, Outlay, Share, Team, Usage } from "../../../schemas/types.ts";

/** A budget's time is counted in so many periods. What was spent in one counts until all of it has passed. */
const PERIODS = 60;

/** A run, or the command that starts one. */
export interface Tenanted {
  readonly team: Team;
  readonly labels: Context | undefined;
}

export const tenantOf = ({ team, labels = {} }: Tenanted): string | undefined =>
  (team.tenant && own(labels, team.tenant.by)) || undefined;

export function shareOf(run: Tenanted): Share | undefined {
  const tenant = tenantOf(run);
  const limit = run.team.tenant?.runs;
  return tenant === undefined ? undefined : { name: `${run.team.name} ${tenant}`, ...(limit && { limit }) };
}

export const shareOfStart = ({ team, context }: CommandOf<"start">): Share | undefined =>
  shareOf({ team, labels: context });

export function withOutlay(before: Outlay | undefined, { tenant }: Team, at: string, usage: Usage): Outlay | undefined {
  if (tenant?.per === undefined) return before;
  const perMs = durationMs(tenant.per);
  const periodMs = Math.ceil(perMs / PERIODS);
  const untilMs = Math.ceil(Date.parse(at) / periodMs) * periodMs;
  const periods = before?.periods ?? [];
  const { tokens = 0, cost = 0 } = periods.find((period) => period.untilMs === untilMs) ?? {};
  const others = periods.filter((period) => period.untilMs !== untilMs && period.untilMs > untilMs - perMs);
  const present = { untilMs, tokens: tokens + usage.inputTokens + usage.outputTokens, cost: cost + (usage.cost ?? 0) };
  return { perMs, periods: [...others, present] };
}

/** When a tenant that has spent this will be within its budget again. Undefined if it is now. */
export function overBudgetUntilMs({ tenant }: Team, periods: Outlay["periods"], nowMs: number): number | undefined {
  if (tenant?.per === undefined) return undefined;
  const perMs = durationMs(tenant.per);
  const left = { tokens: tenant.tokens ?? Number.POSITIVE_INFINITY, cost: tenant.cost ?? Number.POSITIVE_INFINITY };
  for (const { untilMs, tokens, cost } of periods.toSorted((a, b) => b.untilMs - a.untilMs)) {
    left.tokens -= tokens;
    left.cost -= cost;
    if (left.tokens <= 0 || left.cost <= 0) return untilMs + perMs > nowMs ? untilMs + perMs : undefined;
  }
  return undefined;
}
