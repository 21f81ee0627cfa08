import { own } from "../../../schemas/json.ts";
import { Step } from "../../../schemas/step.ts";
import type { Team } from "../../../schemas/types.ts";
import type { StepKind } from "../state/kind.ts";
import { eachOf } from "./each/index.ts";
import { outside } from "./outside/index.ts";
import * as listed from "./steps.ts";

/**
 * All kinds of step begin and end in the same way, and `working` holds the kind's own states. A step whose `when` does
 * not hold is `completed` with the result `null`, and people see it as skipped. A state that may wait has the child
 * states `active` and `waiting`.
 */
export const STEP_KINDS: readonly StepKind[] = Object.keys(Step.shape).flatMap((name) =>
  // So they come in the order of their keys in the schema.
  Object.values<StepKind>(listed).filter(({ key }) => key === name),
);

const FOR_EACH = new Map([...STEP_KINDS, outside].map((kind) => [kind, eachOf(kind)]));

export function kindOf(step: Step, { roles }: Pick<Team, "roles">): StepKind {
  const keyed = STEP_KINDS.find(({ key }) => step[key] !== undefined) ?? listed.agent;
  const kind = own(roles, step.role ?? "")?.agent ? outside : keyed;
  return (step.each && FOR_EACH.get(kind)) || kind;
}
