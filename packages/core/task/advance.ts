import { CAPS } from "../../../schemas/caps.ts";
import { formatDuration } from "../../../schemas/duration.ts";
import { nestsDeeperThan, TOO_DEEP } from "../../../schemas/json.ts";
import type { Draft } from "../../../schemas/types.ts";
import { termsOf } from "../state/batches.ts";
import { type Effect, effectId } from "../state/effect.ts";
import type { ModelRequest } from "../state/model-request.ts";
import type { Outcome } from "../state/outcomes.ts";
import { event, type RuleEnv } from "../state/rule.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { isOver } from "../state/wait.ts";
import { priced } from "../team/prices.ts";
import { compare } from "../verdicts/comparison.ts";
import { takeQuestion } from "./inbox.ts";
import { fail } from "./stopping.ts";
import { acquire } from "./workspace.ts";

/** An outcome's own, around the data that it carries. */
const WRAPPING_LEVELS = 8;

/** Moves a task one step forward: ends a wait whose time has come, or follows the rule of the state that it is in. */
export function advance(state: Run, task: Task, env: RuleEnv): readonly Draft[] | undefined {
  const delivered = takeQuestion(task);
  if (delivered) return delivered;
  const waits = state.waits.get(task);
  const ended = waits?.find((wait) => isOver(wait, env))?.atTime?.(env);
  if (ended || !task.now.rule) return ended;
  const move = task.now.rule(state, task, env);
  // A wait ends as soon as the rule has anything else to say.
  if (typeof move !== "string") return task.is("waiting") ? [event("task.continued", task, {})] : move;
  return task.context.waitingFor === move ? undefined : [event("task.waiting", task, { for: move })];
}

function deadline(task: Task, deadlineMs: number): Effect {
  const { startedSeq, workedMs, workingSinceMs } = task.context;
  const dueMs = workingSinceMs + deadlineMs - workedMs;
  const message = `It worked for ${formatDuration(deadlineMs)} without a result. Raise "deadline", or resume the run.`;
  return {
    ...effectId(task, "deadline", `${startedSeq} ${dueMs}`),
    work: () => ({ type: "deadline", dueMs }),
    on: { due: () => fail(task, "deadline_exceeded", message) },
  };
}

/** What should be running for a task. The runtime starts what is missing and aborts what is not listed. */
export function effectsOf(state: Run, task: Task): Effect[] {
  if (!state.mayMove(task)) return [];
  const comparing = state.comparison?.check === task ? [compare(state, state.comparison)] : [];
  if (!task.isActive) return comparing;
  const { lease } = task.context;
  const effects = task.now.awaits?.(state, task) ?? [];
  if (task.kind.keepsRunning) effects.unshift(...task.kind.keepsRunning(state, task));
  if (lease !== undefined && !task.awaitsConsent) effects.unshift(acquire(state, task, lease));
  const deadlineMs = state.roleOf(task)?.deadlineMs;
  if (deadlineMs !== undefined && !task.is("waiting") && !task.is("delivered"))
    effects.push(deadline(task, deadlineMs));
  return comparing.length > 0 ? [...effects, ...comparing] : effects;
}

/** The outcome of an effect that nobody awaits any more is dropped, but what it cost still counts. */
export function recordOutcome(state: Run, outcome: Outcome, env: RuleEnv): Draft[] {
  const task = state.tasks.get(outcome.effect.task);
  if (!task || state.hasEnded) return [];
  const effect = effectsOf(state, task).find(({ key }) => key === outcome.effect.key);
  if (!effect) {
    const role = state.roleOf(task);
    const usage = outcome.type === "model" && outcome.result.usage;
    return role && usage
      ? [event("model.discarded", task, { usage: priced(state.teamOf(task), termsOf(task, role), usage) })]
      : [];
  }
  const isTooDeep = nestsDeeperThan(outcome, CAPS.dataLevels + WRAPPING_LEVELS);
  const kept = isTooDeep ? insteadOf(outcome, effect, `What came back ${TOO_DEEP}, and cannot be kept.`) : outcome;
  const record = effect.on[kept.type] as ((outcome: Outcome, env: RuleEnv) => Draft[]) | undefined;
  if (record) return record(kept, env);
  return kept.type === "broke" ? fail(task, "workspace_error", kept.message) : [];
}

/** What may be recorded in place of an outcome whose events have a flaw, the least loss first. */
export function standInsFor(state: Run, outcome: Outcome, flaw: string): Outcome[] {
  const task = state.tasks.get(outcome.effect.task);
  const effect = task && effectsOf(state, task).find(({ key }) => key === outcome.effect.key);
  const uncounted = outcome.type === "model" ? [{ ...outcome, result: { ...outcome.result, usage: undefined } }] : [];
  return effect ? [...uncounted, insteadOf(outcome, effect, `What came back cannot be kept: ${flaw}.`)] : uncounted;
}

/** Whatever adapter it came through, it could not be written to the log. A `once` call that succeeded has acted. */
function insteadOf(outcome: Outcome, { isOnce, kind }: Effect, message: string): Outcome {
  const { effect } = outcome;
  const changed = outcome.type === "model" ? outcome.changed : undefined;
  if (kind === "model" || kind === "batch")
    return { effect, type: "model", result: { kind: "fatal", message }, changed };
  if (outcome.type !== "tool") return { effect, type: "broke", message };
  const { status } = outcome.result;
  return { ...outcome, result: { status: isOnce && status !== "held" ? status : "failed", output: message } };
}

/** The request of the model call that a task awaits, if it awaits one. */
export function awaitedRequest(state: Run, task: Task): ModelRequest | undefined {
  const work = task.now
    .awaits?.(state, task)
    .find(({ kind }) => kind === "model" || kind === "batch")
    ?.work({});
  return work?.type === "model" || work?.type === "batch" ? work.request : undefined;
}
