import { Step } from "../../../schemas/step.ts";
import type { StepKind } from "../task/kind.ts";
import { eachOf } from "./each/index.ts";
import * as listed from "./steps.ts";

/** In the order of their keys in the schema. */
export const STEP_KINDS: readonly StepKind[] = Object.keys(Step.shape).flatMap((name) =>
  Object.values<StepKind>(listed).filter(({ key }) => key === name),
);

const FOR_EACH = new Map(STEP_KINDS.map((kind) => [kind, eachOf(kind)]));

export function kindOf(step: Step): StepKind {
  const kind = STEP_KINDS.find(({ key }) => step[key] !== undefined) ?? listed.agent;
  return (step.each && FOR_EACH.get(kind)) || kind;
}
