import { diffLines } from "diff";
import { count } from "../../../../packages/core/debugging/figures.ts";
import { asText } from "../../../../packages/core/text.ts";
import { isJsonObject, parseJson } from "../../../../schemas/json.ts";
import type { Event, JsonObject, ToolCall } from "../../../../schemas/types.ts";
import { type Block, beside, dim, green, red, row, type Style, stack } from "./blocks.ts";

const DIFF_ROWS = 12;
const OUTPUT_ROWS = 4;
const DIFF_MS = 50;

type Line = readonly [text: string, paint: Style];

function argumentsOf(call: ToolCall): JsonObject {
  const args = parseJson(call.arguments);
  return isJsonObject(args) ? args : {};
}

/** The tool's name, and its first text argument. */
export function callTitle(call: ToolCall): string {
  const subject = Object.values(argumentsOf(call)).find((value) => typeof value === "string");
  return `${call.name} ${subject ?? ""}`.trim();
}

const linesOf = (text: string): string[] => (text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/));

function diffOf(before: string, after: string): Line[] {
  const ended = (text: string): string => (text === "" || text.endsWith("\n") ? text : `${text}\n`);
  const parts = diffLines(ended(before), ended(after), { timeout: DIFF_MS }) ?? [
    { value: before, added: false, removed: true },
    { value: after, added: true, removed: false },
  ];
  return parts.flatMap(({ value, added, removed }, at): Line[] => {
    const lines = linesOf(value);
    if (added || removed) return lines.map((line) => [`${added ? "+" : "-"} ${line}`, added ? green : red]);
    const near = lines.length > 3 ? [lines[0], "…", lines.at(-1)] : lines;
    const shown = at === 0 ? near.slice(-1) : at === parts.length - 1 ? near.slice(0, 1) : near;
    return shown.map((line) => [`  ${line}`, dim]);
  });
}

function smallDiff(before: unknown, after: unknown): Block {
  const lines = diffOf(String(before ?? ""), String(after ?? ""));
  const rows = lines.slice(0, DIFF_ROWS).map(([text, paint]) => row(text, paint));
  const more = lines.length - DIFF_ROWS;
  return stack(...rows, ...(more > 0 ? [row(`… ${count(more, "more line")}`, dim)] : []));
}

/** The last lines of what a command has written. */
export function outputEnd(output: string): Block {
  const lines = linesOf(output.slice(-4000)).filter((line) => line.trim() !== "");
  return beside("    ", stack(...lines.slice(-OUTPUT_ROWS).map((line) => row(line, dim))));
}

/** What is shown under a call that has ended: an edit's diff, the end of a command's output, or why it failed. */
export function callDetail(
  call: ToolCall,
  { status, output }: Event<"tool.completed">["data"],
  isCommand: boolean,
): Block {
  if (status !== "ok" || isCommand) return outputEnd(asText(output));
  const args = argumentsOf(call);
  if (call.name === "edit_file") return beside("    ", smallDiff(args.old, args.new));
  if (call.name === "write_file") return beside("    ", smallDiff("", args.content));
  return stack();
}
