import type { Draft } from "../../../schemas/types.ts";
import { whyUndecidable } from "../plan/condition.ts";
import { failureExcerpt } from "../prompts/cutting.ts";
import { counts, stepOf } from "../state/judges.ts";
import type { Plan } from "../state/plan.ts";
import { event } from "../state/rule.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { lastEntry } from "../state/transcript.ts";
import { teamStepsOf } from "../state/under-review.ts";
import { undoneCallOf } from "./compensating.ts";
import { followUpIfCutOff } from "./follow-ups.ts";
import { dropMessage } from "./inbox.ts";
import { reopenAround } from "./reopening.ts";
import { fail, stop } from "./stopping.ts";

const QUOTED_FEEDBACK_CHARS = 4000;

/** Carries out a review's verdict on one of the tasks that it sends back. */
export function applyVerdict(state: Run): Draft[] | undefined {
  for (const [task, { task: reviewer, rework }] of state.verdicts) {
    if (!rework) continue;
    const { feedback, byPerson } = rework;
    const { reworks } = state.teamOf(task).limits;
    // A verdict that was made again may come after its plan has ended.
    const reopened = reopenAround(stepOf(reviewer), `"${reviewer.id}" sent back "${task.id}"`);
    const counted = !byPerson && task.context.reworks < reworks;
    // One that has yet to begin anew has no work that could be refused, so it is only told.
    if (counted || byPerson || task.isUnstarted) {
      const sentBack = event("task.sent_back", task, { feedback, by: reviewer.id, counted });
      return [...reopened, ...stop(task, sentBack)];
    }
    const message = `"${reviewer.id}" still does not accept "${task.id}" after ${reworks} reworks (limits.reworks). ${failureExcerpt(feedback, QUOTED_FEEDBACK_CHARS)}`;
    const code = reviewer.step.verifies ? "unmet_requirements" : "rework_limit";
    return [...reopened, ...stop(task, event("task.failed", task, { error: { code, message }, feedback }))];
  }
  return undefined;
}

function releasePerson(task: Task): Draft[] | undefined {
  const question = [...task.questions].find((id) => !task.awaits(id));
  return question === undefined ? undefined : [event("person.released", task, { question })];
}

/** Single tasks of a plan that is kept may go back, and its owner's result then no longer stands. */
const undoneMember = ({ result, isPassedOver, everyPlan: [plan] }: Task): Task | undefined =>
  result && !isPassedOver && plan?.isKept && plan.unfinished.size + plan.lost.size > 0
    ? plan.steps.find(({ result }) => !result)
    : undefined;

/** What a step with `each` or `team` is sent back for, those that do its work are. */
function passFeedbackOn(state: Run, task: Task, plan: Plan): Draft[] | undefined {
  const owner = plan.isKept ? plan.owner : undefined;
  const { feedback, sentBackSeq = 0 } = owner?.context ?? {};
  const isDue = feedback !== undefined && task.context.sentBackSeq < sentBackSeq && task.state !== "skipped";
  if (!isDue || plan.isAbandoned || !plan.includes(task)) return undefined;
  if (!owner?.kind.passesFeedbackTo?.(state, owner, task)) return undefined;
  return stop(task, event("task.sent_back", task, { feedback, by: owner.id, counted: false }));
}

/** A step whose call has been taken back is done anew if the run goes on, and so is all that rests on it. */
function redoIfTakenBack(state: Run, task: Task): Draft[] | undefined {
  const undone = state.phase === "running" ? undoneCallOf(state, task) : undefined;
  if (!undone) return undefined;
  const reopened = counts(task) ? reopenAround(task, `The run took back "${task.id}"`) : [];
  return [...reopened, event("task.invalidated", task, { because: undone.compensation?.id ?? task.id })];
}

/** The step of a team that it works in, if what that step needs has changed since the task began. */
const reassignedStep = (state: Run, task: Task): Task | undefined =>
  task.teamStep && teamStepsOf(task).find((above) => above.kind.outdates?.(state, above, task));

