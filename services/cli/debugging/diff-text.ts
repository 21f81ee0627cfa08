import { structuredPatch } from "diff";
import type { Difference, RunDiff } from "../../../packages/core/debugging/index.ts";
import { clip } from "../../../packages/core/text.ts";
import type { Json } from "../../../schemas/types.ts";

const SHORT_CHARS = 40;
const LINE_CHARS = 400;
const CONTEXT_LINES = 2;
/** Two long texts with little in common take quadratic time to line up, and gain nothing from it. */
const MAX_EDITS = 2000;

function asLines(value: Json | undefined): string[] {
  if (value === undefined) return [];
  if (Array.isArray(value) && value.every((item) => typeof item === "string"))
    return value.flatMap((item) => item.split("\n"));
  return (typeof value === "string" ? value : JSON.stringify(value, undefined, 2)).split("\n");
}

function changedLines(first: readonly string[], second: readonly string[]): string[] {
  const text = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join("");
  const patch = structuredPatch("", "", text(first), text(second), "", "", {
    context: CONTEXT_LINES,
    maxEditLength: MAX_EDITS,
  });
  if (!patch?.hunks.length) return [...first.map((line) => `-${line}`), ...second.map((line) => `+${line}`)];
  return patch.hunks.flatMap(({ lines }, index) => (index === 0 ? lines : [" …", ...lines]));
}

function describe({ path, first, second }: Difference): string {
  const name = path.join(".").replace(/\s/g, " ");
  const short = [first, second].map((value) => (value === undefined ? "(none)" : JSON.stringify(value)));
  if (short.every(({ length }) => length <= SHORT_CHARS)) return `${name}: ${short.join(" → ")}`;
  const lines = changedLines(asLines(first), asLines(second));
  // A list of calls may hold whole files. Any other text is shown in full, since the change may be anywhere in a line.
  const shown = (line: string): string =>
    path.at(-1) === "calls" ? clip(line, LINE_CHARS).replaceAll("\n", " ") : line;
  return [`${name}:`, ...lines.map((line) => `  ${line[0]} ${shown(line.slice(1))}`)].join("\n");
}

export function diffText({ first, second, sharedEvents, differences }: RunDiff): string {
  const history = sharedEvents > 0 ? `, which share events 1 to ${sharedEvents}` : "";
  const body = differences.length > 0 ? differences.map(describe) : ["They do not differ."];
  return [`- ${first} and + ${second}${history}`, "", ...body].join("\n");
}
