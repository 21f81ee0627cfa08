import type { ToolCall } from "../../../../../schemas/types.ts";
import { cutOutput, page } from "../../../prompts/cutting.ts";
import type { Message } from "../../../state/model-request.ts";
import { textContent } from "../../../state/model-request.ts";
import type { Entry, EntryOf } from "../../../state/transcript.ts";
import { asText } from "../../../text.ts";
import { parseArguments } from "../../../toolset/arguments.ts";

/** How a long tool result is cut. */
export interface Cut {
  readonly chars: number;
  /** A command's failures and summary come late. */
  readonly isCommand: boolean;
}

function resultText({ call, status, output }: EntryOf<"result">, { chars, isCommand }: Cut): string {
  const whole = asText(output);
  const text =
    (isCommand ? cutOutput(whole, call, chars, status !== "ok") : page(whole, 0, call, chars)) || "(no output)";
  if (status === "in_doubt") {
    return `The outcome of this call is unknown: it may or may not have taken effect. Find out before you repeat it. ${text}`;
  }
  return status === "ok" ? text : `Error: ${text}`;
}

const sendable = (call: ToolCall): ToolCall => {
  const args = parseArguments(call.arguments);
  return args && call.arguments.trimStart().startsWith("{") ? call : { ...call, arguments: JSON.stringify(args ?? {}) };
};

/** The message of an entry that reads the same whatever else happens in the run. */
export function plainMessage(entry: Exclude<Entry, { kind: "briefing" | "instructions" | "step" }>, cut: Cut): Message {
  const { seq } = entry;
  if (entry.kind === "note") return { seq, role: "user", content: textContent(entry.text) };
  if (entry.kind === "result") {
    return {
      seq,
      role: "tool",
      call: entry.call,
      tool: entry.tool,
      content: textContent(resultText(entry, cut)),
      isError: entry.status !== "ok",
    };
  }
  const { text, calls, opaque } = entry.reply;
  // Services refuse an empty message.
  const said = text.trim() === "" ? (calls.length ? "" : "(empty reply)") : text;
  return { seq, role: "assistant", content: textContent(said), calls: calls.map(sendable), opaque };
}