/** A result is current exactly while those that it was made from are, and while its parent's conversation is. */
function invalidate(state: Run, task: Task, plan: Plan): Draft[] | undefined {
  // One that is to go on with its conversation hears of changed needs, but not of another input for its team.
  if (task.isUnstarted) {
    const changed = task.context.transcript ? reassignedStep(state, task) : task.kind.whoEndsHeadStart?.(state, task);
    return changed && [event("task.invalidated", task, { because: changed.id })];
  }
  if (!task.isActive && task.state !== "completed" && task.state !== "failed") return undefined;
  const stale = state.resultsOf(task.context.basis).find((used) => used.task.result !== used)?.task;
  const outdated = task.result && task.kind.isOutdated?.(state, task) ? task : undefined;
  const cause =
    stale ??
    outdated ??
    reassignedStep(state, task) ??
    undoneMember(task) ??
    (plan.isStale && task.state === "completed" ? plan.owner : undefined);
  return cause && stop(task, event("task.invalidated", task, { because: cause.id }));
}

function dismiss(state: Run, task: Task, plan: Plan): Draft[] | undefined {
  if (task.hasEnded) return undefined;
  if (state.phase === "cancelling")
    return followUpIfCutOff(state, task) ?? stop(task, event("task.cancelled", task, {}));
  if (task.keepsResult) return counts(task) ? undefined : stop(task, event("task.cancelled", task, {}));
  if (plan.isAbandoned || plan.state === "stopping" || !plan.includes(task)) {
    return stop(task, event(task.isUnstarted ? "task.skipped" : "task.cancelled", task, {}));
  }
  const lost = task.isUnstarted ? plan.lostNeedOf(task) : undefined;
  return lost && [event("task.skipped", task, { because: lost.id })];
}

function failUndecidable(state: Run, task: Task): Draft[] | undefined {
  const problem = task.isActive && whyUndecidable(state, task, task.context.basis);
  return problem ? fail(task, "invalid_input", problem) : undefined;
}

/** An outage fails a child and then its parent. A failure that the parent has already acted on is left alone. */
function plansToRetry(owner: Task): Plan[] {
  if (owner.state !== "failed") return [];
  const actedSeq =
    lastEntry(owner.context.transcript, "reply", ({ reply }) => reply.calls.some(({ name }) => name !== "give_up"))
      ?.seq ?? 0;
  return owner.plans.filter(
    ({ state, context, steps }) =>
      state === "ended" && context.endedSeq > actedSeq && steps.some((step) => step.state === "failed"),
  );
}

function revive(state: Run, task: Task, plan: Plan): Draft[] | undefined {
  if (
    !task.isLost ||
    state.phase !== "running" ||
    plan.isAbandoned ||
    plan.state === "stopping" ||
    !plan.includes(task)
  ) {
    return undefined;
  }
  const { skippedBecause, enteredSeq } = task.context;
  const hasAnotherGo =
    task.state === "skipped"
      ? skippedBecause !== undefined && !plan.lostNeedOf(task)
      : enteredSeq < state.context.resumedSeq;
  // What was stopped with a plan that is kept goes on when that does.
  const wasStopped = plan.isKept && task.state !== "failed" && !plan.lostNeedOf(task);
  if (!hasAnotherGo && !wasStopped) return undefined;
  const reopened = plansToRetry(task).map(({ id }) => event("plan.reopened", task, { plan: id }));
  return [...reopened, event("task.reopened", task, {})];
}

/** Undoes whatever about a task no longer holds. All of this is done before any task moves forward. */
export function makeConsistent(state: Run, task: Task): Draft[] | undefined {
  const { plan } = task;
  return (
    dropMessage(state, task) ??
    releasePerson(task) ??
    (plan &&
      (invalidate(state, task, plan) ??
        redoIfTakenBack(state, task) ??
        dismiss(state, task, plan) ??
        failUndecidable(state, task) ??
        revive(state, task, plan) ??
        passFeedbackOn(state, task, plan)))
  );
}
