import { parseJson } from "../../../schemas/json.ts";
import type { Json, Opaque } from "../../../schemas/types.ts";
import { type Message, type ModelRequest, type ToolOffer, textOf } from "../../core/index.ts";
import {
  beforeMovingMarks,
  cacheByName,
  endsShared,
  isClaude,
  markedPlaces,
  takesBreakpoints,
  unmarked,
} from "../cache-marks.ts";
import { type Format, schemaOf, sendableName, toolsWriter } from "../format.ts";
import { asList, asObject, toJson } from "../json.ts";

export const AI_SDK = "ai-sdk";

const writeTools = toolsWriter((tool: ToolOffer) => ({
  type: "function",
  name: tool.name,
  description: tool.description,
  inputSchema: schemaOf(tool),
}));

/** Each provider reads its own option, and ignores the others'. OpenRouter's reads Anthropic's. */
const CLAUDE_MARK = {
  anthropic: { cacheControl: { type: "ephemeral" } },
  bedrock: { cachePoint: { type: "default" } },
};
const BREAKPOINT = { promptCacheBreakpoint: { mode: "explicit" } };
const GPT_MARK = { openai: BREAKPOINT, azure: BREAKPOINT };

function markOf(request: ModelRequest): object | undefined {
  if (!request.caching) return undefined;
  if (isClaude(request)) return CLAUDE_MARK;
  return takesBreakpoints(request) ? GPT_MARK : undefined;
}

function markedContent(request: ModelRequest, index: number): unknown[] {
  const message = request.messages[index] as Message;
  const providerOptions = markOf(request);
  if (!providerOptions) return contentOf({ ...message, content: unmarked(message.content) });
  // OpenAI itself puts a breakpoint at the last message.
  const places = isClaude(request)
    ? markedPlaces(request, index)
    : message.content.flatMap((part, at) => (endsShared(part) ? at : []));
  return contentOf(message).map((part, at) => (places.includes(at) ? { ...(part as object), providerOptions } : part));
}

function contentOf(message: Message): unknown[] {
  if (message.role === "user")
    return message.content.map((part) =>
      part.type === "text"
        ? { type: "text", text: part.text }
        : { type: "file", mediaType: part.media.mediaType, filename: part.name, data: part.media.base64 },
    );
  if (message.role === "tool") {
    const output = { type: message.isError ? "error-text" : "text", value: textOf(message) };
    return [{ type: "tool-result", toolCallId: message.call, toolName: sendableName(message.tool), output }];
  }
  const kept = (opaque: Opaque | undefined): Json | undefined => (opaque?.api === AI_SDK ? opaque.value : undefined);
  const { reasoning, text: textOptions } = asObject(kept(message.opaque));
  return [
    ...asList(reasoning),
    ...(textOf(message) ? [{ type: "text", text: textOf(message), providerOptions: textOptions }] : []),
    ...message.calls.map(({ id, name, arguments: args, opaque }) => ({
      type: "tool-call",
      toolCallId: id,
      toolName: sendableName(name),
      input: parseJson(args) ?? {},
      providerOptions: kept(opaque),
    })),
  ];
}

/** The options of `doStream`, which specifications v2 to v4 write alike, but that only v4 knows `reasoning`. */
export const aiSdk: Format = {
  head(request) {
    const { maxOutputTokens, temperature, effort, tools, system } = request;
    const opening = toJson({ maxOutputTokens, temperature, reasoning: effort }).slice(0, -1);
    return `${opening},${writeTools(tools)}"prompt":[${toJson({ role: "system", content: system, providerOptions: markOf(request) })}`;
  },
  message(request, index) {
    const message = request.messages[index] as Message;
    const before = request.messages[index - 1];
    const content = toJson(markedContent(request, index)).slice(1, -1);
    // Gemini wants the results of one turn in one message.
    if (before?.role === message.role) return `,${content}`;
    return `${before ? "]}" : ""},{"role":"${message.role}","content":[${content}`;
  },
  settled: (request) => (markOf(request) ? beforeMovingMarks(request) : request.messages.length),
  cache: cacheByName,
  tail: "]}]}",
};
