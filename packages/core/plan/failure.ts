import type { Failure } from "../../../schemas/types.ts";
import type { Plan } from "../state/plan.ts";

/** Why a team's own plan came to no result, if it did not: the error of the step that failed first. */
export function firstFailure({ steps }: Plan): Failure | undefined {
  const [failed] = steps
    .filter((task) => task.state === "failed")
    .sort((a, b) => a.context.enteredSeq - b.context.enteredSeq);
  const error = failed?.context.error;
  if (!error || error.code === "rework_limit" || error.code === "unmet_requirements") return error;
  return { code: error.code, message: `"${failed.id}" failed: ${error.message}` };
}
