import type { EventData, Role, Team } from "../../../schemas/types.ts";
import type { Run } from "../state/run.ts";
import type { Spending } from "../state/spending.ts";
import type { Task } from "../state/task.ts";
import { teamStepsOf } from "../state/under-review.ts";
import { priceOf } from "../team/prices.ts";

interface Budget {
  readonly team: Team;
  readonly spending: Spending;
  /** The step of the child team whose budget it is. */
  readonly step: Task | undefined;
}

/** The run's budget binds every task, and a child team's binds its own. */
function budgetsOf(state: Run, task: Task | undefined): Budget[] {
  const steps = task ? teamStepsOf(task) : [];
  const ofTeams = steps.map((step) => ({ team: state.teamUnder(step), spending: step.spending, step }));
  return [{ team: state.team, spending: state.spending, step: undefined }, ...ofTeams];
}

const whose = ({ team, step }: Budget): string => (step ? ` of the team "${team.name}"` : "");

function whySpent(budget: Budget): string | undefined {
  const { spending } = budget;
  const { limits } = budget.team;
  const tokens = spending.inputTokens + spending.outputTokens;
  if (limits.tokens !== undefined && tokens >= limits.tokens)
    return `${tokens} tokens are spent, and limits.tokens${whose(budget)} is ${limits.tokens}`;
  if (limits.cost !== undefined && spending.cost >= limits.cost)
    return `$${spending.cost.toPrecision(4)} is spent, and limits.cost${whose(budget)} is ${limits.cost}`;
  return undefined;
}

/** Names the budget of the task's that is spent, if one is. */
export const spentBudget = (state: Run, task: Task | undefined): string | undefined =>
  budgetsOf(state, task).map(whySpent).find(Boolean);

/** Services refuse less, and no useful reply is that short. */
const MIN_OUTPUT_TOKENS = 16;

export type Reservation = Pick<EventData<"model.requested">, "reserved" | "maxOutputTokens">;

/** What is neither spent nor set aside by the calls in flight. */
function leftOf({ reserved }: Run, { team, spending, step }: Budget): { tokens: number; cost: number } {
  const { tokens = Number.POSITIVE_INFINITY, cost = Number.POSITIVE_INFINITY } = team.limits;
  const left = { tokens: tokens - spending.inputTokens - spending.outputTokens, cost: cost - spending.cost };
  for (const [caller, other] of reserved) {
    if (step && !teamStepsOf(caller).includes(step)) continue;
    left.tokens -= other.tokens;
    left.cost -= other.cost;
  }
  return left;
}

const reservingBudgets = (state: Run, task: Task): Budget[] =>
  budgetsOf(state, task).filter(({ team }) => team.limits.reserve);

/** What a call sets aside under `limits.reserve`. Undefined if it does not fit beside the calls in flight, or at all. */
export function reserve(state: Run, task: Task, role: Role, sizeOfInput: () => number): Reservation | undefined {
  const left = reservingBudgets(state, task).map((budget) => leftOf(state, budget));
  if (left.length === 0) return {};
  const inputTokens = sizeOfInput();
  const price = priceOf(state.teamOf(task), role.model, inputTokens);
  const { input = 0, cacheWrite = 0, cachedInput = 0, output = 0 } = price ?? {};
  const inputCost = (inputTokens * Math.max(input, cacheWrite, cachedInput)) / 1e6;
  const costOfToken = output / 1e6;
  const tokensLeft = Math.min(...left.map(({ tokens }) => tokens)) - inputTokens;
  const costLeft = Math.min(...left.map(({ cost }) => cost)) - inputCost;
  const affordable = costLeft < 0 ? 0 : costOfToken === 0 ? tokensLeft : Math.floor(costLeft / costOfToken);
  const most = Math.min(role.maxOutputTokens, tokensLeft, affordable);
  const isCapped = most < role.maxOutputTokens;
  if (isCapped && (state.reserved.size > 0 || most < MIN_OUTPUT_TOKENS)) return undefined;
  return {
    reserved: { tokens: inputTokens + most, cost: inputCost + most * costOfToken },
    ...(isCapped && { maxOutputTokens: most }),
  };
}

function describeLeft(state: Run, budget: Budget): string[] {
  const { tokens, cost } = leftOf(state, budget);
  return [
    Number.isFinite(tokens) && `${tokens} tokens of limits.tokens${whose(budget)}`,
    Number.isFinite(cost) && `$${cost.toPrecision(4)} of limits.cost${whose(budget)}`,
  ].filter((text) => text !== false);
}

/** Why a task that waits for its budget can never go on, if it cannot. Nothing may be in flight. */
export function budgetShortfall(state: Run, task: Task): string | undefined {
  const left = reservingBudgets(state, task).flatMap((budget) => describeLeft(state, budget));
  return (
    spentBudget(state, task) ??
    (left.length > 0 ? `The next call does not fit what is left: ${left.join(" and ")}` : undefined)
  );
}
