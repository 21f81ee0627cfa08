import type { EquipmentRequest } from "../../core/index.ts";
import { allSteps, type Step } from "./history.ts";
import { standing } from "./standing.ts";

/** What the reviewed tasks and the judges did, and whatever else the run has done to the same files. */
export function stepsToReview(data: string, request: EquipmentRequest): Step[] {
  const { nonce, origins = [], reviewed = [], judges = [], isolation } = request;
  const { steps } = standing(allSteps(data, nonce, origins));
  const isHere = ({ within }: Step): boolean => within === isolation.at(-1);
  const wanted = new Set(reviewed);
  const judging = new Set(judges);
  // A merge stands for all that its worktree saw.
  const isOwn = (step: Step): boolean =>
    wanted.has(step.task) ? !wanted.has(step.within ?? "") : judging.has(step.task) && isHere(step);
  const paths = new Set(steps.filter(isOwn).flatMap(({ changes }) => changes.map(({ path }) => path)));
  return steps.flatMap((step) => {
    if (isOwn(step)) return step;
    const changes = isHere(step) ? step.changes.filter(({ path }) => paths.has(path)) : [];
    return changes.length > 0 ? { ...step, changes, gap: undefined } : [];
  });
}
