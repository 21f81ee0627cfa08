import { isCheck } from "../state/judges.ts";
import type { Result } from "../state/result.ts";
import type { Task } from "../state/task.ts";
import { asText } from "../text.ts";
import { cutOutput, lastLines, page, withoutPasses } from "./cutting.ts";
import { section } from "./notes.ts";

/** Enough for a test runner's summary. */
const SHORT_CHARS = 1000;
const FAILED_CHECK_CHARS = 12_000;

export const failedCheckText = ({ id }: Task, output: string): string =>
  (output.length > SHORT_CHARS ? withoutPasses(output, id, FAILED_CHECK_CHARS) : undefined) ??
  cutOutput(output, id, FAILED_CHECK_CHARS, true);

/** Whether a check's output may be longer than what others are shown of it. */
export const isCutCheck = ({ task, output }: Result): boolean => isCheck(task) && asText(output).length > SHORT_CHARS;

/** A result as others are shown it: whole, unless it is a check's log or passes `chars`. */
export function resultText(result: Result, chars: number = Number.POSITIVE_INFINITY): string {
  const { task, output, rework } = result;
  if (result.passedOver !== undefined) return `null. The step did not run, since ${result.passedOver}.`;
  const text = asText(output);
  if (!isCutCheck(result)) return page(text, 0, task.id, chars);
  if (rework) return failedCheckText(task, text);
  return `The check passed. The end of its ${text.length} characters of output:\n${lastLines(text, SHORT_CHARS)}`;
}

export const resultSection = (result: Result, chars?: number): string =>
  section("result", resultText(result, chars), result.task.isDelegated ? result.task.id : result.task.step.id);
