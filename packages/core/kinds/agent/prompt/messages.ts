import type { Media, Opaque, ToolCall } from "../../../../../schemas/types.ts";
import { cutOutput, page } from "../../../prompts/cutting.ts";
import type { Entry, EntryOf } from "../../../task/transcript.ts";
import { asText } from "../../../text.ts";
import { parseArguments } from "../../../toolset/arguments.ts";

export interface MediaPart {
  readonly type: "media";
  readonly media: Media;
  /** Of an attachment. */
  readonly name?: string | undefined;
  /** A PDF's own text, for a service that takes no PDF. */
  readonly text?: string | undefined;
}

/** A piece of what a message says. */
export type Part = { readonly type: "text"; readonly text: string } | MediaPart;

export const textContent = (text: string): Part[] => [{ type: "text", text }];

export const textOf = ({ content }: Pick<Message, "content">): string =>
  content.reduce((all, part) => (part.type === "text" ? all + part.text : all), "");

export const mediaOf = ({ content }: Pick<Message, "content">): MediaPart[] =>
  content.filter((part) => part.type === "media");

/**
 * One message of a model request, in no vendor's shape. It is the same object in every request that holds it, so an
 * adapter can serialise it once. A call's `arguments` are always a JSON object.
 */
export type Message = { readonly seq: number; readonly content: readonly Part[] } & (
  | { readonly role: "user" }
  | {
      readonly role: "assistant";
      readonly calls: readonly ToolCall[];
      readonly opaque: Opaque | undefined;
    }
  | {
      readonly role: "tool";
      readonly call: string;
      readonly tool: string;
      readonly isError: boolean;
    }
);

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
export function plainMessage(entry: Exclude<Entry, { kind: "briefing" | "step" }>, cut: Cut): Message {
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
