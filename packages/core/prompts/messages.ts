import { CAPS } from "../../../schemas/caps.ts";
import type { Opaque, ToolCall } from "../../../schemas/model.ts";
import type { Entry, EntryOf } from "../machines/transcript.ts";
import { asText, sliceWhole } from "../text.ts";
import { parseArguments } from "../toolset/arguments.ts";

/**
 * One message of a model request, in no vendor's shape. It is the same object in every request that holds it, so an
 * adapter can serialise it once. A call's `arguments` are always a JSON object.
 */
export type Message = { readonly seq: number } & (
  | { readonly role: "user"; readonly text: string }
  | {
      readonly role: "assistant";
      readonly text: string;
      readonly calls: readonly ToolCall[];
      readonly opaque: Opaque | undefined;
    }
  | {
      readonly role: "tool";
      readonly call: string;
      readonly tool: string;
      readonly text: string;
      readonly isError: boolean;
    }
);

/** The part of a long text that a model is shown, and how to get the rest. */
export function page(text: string, offset: number, source: string, chars: number = CAPS.shownResultChars): string {
  const end = offset + chars;
  if (end >= text.length) return sliceWhole(text, offset, text.length);
  const rest = JSON.stringify({ task: source, offset: end });
  return `${sliceWhole(text, offset, end)}\n[Cut at ${end} of ${text.length} characters. For more, call read_result with ${rest}.]`;
}

function resultText({ call, status, output }: EntryOf<"result">): string {
  const text = page(asText(output), 0, call) || "(no output)";
  if (status === "in_doubt") {
    return `The outcome of this call is unknown: it may or may not have taken effect. Find out before you repeat it. ${text}`;
  }
  return status === "ok" ? text : `Error: ${text}`;
}

const sendable = (call: ToolCall): ToolCall =>
  call.arguments.trim() !== "" && parseArguments(call.arguments) ? call : { ...call, arguments: "{}" };

/** The message of an entry that reads the same whatever else happens in the run. */
export function plainMessage(entry: Exclude<Entry, { kind: "briefing" | "step" }>): Message {
  const { seq } = entry;
  if (entry.kind === "note") return { seq, role: "user", text: entry.text };
  if (entry.kind === "result") {
    return {
      seq,
      role: "tool",
      call: entry.call,
      tool: entry.tool,
      text: resultText(entry),
      isError: entry.status !== "ok",
    };
  }
  const { text, calls, opaque } = entry.reply;
  // Services refuse an empty message.
  const said = text.trim() === "" ? (calls.length ? "" : "(empty reply)") : text;
  return { seq, role: "assistant", text: said, calls: calls.map(sendable), opaque };
}
