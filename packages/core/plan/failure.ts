import type { Failure } from "../../../schemas/types.ts";
import { counts } from "../state/judges.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { lineOf } from "../state/under-review.ts";

/** The error of the task that failed first, if any did. */
export function firstFailure(steps: readonly Task[]): Failure | undefined {
  const [failed] = steps
    .filter((task) => task.state === "failed")
    .sort((a, b) => a.context.enteredSeq - b.context.enteredSeq);
  const error = failed?.context.error;
  if (!error || error.code === "rework_limit" || error.code === "unmet_requirements") return error;
  return { code: error.code, message: `"${failed.id}" failed: ${error.message}` };
}

/** No agent stands above it that could do without it. */
const failsTheRun = (task: Task): boolean =>
  !!task.plan?.includes(task) &&
  lineOf(task.parent).every((above) => above.kind.keepsPlan && above.isActive && counts(above));

/** A run that is bound to fail does not first sit out its waits, which may last for weeks. They stay as they are, for `resume`. */
export function failureBehindWaits({ busy, waits, questions, plans }: Run): Failure | undefined {
  if (busy.size > 0 || questions.size > 0 || waits.size === 0) return undefined;
  return firstFailure([...plans.values()].flatMap(({ lost }) => [...lost].filter(failsTheRun)));
}
