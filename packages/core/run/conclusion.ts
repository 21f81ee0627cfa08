import type { Draft, EventType, Json } from "../../../schemas/types.ts";
import { failureBehindWaits, firstFailure } from "../plan/failure.ts";
import { resultAgent } from "../plan/inputs.ts";
import { isBackWithOwner, mustReturnToOwner } from "../plan/interrupting.ts";
import { planSteps } from "../plan/planned-steps.ts";
import { counts } from "../state/judges.ts";
import type { Plan } from "../state/plan.ts";
import { event } from "../state/rule.ts";
import { agentFor, outlastsFailedReply } from "../state/talk.ts";
import { amendmentsOf, followUp } from "../state/words.ts";
import { budgetShortfall } from "../task/budget.ts";
import { owesAtEnd } from "../task/compensating.ts";
import { fail } from "../task/stopping.ts";
import { whyUnheard } from "../task/unheard.ts";
import { resultStep, rootSteps } from "../team/root-steps.ts";
import { owesVerdicts, repeatVerdicts } from "../verdicts/repeating.ts";
import type { RunState } from "./run-state.ts";

/** A failure in this wave has cost later steps. The owner may want to replace those, so the plan is not over yet. */
const mayBeMended = (plan: Plan): boolean =>
  plan.context.mode === "wave" &&
  plan.state !== "stopping" &&
  !plan.isAbandoned &&
  plan.steps.some(({ state, context }) => state === "skipped" && context.enteredSeq > plan.context.waveSeq);

/** Ends or pauses an agent's plan. The run's own plan ends with the run. */
export function concludePlan(state: RunState, plan: Plan): Draft[] | undefined {
  // A paused plan with a wait does not end: its owner has yet to hear what its last wait came to.
  if (!plan.owner || plan.isEarly || isBackWithOwner(plan)) return undefined;
  if (plan.unfinished.size === 0 && !mayBeMended(plan)) return [event("plan.ended", plan.owner, { plan: plan.id })];
  const isBetweenWaves = plan.state === "running" && plan.context.mode === "wave" && plan.underWay.size === 0;
  const pauses = (isBetweenWaves && !plan.owner.isUnstarted) || mustReturnToOwner(state, plan);
  return pauses ? [event("plan.paused", plan.owner, { plan: plan.id })] : undefined;
}

function completion(state: RunState, output: Json): Draft {
  const message = whyUnheard(state);
  if (message === undefined) return event("run.completed", undefined, { output });
  return event("run.failed", undefined, { error: { code: "unmet_requirements", message }, output });
}

function verdict(state: RunState, root: Plan): Draft {
  const result = root.taskOf(resultStep(state.team));
  const error = firstFailure(root.steps);
  if (!error) return completion(state, result?.result?.output ?? null);
  const kept = error.code === "unmet_requirements" ? result?.lastResult : undefined;
  return event("run.failed", undefined, { error, ...(kept && { output: kept.output }) });
}

/** An amendment that came too late for the result, and for the verifier, is a follow-up. */
function lateAmendment(state: RunState, root: Plan): Draft | undefined {
  const agent = resultAgent(state);
  const last = amendmentsOf(state).at(-1);
  if (!agent || !last || root.steps.some(({ result }) => !result)) return undefined;
  const hearers = [agent, ...root.steps.filter(({ step }) => step.verifies)];
  return hearers.some(({ context }) => context.heardSeq >= last.seq) ? undefined : followUp(agent);
}

/** An agent that has its result goes on for the oldest message that waits for it. */
function takeUpMessage(state: RunState): Draft | undefined {
  for (const open of state.talk.open) {
    const task = agentFor(state, open);
    if (task?.state !== "completed" || task.isPassedOver || task.isAnswering || !counts(task)) continue;
    const { attempts, basis, error, enteredSeq } = task.context;
    if (!error || enteredSeq < Math.max(open.seq, state.context.resumedSeq))
      return event("task.started", task, { attempt: attempts + 1, role: task.role, basis, forMessage: true });
    // Calls in flight are paid for, so they are let finish.
    if (state.busy.size > 0) return undefined;
    const message = `"${task.id}" could not reply to a message, and its result stands: ${error.message}`;
    return event("run.failed", undefined, { error: { code: error.code, message } });
  }
  return undefined;
}

/** Starts the run's own plan, has messages heard and stale verdicts made again, and ends the run. */
function proceed(state: RunState): Draft[] | undefined {
  const { root } = state;
  if (!root)
    return [
      event("plan.started", undefined, { plan: "run", mode: "full", steps: planSteps(state, rootSteps(state.team)) }),
    ];
  const talking = takeUpMessage(state);
  if (talking) return [talking];
  const isDone = root.unfinished.size === 0 && state.repeating.size === 0;
  const amended = isDone ? lateAmendment(state, root) : undefined;
  if (amended) return [amended];
  const { isOnlyAnswering } = state.talk;
  // A reply needs no verdicts, unless its agent turns to a call that cannot be taken back.
  const needsVerdicts = !isOnlyAnswering || state.awaitingVerdicts.size > 0;
  const repeat = needsVerdicts ? repeatVerdicts(state) : undefined;
  if (repeat) return repeat;
  const ending = isDone ? verdict(state, root) : undefined;
  if (ending && (ending.type === "run.failed" || isOnlyAnswering || !owesVerdicts(state))) return [ending];
  const error = failureBehindWaits(state);
  if (error) return [event("run.failed", undefined, { error })];
  // Calls in flight are paid for, so they are let finish. The waiting tasks stay as they are, for `resume`.
  return state.busy.size + state.batches.size === 0 ? stopForBudget(state) : undefined;
}

function stopForBudget(state: RunState): Draft[] | undefined {
  for (const task of state.overBudget) {
    const spent = budgetShortfall(state, task);
    if (!spent) continue;
    const message = `${spent}. Raise the limit, then resume the run with the changed team.`;
    if (task.context.isOnlyTalking && outlastsFailedReply(state)) return fail(task, "budget_exceeded", message);
    return [event("run.failed", undefined, { error: { code: "budget_exceeded", message } })];
  }
  return undefined;
}

/** The last event of a run that is failing or being cancelled. */
function endOf({ phase, context: { error, output } }: RunState): Draft {
  if (phase !== "failing" || !error) return event("run.cancelled", undefined, {});
  return event("run.failed", undefined, { error, ...(output !== undefined && { output }) });
}

const ENDINGS: readonly EventType[] = ["run.completed", "run.failed", "run.cancelled"];

/** A run ends only once its calls have been taken back. */
export function concludeRun(state: RunState): Draft[] | undefined {
  const isTakingBack = state.compensation?.isActive;
  if (state.isEnding) return isTakingBack || owesAtEnd(state) ? undefined : [endOf(state)];
  const drafts = proceed(state);
  const [ending] = drafts?.filter(({ type }) => ENDINGS.includes(type)) ?? [];
  if (ending && isTakingBack) return undefined;
  if (ending?.type === "run.failed" && owesAtEnd(state)) return [event("run.failing", undefined, ending.data)];
  return drafts;
}
