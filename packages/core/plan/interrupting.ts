import type { Plan } from "../state/plan.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { lineOf } from "../state/under-review.ts";
import { isBehind } from "../state/words.ts";

// An agent's plan with a wait may last for weeks. So it returns to the agent for a person's word, or for a failure.

export const isLasting = (plan: Plan): boolean =>
  plan.owner !== undefined && !plan.isKept && plan.steps.some(({ kind }) => kind.onlyWaits);

/** The plan is its owner's to read now: it has ended, or has paused for the owner's decision. */
export const isBackWithOwner = (plan: Plan): boolean =>
  plan.state === "ended" || (plan.state === "paused" && !plan.isAbandoned && isLasting(plan));

/** An agent that waits for a reopened plan is shown a person's word at once, and has no turn to act on it. */
function hasWordToActOn(state: Run, owner: Task): boolean {
  for (let node = owner.context.transcript; node && node.last.kind !== "reply"; node = node.before) {
    if (node.last.kind === "note" && node.last.about === "told") return true;
  }
  return isBehind(state, owner);
}

/** A person has said something to the agent that planned the task, which may be "stop". */
export const awaitsItsPlanner = (state: Run, { plan }: Task): boolean =>
  plan?.owner !== undefined && hasWordToActOn(state, plan.owner) && isLasting(plan);

export function mustReturnToOwner(state: Run, plan: Plan): boolean {
  const { owner, lost, context } = plan;
  if (!owner || plan.isKept || plan.state !== "running" || plan.isAbandoned || owner.isUnstarted) return false;
  const hasNewFailure = [...lost].some((task) => task.state === "failed" && task.context.enteredSeq > context.waveSeq);
  if (!(hasNewFailure || hasWordToActOn(state, owner)) || !isLasting(plan)) return false;
  return ![...state.busy].some((task) => lineOf(task).some((each) => each.plan === plan));
}
