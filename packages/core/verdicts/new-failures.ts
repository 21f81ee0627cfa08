import { failureExcerpt } from "../prompts/cutting.ts";
import { failureWeight, reportsPass } from "../prompts/failure-lines.ts";
import { withoutNoise } from "./noise.ts";

const NEW_CHARS = 2000;
/** These move when code or a test is added above them. */
const PLACE = /(?<=\.\w{1,8}):\d+(?::\d+)?|\bline \d+|^\s*(?:not ok \d+|\d+\) )|\[ *\d+%\]/g;
/** Only counts of failures bear on what fails. */
const OTHER_COUNT =
  /\b\d+ (?:passed|passing|skipped|total|items?|warnings?)\b,?|(?<=\.py )[.sxXFE]+ *$|^[.sxXFE]+ *$|\b(?:tests|pass|suites) \d+$|\(\d+\)$/g;

const gistOf = (line: string): string =>
  withoutNoise(line)
    .replace(PLACE, "")
    .replace(OTHER_COUNT, "")
    .replace(/[\s=]+/g, " ")
    .trim();

/** The lines that `now` has more often than `before`, but for those of tests that pass. */
function addedLines(before: string, now: string): string[] {
  const left = new Map<string, number>();
  for (const gist of before.split("\n").map(gistOf)) left.set(gist, (left.get(gist) ?? 0) + 1);
  return now.split("\n").filter((line) => {
    const gist = gistOf(line);
    const times = left.get(gist) ?? 0;
    left.set(gist, times - 1);
    return times <= 0 && gist !== "" && !reportsPass(line);
  });
}

export interface Difference {
  /** `lines`: the output has new ones, which no test runner's mark shows to be failures, as with a compiler's. */
  readonly adds: "failures" | "lines" | "nothing";
  readonly text: string;
}

/** What a failed check's output has that it lacked when it failed before the run. */
export function differenceOf(before: string, now: string): Difference {
  const added = addedLines(before, now);
  const failures = added.filter((line) => failureWeight(line) > 1);
  const shown = (lines: readonly string[]): string => failureExcerpt(lines.join("\n"), NEW_CHARS);
  if (failures.length > 0) return { adds: "failures", text: `New since the run began:\n${shown(failures)}` };
  if (added.length > 0)
    return { adds: "lines", text: `These lines are new since the run began, and may be a failure:\n${shown(added)}` };
  return { adds: "nothing", text: "Nothing in its output is new." };
}
