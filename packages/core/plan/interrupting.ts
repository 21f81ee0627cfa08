import type { Plan } from "../state/plan.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { lineOf } from "../state/under-review.ts";
import { isBehind } from "../state/words.ts";

// An agent's plan with a wait may last for weeks. So it returns to the agent for a person's word, or for a failure.

export const isLasting = (plan: Plan): boolean =>
  plan.owner !== undefined && !plan.isKept && plan.steps.some(({ kind }) => kind.onlyWaits);

/** A person has said something to the agent that planned the task, which may be "stop". */
export const awaitsItsPlanner = (state: Run, { plan }: Task): boolean =>
  plan?.owner !== undefined && isBehind(state, plan.owner) && isLasting(plan);

export function mustReturnToOwner(state: Run, plan: Plan): boolean {
  const { owner, lost, context } = plan;
  if (!owner || plan.isKept || plan.state !== "running" || plan.isAbandoned || owner.isUnstarted) return false;
  const hasNewFailure = [...lost].some((task) => task.state === "failed" && task.context.enteredSeq > context.waveSeq);
  if (!(hasNewFailure || isBehind(state, owner)) || !isLasting(plan)) return false;
  return ![...state.busy].some((task) => lineOf(task).some((each) => each.plan === plan));
}
