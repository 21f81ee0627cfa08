import { excerpt, sliceWhole } from "../text.ts";
import { failureWeight, reportsPass } from "./failure-lines.ts";

/** The part of a long text that a model is shown, and how to get the rest. `source` is what `read_result` calls it. */
export function page(text: string, offset: number, source: string, chars: number): string {
  const end = offset + chars;
  if (end >= text.length) return sliceWhole(text, offset, text.length);
  const rest = JSON.stringify({ task: source, offset: end });
  return `${sliceWhole(text, offset, end)}\n[Cut at ${end} of ${text.length} characters. For more, call read_result with ${rest}.]`;
}

/** From the start of a line, unless the lines there are very long. */
export function lastLines(text: string, chars: number): string {
  if (text.length <= chars) return text;
  const end = sliceWhole(text, text.length - chars, text.length);
  const lineEnd = end.indexOf("\n");
  return lineEnd >= 0 && lineEnd < chars / 2 ? end.slice(lineEnd + 1) : end;
}

function firstLines(text: string, chars: number): string {
  const start = sliceWhole(text, 0, chars);
  const lineEnd = start.lastIndexOf("\n");
  return lineEnd > chars / 2 ? start.slice(0, lineEnd + 1) : start;
}

const SHARE_FOR_START = 0.1;
const SHARE_FOR_END = 0.25;
const LINE_CHARS = 500;
const LINES_BEFORE = 3;
/** Every failure gets its first lines before any gets its whole stack. */
const LINES_AFTER = [0, 4, 40];
const GAP_CHARS = 50;
/** A message that a test suite logs a thousand times would crowd out the one that matters. */
const MAX_HINTS_ALIKE = 2;

/** The lines that report a failure: verdicts, and then hints. Each kind comes before any that repeats. */
function failuresIn(lines: readonly string[]): [verdicts: number[], hints: number[]] {
  const counts = new Map<string, number>();
  const found = lines.flatMap((line, index) => {
    const weight = failureWeight(line);
    if (weight === 0) return [];
    const kind = line.slice(0, LINE_CHARS).replace(/[\da-f-]+/g, (word) => (/\d/.test(word) ? "0" : word));
    const repeats = counts.get(kind) ?? 0;
    counts.set(kind, repeats + 1);
    return weight === 1 && repeats >= MAX_HINTS_ALIKE ? [] : { index, weight, repeats };
  });
  found.sort((a, b) => a.repeats - b.repeats);
  const ofWeight = (wanted: number): number[] => found.flatMap(({ index, weight }) => (weight === wanted ? index : []));
  return [ofWeight(2), ofWeight(1)];
}

/** The indexes of the lines to show. */
function chooseLines(lines: readonly string[], chars: number): Set<number> {
  const chosen = new Set<number>();
  let left = chars;
  const take = (index: number, floor: number): boolean => {
    const line = lines[index];
    if (line === undefined || reportsPass(line)) return false;
    if (chosen.has(index)) return true;
    const cost =
      Math.min(line.length, LINE_CHARS) + 1 + (chosen.has(index - 1) || chosen.has(index + 1) ? 0 : GAP_CHARS);
    if (left - cost < floor) return false;
    left -= cost;
    chosen.add(index);
    return true;
  };
  for (const failures of failuresIn(lines)) {
    for (const after of LINES_AFTER) {
      // Where hundreds fail, the details of the first are worth more than the names of all.
      const floor = after === LINES_AFTER.at(-1) ? 0 : left / 2;
      for (const index of failures) {
        for (let step = 0; step <= after && take(index + step, floor); step++);
        for (
          let step = 1;
          step <= Math.min(after, LINES_BEFORE) && chosen.has(index) && take(index - step, floor);
          step++
        );
      }
    }
  }
  return chosen;
}

const gap = (from: number, to: number): string => `[${to - from} characters left out, from offset ${from}]\n`;

/** The places between two offsets that report a failure, with a mark for each stretch that is left out. */
function failuresBetween(text: string, from: number, to: number, chars: number): string {
  const lines = text.slice(from, to).split("\n");
  const chosen = chooseLines(lines, chars);
  let shown = "";
  let shownTo = from;
  let offset = from;
  for (const [index, line] of lines.entries()) {
    const next = offset + line.length + 1;
    if (chosen.has(index)) {
      shown += `${shownTo < offset ? gap(shownTo, offset) : ""}${line.length > LINE_CHARS ? excerpt(line, LINE_CHARS) : line}\n`;
      shownTo = next;
    }
    offset = next;
  }
  return shownTo < to ? shown + gap(shownTo, to) : shown;
}

function outline(text: string, chars: number, shareForStart: number): { shown: string; cutAt: number } {
  const start = firstLines(text, Math.floor(chars * shareForStart));
  const end = lastLines(text, Math.floor(chars * SHARE_FOR_END));
  const middle = failuresBetween(text, start.length, text.length - end.length, chars - start.length - end.length);
  return { shown: `${start}${start.endsWith("\n") ? "" : "\n"}${middle}${end}`, cutAt: start.length };
}

const MANY_PASSED = 20;

/** A test log with only the first and last of the lines that report a pass, if it has many and that fits. */
export function withoutPasses(text: string, source: string, chars: number): string | undefined {
  const lines = text.split("\n");
  const passes = lines.flatMap((line, index) => (reportsPass(line) ? index : []));
  if (passes.length < MANY_PASSED) return undefined;
  const dropped = new Set(passes.slice(1, -1));
  const rest = lines.filter((_, index) => !dropped.has(index)).join("\n");
  const advice = `[${dropped.size} lines of tests that passed are left out. For all, call read_result with ${JSON.stringify({ task: source })}.]`;
  return rest.length <= chars ? `${rest}\n${advice}` : undefined;
}

/** A failed command's long output: its start, its end, and the places between them that report a failure. */
export const failureExcerpt = (text: string, chars: number): string =>
  text.length <= chars ? text : outline(text, chars, SHARE_FOR_START).shown;

/** The same for a model. A command that succeeded may have been asked to print something, so its start gets more room. */
export function cutOutput(text: string, source: string, chars: number, hasFailed: boolean): string {
  if (text.length <= chars) return text;
  const { shown, cutAt } = outline(text, chars, hasFailed ? SHARE_FOR_START : 1 - 2 * SHARE_FOR_END);
  const rest = JSON.stringify({ task: source, offset: cutAt });
  return `${shown}\n[Cut from ${text.length} characters. For more, call read_result with ${rest}, or with a pattern.]`;
}
