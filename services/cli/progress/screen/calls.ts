import { count } from "../../../../packages/core/debugging/figures.ts";
import { asText } from "../../../../packages/core/text.ts";
import { linesOf, smallDiff } from "../../../../packages/tools/files/small-diff.ts";
import type { SmallDiff } from "../../../../schemas/events.ts";
import { isJsonObject, parseJson } from "../../../../schemas/json.ts";
import type { Event, JsonObject, ToolCall } from "../../../../schemas/types.ts";
import { type Block, beside, dim, green, red, row, type Style, stack } from "./blocks.ts";

const OUTPUT_ROWS = 4;

function argumentsOf(call: ToolCall): JsonObject {
  const args = parseJson(call.arguments);
  return isJsonObject(args) ? args : {};
}

/** The tool's name, and its first text argument. */
export function callTitle(call: ToolCall): string {
  const subject = Object.values(argumentsOf(call)).find((value) => typeof value === "string");
  return `${call.name} ${subject ?? ""}`.trim();
}

const paintOf = (line: string): Style => (line.startsWith("+") ? green : line.startsWith("-") ? red : dim);

function diffBlock({ rows, count: all }: SmallDiff): Block {
  const more = all > rows.length ? [row(`… ${count(all - rows.length, "more line")}`, dim)] : [];
  return beside("    ", stack(...rows.map((line) => row(line, paintOf(line))), ...more));
}

/** The last lines of what a command has written. */
export function outputEnd(output: string): Block {
  const lines = linesOf(output.slice(-4000)).filter((line) => line.trim() !== "");
  return beside("    ", stack(...lines.slice(-OUTPUT_ROWS).map((line) => row(line, dim))));
}

/** What is shown under a call that has ended: an edit's diff, the end of a command's output, or why it failed. */
export function callDetail(
  call: ToolCall,
  { status, output, diff }: Event<"tool.completed">["data"],
  isCommand: boolean,
): Block {
  if (status !== "ok" || isCommand) return outputEnd(asText(output));
  const args = argumentsOf(call);
  if (call.name === "edit_file") return diffBlock(smallDiff(String(args.old ?? ""), String(args.new ?? "")));
  if (call.name === "write_file") return diffBlock(diff ?? smallDiff("", String(args.content ?? "")));
  return stack();
}
