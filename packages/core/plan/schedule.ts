import type { Basis } from "../../../schemas/types.ts";
import { holdsSlot } from "../state/batches.ts";
import type { Plan } from "../state/plan.ts";
import { event, type Move } from "../state/rule.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { colleaguesOf } from "./colleagues.ts";
import { whyPassedOver, whyUndecidable } from "./condition.ts";
import { awaitsItsPlanner } from "./interrupting.ts";

// From the last, which is the likeliest to be missing: a step with a thousand needs is looked at a thousand times.
export const hasItsNeeds = ({ needs }: Task): boolean => !needs.findLast((need) => !need.result);

function isReleased({ id, plan, context }: Task): boolean {
  if (plan?.isEarly) return plan.state === "running";
  // A reopened plan's owner may have to wait, and the run could end meanwhile with this step still at work.
  if (plan?.state !== "running" || plan.owner?.isUnstarted) return false;
  const { mode, wave, waveSeq } = plan.context;
  if (plan.isKept) return plan.isListed;
  return mode !== "wave" || (wave.has(id) && context.startedSeq < waveSeq);
}

/** A message may change a result, so nothing is begun on that until the message has been dealt with. */
const awaitsReply = (state: Run, { needs }: Task): boolean =>
  state.talk.open.size > 0 && needs.some((need) => !need.isPassedOver && state.talk.openFor(state, need).length > 0);

/** Whether its plan lets it go, its needs aside. */
export const mayBegin = (state: Run, task: Task): boolean =>
  isReleased(task) && !awaitsReply(state, task) && !awaitsItsPlanner(state, task);

export const basisOf = ({ needs }: Task): Basis =>
  Object.fromEntries(needs.map(({ id, result }) => [id, result?.version ?? 0]));

/** A child team's steps take the slots of the step that calls on it. */
export const keeperOfSlots = (task: Task): Task =>
  task.plan?.isOfTeam && task.parent ? keeperOfSlots(task.parent) : task;

/** A child team's own limit counts only its own steps. */
function isTeamFull(state: Run, { isOfTeam, owner, underWay }: Plan): boolean {
  if (!isOfTeam || !owner) return false;
  return [...underWay].filter(holdsSlot).length >= state.teamUnder(owner).limits.children;
}

/** Starts a step whose needs are met, or queues it while its parent has its fill of children. */
export function schedule(state: Run, task: Task, isQueued: boolean): Move {
  const { plan, step } = task;
  if (!plan || !hasItsNeeds(task) || !mayBegin(state, task))
    return isQueued ? [event("task.dequeued", task, {})] : undefined;
  // One that cannot be decided starts, and fails before it does anything.
  const isConditional = (step.when || task.kind.hasParts) && !whyUndecidable(state, task, basisOf(task));
  const reason = isConditional ? whyPassedOver(state, task, basisOf(task)) : undefined;
  if (reason !== undefined) return [event("task.passed_over", task, { basis: basisOf(task), reason })];
  if (task.kind.takesSlot) {
    const { working, queued } = plan.siblings;
    if (!isQueued && isTeamFull(state, plan)) return undefined;
    const isFull = working.size >= state.teamOf(keeperOfSlots(task)).limits.children;
    if (isQueued ? isFull : isFull || queued.size > 0) return isQueued ? undefined : [event("task.queued", task, {})];
  }
  const attempt = task.context.attempts + 1;
  const colleagues = colleaguesOf(state, task);
  return [
    event("task.started", task, {
      attempt,
      ...(task.role !== undefined && { role: task.role }),
      basis: basisOf(task),
      ...(colleagues && { colleagues }),
    }),
  ];
}
