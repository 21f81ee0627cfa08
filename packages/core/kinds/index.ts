import { Step } from "../../../schemas/step.ts";
import type { StepKind } from "../task/kind.ts";
import * as listed from "./steps.ts";

/** In the order of their keys in the schema. */
export const STEP_KINDS: readonly StepKind[] = Object.keys(Step.shape).flatMap((name) =>
  Object.values<StepKind>(listed).filter(({ key }) => key === name),
);

export const kindOf = (step: Step): StepKind => STEP_KINDS.find(({ key }) => step[key] !== undefined) ?? listed.agent;
