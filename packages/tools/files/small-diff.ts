import { diffLines } from "diff";
import type { SmallDiff } from "../../../schemas/events.ts";
import { sliceWhole } from "../../core/text.ts";

const DIFF_ROWS = 12;
const ROW_CHARS = 300;
const DIFF_MS = 50;

export const linesOf = (text: string): string[] => (text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/));

/** The start of a change, for a glance. */
export function smallDiff(before: string, after: string): SmallDiff {
  const ended = (text: string): string => (text === "" || text.endsWith("\n") ? text : `${text}\n`);
  const parts = diffLines(ended(before), ended(after), { timeout: DIFF_MS }) ?? [
    { value: before, added: false, removed: true },
    { value: after, added: true, removed: false },
  ];
  const rows = parts.flatMap(({ value, added, removed }, at) => {
    const lines = linesOf(value);
    if (added || removed) return lines.map((line) => `${added ? "+" : "-"} ${line}`);
    const near = lines.length > 3 ? [lines[0], "…", lines.at(-1)] : lines;
    const shown = at === 0 ? near.slice(-1) : at === parts.length - 1 ? near.slice(0, 1) : near;
    return shown.map((line) => `  ${line}`);
  });
  return { rows: rows.slice(0, DIFF_ROWS).map((row) => sliceWhole(row, 0, ROW_CHARS)), count: rows.length };
}
