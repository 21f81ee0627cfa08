export { Decider, decide, firstEvent, type Input } from "./decider.ts";
export {
  type MediaPart,
  type Message,
  mediaOf,
  type Part,
  textContent,
  textOf,
} from "./kinds/agent/prompt/messages.ts";
export type { ToolOffer } from "./kinds/agent/prompt/offers.ts";
export type { ModelRequest } from "./kinds/agent/prompt/request.ts";
export type * from "./outcomes.ts";
export type { Problem } from "./plan/check-steps.ts";
export { entryOf, statusOf, summarize, taskStatus } from "./projections/summary.ts";
export { spentBudget } from "./run/budget.ts";
export { type ForkRequest, forkRun } from "./run/fork.ts";
export { type Origin, originOf } from "./run/origin.ts";
export { RunState } from "./run/run-state.ts";
export { awaitedRequest, effectsOf } from "./task/advance.ts";
export type { Effect, Queued } from "./task/effect.ts";
export type { RuleEnv } from "./task/rule.ts";
export type { Task } from "./task/task.ts";
export { checkTeam } from "./team/check-team.ts";
export { resolveTeam, type TeamExtras } from "./team/resolve-team.ts";
export { teamWarnings } from "./team/warnings.ts";
export type { Validate } from "./toolset/arguments.ts";
export type * from "./work.ts";
