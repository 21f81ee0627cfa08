import { isJsonObject, parseJson, parseStored } from "../../../../schemas/json.ts";

export const THINK = "<think>";
export const END_THINK = "</think>";

/** Some chat templates write the opening tag themselves, so that the reply holds only the closing one. */
export function afterUnopenedThinking(text: string): string | undefined {
  if (text.includes(THINK) || !/<\/think>[^\S\n]*\n|\n<\/think>$/.test(text)) return undefined;
  return text.slice(text.indexOf(END_THINK) + END_THINK.length);
}

function withoutThinking(text: string): string {
  const rest = afterUnopenedThinking(text) ?? text.trim();
  let kept = "";
  let from = 0;
  for (let start = rest.indexOf(THINK); start >= 0; start = rest.indexOf(THINK, Math.max(from, start + 1))) {
    if (rest[start - 1] === "`") continue;
    const end = rest.indexOf(END_THINK, start);
    if (end < 0) break;
    kept = kept + rest.slice(from, start);
    from = end + END_THINK.length;
  }
  const bare = (kept + rest.slice(from)).trim();
  // A block that is never closed holds no result either.
  return bare.startsWith(THINK) ? "" : bare;
}

export function withoutJsonFence(text: string): string {
  const trimmed = text.trim();
  if (!trimmed.startsWith("```") || !trimmed.endsWith("```")) return text;
  const inside = trimmed.slice(3, -3).replace(/^json/i, "").trim();
  return parseStored(inside) === undefined ? text : inside;
}

/** Takes off what models wrap around a result. Text with no such wrapping is kept exactly. */
export function unwrap(text: string): string {
  const bare = withoutJsonFence(withoutThinking(text));
  return bare === text.trim() ? text : bare;
}

/** How the chat templates of open models mark a call, when the server has failed to parse it. */
const CALL_MARKUP =
  /(?:^|[^`])(?:<tool_call>|<\|tool_call|<｜tool▁call|<\|python_tag\|>|\[TOOL_CALLS\]|<function(?:=[\w.-]+>| name=)|<function_calls>|<invoke name=)/;

/** The last fenced block if the text ends with one, or else all from the last line that opens a JSON value. */
function endingOf(text: string): string {
  const trimmed = text.trimEnd();
  if (!trimmed.endsWith("```"))
    return trimmed.slice(Math.max(trimmed.lastIndexOf("\n{"), trimmed.lastIndexOf("\n["), 0));
  const inside = trimmed.slice(0, -3);
  // A fence within the JSON cannot start a line, since its strings hold no line breaks.
  const opening = inside.includes("\n```") ? inside.lastIndexOf("\n```") : inside.indexOf("```");
  return inside.slice(Math.max(opening, 0)).replace(/^\n?```[\w-]*/, "");
}

/** Whether a reply is a tool call that was written out as text rather than made. */
export function isPrintedCall(text: string, toolNames: readonly string[]): boolean {
  if (CALL_MARKUP.test(text)) return true;
  const isCall = (value: unknown): boolean => {
    if (Array.isArray(value)) return value.some(isCall);
    if (!isJsonObject(value)) return false;
    const name = value.name ?? value.tool ?? value.function;
    const hasArguments = ["arguments", "parameters", "args", "input"].some((key) => key in value);
    return (hasArguments && toolNames.includes(name as string)) || isCall(value.function) || isCall(value.tool_calls);
  };
  const ending = endingOf(text);
  const asFunction = /^([\w-]+)\s?(?:\([\s\S]*\)|\{[\s\S]*\})$/.exec(text.trim())?.[1];
  // Most replies are prose, and a failed parse costs a stack trace.
  const holdsCall = (part: string): boolean => /^\s*[[{]/.test(part) && isCall(parseJson(part));
  return toolNames.includes(asFunction ?? "") || holdsCall(text) || holdsCall(ending);
}
