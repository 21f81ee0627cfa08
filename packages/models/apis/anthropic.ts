import type { Json } from "../../../schemas/json.ts";
import type { Opaque } from "../../../schemas/model.ts";
import type { Message, ModelRequest } from "../../core/index.ts";
import { type Api, schemaOf, sendableName, toolsWriter } from "../format.ts";
import { asList, fromJson, toJson } from "../json.ts";
import { ANTHROPIC, AnthropicReader } from "./anthropic-reader.ts";

const CACHE_MARK = { cache_control: { type: "ephemeral" } };

const writeTools = toolsWriter((tool) => ({
  name: tool.name,
  description: tool.description,
  input_schema: schemaOf(tool),
}));

function blocksOf(message: Message, editedSeq: number): unknown[] {
  if (message.role === "user") return [{ type: "text", text: message.text.trim() ? message.text : "(empty)" }];
  if (message.role === "tool") {
    const { call, text, isError } = message;
    return [{ type: "tool_result", tool_use_id: call, content: text, is_error: isError || undefined }];
  }
  // A thinking block is signed over all that came before it, and is refused once that has changed.
  const thinking = (opaque: Opaque | undefined): readonly Json[] =>
    opaque?.api === ANTHROPIC && message.seq > editedSeq ? asList(opaque.value) : [];
  return [
    ...thinking(message.opaque),
    ...(message.text ? [{ type: "text", text: message.text }] : []),
    ...message.calls.flatMap(({ id, name, arguments: args, opaque }) => [
      ...thinking(opaque),
      { type: "tool_use", id, name: sendableName(name), input: fromJson(args) ?? {} },
    ]),
  ];
}

/**
 * Where the last request ended. It is marked as well as the end of this one, because the service looks only twenty
 * blocks back from a mark, and one turn can add more. With the system prompt's that makes three of the four allowed.
 */
const previousEnd = ({ messages }: ModelRequest): number =>
  messages.findLastIndex(({ role }) => role === "assistant") - 1;

const sideOf = ({ role }: Message): string => (role === "assistant" ? "assistant" : "user");

export const anthropic: Api = {
  head({ model, maxOutputTokens, tools, system }) {
    const opening = toJson({ model, stream: true, max_tokens: maxOutputTokens }).slice(0, -1);
    const prompt = toJson([{ type: "text", text: system, ...CACHE_MARK }]);
    return `${opening},${writeTools(tools)}"system":${prompt},"messages":[`;
  },
  message(request, index) {
    const { messages, editedSeq } = request;
    const [message, before] = [messages[index] as Message, messages[index - 1]];
    const blocks = blocksOf(message, editedSeq);
    const isMarked = index === messages.length - 1 || index === previousEnd(request);
    if (isMarked) blocks.push({ ...(blocks.pop() as object), ...CACHE_MARK });
    const content = toJson(blocks).slice(1, -1);
    // All the results of a turn, and the notes that follow them, belong in one message.
    if (before && sideOf(before) === sideOf(message)) return `,${content}`;
    return `${before ? "]}," : ""}{"role":"${sideOf(message)}","content":[${content}`;
  },
  settled: (request) => Math.max(previousEnd(request), 0),
  tail: "]}]}",
  path: (base) => `${base.replace(/\/v1(?:\/messages)?$/, "")}/v1/messages`,
  headers: (key) => ({ "anthropic-version": "2023-06-01", ...(key && { "x-api-key": key }) }),
  reader: () => new AnthropicReader(),
};
