export { checkTeam } from "./checks/check-team.ts";
export { teamWarnings } from "./checks/warnings.ts";
export { childRunId, holderOf, stepOfChildRun } from "./projections/child-runs.ts";
export { entryOf } from "./projections/entry.ts";
export { statusOf, taskStatus } from "./projections/status.ts";
export { summarize } from "./projections/summary.ts";
export { Decider, decide, firstEvent, type Input } from "./run/decider.ts";
export { type ForkRequest, forkRun } from "./run/fork.ts";
export { RunState } from "./run/run-state.ts";
export type { Effect, Queued } from "./state/effect.ts";
export type { ModelRequest, ToolOffer } from "./state/model-request.ts";
export {
  type MediaPart,
  type Message,
  mediaOf,
  type Part,
  textContent,
  textOf,
} from "./state/model-request.ts";
export { type Origin, originOf } from "./state/origin.ts";
export type * from "./state/outcomes.ts";
export type { RuleEnv } from "./state/rule.ts";
export type { Task } from "./state/task.ts";
export { isOver, type Wait, waitsOf, wakeMs } from "./state/wait.ts";
export type * from "./state/work.ts";
export { awaitedRequest, effectsOf } from "./task/advance.ts";
export { spentBudget } from "./task/budget.ts";
export type { Problem } from "./team/check-steps.ts";
export { resolveTeam, type TeamExtras } from "./team/resolve-team.ts";
export type { Validate } from "./toolset/arguments.ts";
