import type { Draft } from "../../../../schemas/types.ts";
import { termsOf } from "../../state/batches.ts";
import type { ModelRequest } from "../../state/model-request.ts";
import type { ReportedUsage } from "../../state/outcomes.ts";
import { event } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import type { Task } from "../../state/task.ts";
import { spentBudget } from "../../task/budget.ts";
import { priced, priceOf } from "../../team/prices.ts";
import type { Agent } from "./context.ts";
import { modelRequest } from "./prompt/request.ts";

/** In plain input tokens, where the team has no price for these. */
const USUAL = { input: 1, cachedInput: 0.1, cacheWrite: 1.25 };
const CHANCE_OF_REWORK = 0.4;

export interface Refreshed {
  readonly type: "refreshed";
  readonly task: string;
  readonly usage: ReportedUsage;
}

/** That its conversation will go on. Of a list, few items are sent back, and all would have to be kept. */
function chanceOfReturn(task: Task): number {
  if (task.isActive) return task.is("paying") ? 0 : 1;
  if (task.state !== "completed" || task.partOf) return 0;
  const isUnderReview = [...task.dependents].some(
    ({ hasEnded, step }) => !hasEnded && step.reviews?.includes(task.step.id),
  );
  return isUnderReview ? CHANCE_OF_REWORK : 0;
}

/**
 * The request that keeps an idle agent's last call cached, while all refreshes together cost less than a cold cache is
 * likely to. `count` is how many it has had since that call.
 */
export function refreshOf(state: Run, task: Task, count: number): ModelRequest | undefined {
  const role = state.roleOf(task);
  const team = state.teamOf(task);
  // A refresh sets nothing aside, and the key of a queue's model is elsewhere.
  if (!role || role.queue || role.tier === "batch" || team.limits.reserve || state.team.limits.reserve)
    return undefined;
  if (state.phase !== "running" || spentBudget(state, task) !== undefined) return undefined;
  const price = priceOf(team, role.model, 0);
  const { input, cachedInput = input, cacheWrite = input } = price?.cachedInput === undefined ? USUAL : price;
  if ((count + 1) * cachedInput > chanceOfReturn(task) * (cacheWrite - cachedInput)) return undefined;
  const request = modelRequest(state, task as Agent, role);
  const asked = request.messages.findLastIndex((message) => message.role === "assistant");
  if (!request.caching || request.caching.isLong || asked < 1) return undefined;
  return { ...request, messages: request.messages.slice(0, asked), caching: { ...request.caching, isRefresh: true } };
}

export function recordRefresh(state: Run, { task: id, usage }: Refreshed): Draft[] {
  const task = state.tasks.get(id);
  const role = task && state.roleOf(task);
  if (!role || state.hasEnded) return [];
  const paid = priced(state.teamOf(task), termsOf(task, role), usage);
  // Nobody would have sent it without a cache.
  return [event("cache.refreshed", task, { usage: { ...paid, saved: paid.cost && -paid.cost } })];
}
