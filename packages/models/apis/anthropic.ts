import { parseJson } from "../../../schemas/json.ts";
import type { Json, JsonObject, Opaque } from "../../../schemas/types.ts";
import { type Message, type ModelRequest, type Part, type ToolOffer, textOf } from "../../core/index.ts";
import { beforeMovingMarks, CLAUDE_LIFE_MS, markedPlaces } from "../cache-marks.ts";
import { type Api, type Format, isInParts, isStreamed, schemaOf, sendableName, toolsWriter } from "../format.ts";
import { asList, asObject, toJson } from "../json.ts";
import { isPdf } from "../media.ts";
import { ANTHROPIC, AnthropicReader, isThinking } from "./anthropic-reader.ts";
import { SEARCH_TOOL, withoutOpenQueries } from "./anthropic-search.ts";

const markOf = ({ caching }: Pick<ModelRequest, "caching">): object => ({
  cache_control: { type: "ephemeral", ttl: caching?.isLong ? "1h" : undefined },
});

function headWith(ofEachTool: object): Format["head"] {
  const writeTools = toolsWriter((tool: ToolOffer) => ({
    name: tool.name,
    description: tool.description,
    input_schema: schemaOf(tool),
    ...ofEachTool,
  }));
  return ({ model, maxOutputTokens, temperature, effort, tools, webSearch, system, caching, tier }) => {
    const limit = caching?.isRefresh ? 0 : maxOutputTokens;
    const settings = { max_tokens: limit, temperature, output_config: effort && { effort } };
    const opening = toJson({ model, stream: isStreamed({ caching, tier }), ...settings }).slice(0, -1);
    const prompt = toJson([{ type: "text", text: system, ...markOf({ caching }) }]);
    return `${opening},${writeTools(tools, webSearch && SEARCH_TOOL)}"system":${prompt},"messages":[`;
  };
}

type Reply = Extract<Message, { role: "assistant" }>;

const outlineOf = (opaque: Opaque | undefined): JsonObject[] =>
  opaque?.api === ANTHROPIC ? asList(opaque.value).map(asObject) : [];

/** A call goes by the service's own id where thinking is signed over it. */
function idOf({ calls, opaque }: Reply, call: string): Json {
  const uses = outlineOf(opaque).filter(({ type }) => type === "tool_use");
  return uses[calls.findIndex(({ id }) => id === call)]?.id || call;
}

/** Only a paused reply, which ends its request, may leave a search open. */
function closed(outline: JsonObject[]): JsonObject[] {
  const kept = withoutOpenQueries(outline);
  // What is left may not end in thinking.
  return kept.length === outline.length
    ? outline
    : kept.slice(0, kept.findLastIndex((block) => !isThinking(block)) + 1);
}

/** Fills the outline that `AnthropicReader` kept, which is most often just the thinking that opens the reply. */
function replyBlocks(reply: Reply, isLast: boolean): unknown[] {
  const outline = isLast ? outlineOf(reply.opaque) : closed(outlineOf(reply.opaque));
  const uses = reply.calls.map(({ id, name, arguments: args, opaque }) => [
    ...outlineOf(opaque),
    { type: "tool_use", id: idOf(reply, id), name: sendableName(name), input: parseJson(args) ?? {} },
  ]);
  const filled = outline.flatMap((block) => (block.type === "tool_use" ? (uses.shift() ?? []) : [block]));
  const isSaid = textOf(reply) === "" || outline.some(({ type }) => type === "text");
  return [...filled, ...(isSaid ? [] : [{ type: "text", text: textOf(reply) }]), ...uses.flat()];
}

function blockOf(part: Part): object {
  if (part.type === "text") return { type: "text", text: part.text };
  const source = { type: "base64", media_type: part.media.mediaType, data: part.media.base64 };
  return { type: isPdf(part) ? "document" : "image", source };
}

function blocksOf(messages: readonly Message[], index: number): unknown[] {
  const message = messages[index] as Message;
  if (message.role === "assistant") return replyBlocks(message, index === messages.length - 1);
  const blocks = isInParts(message) ? message.content.map(blockOf) : undefined;
  if (message.role === "user")
    return blocks ?? [{ type: "text", text: textOf(message).trim() ? textOf(message) : "(empty)" }];
  const { call, isError } = message;
  const reply = messages.findLast((one, at): one is Reply => at < index && one.role === "assistant");
  const id = reply ? idOf(reply, call) : call;
  return [{ type: "tool_result", tool_use_id: id, content: blocks ?? textOf(message), is_error: isError || undefined }];
}

const sideOf = ({ role }: Message): string => (role === "assistant" ? "assistant" : "user");

export const anthropic: Api = {
  // Otherwise the service is silent while the model writes a long argument, which looks like a stall.
  head: headWith({ eager_input_streaming: true }),
  message(request, index) {
    const { messages } = request;
    const message = messages[index] as Message;
    const before = messages[index - 1];
    const blocks = blocksOf(messages, index);
    // Only the user's parts are blocks one for one.
    for (const place of markedPlaces(request, index)) {
      const at = message.role === "user" && isInParts(message) ? place : blocks.length - 1;
      blocks[at] = { ...(blocks[at] as object), ...markOf(request) };
    }
    const content = toJson(blocks).slice(1, -1);
    // All the results of a turn, and the notes that follow them, belong in one message.
    if (before && sideOf(before) === sideOf(message)) return `,${content}`;
    return `${before ? "]}," : ""}{"role":"${sideOf(message)}","content":[${content}`;
  },
  settled: beforeMovingMarks,
  tail: "]}]}",
  takesPicturesInResults: true,
  searches: true,
  cache: () => ({ lifeMs: CLAUDE_LIFE_MS, refreshes: true }),
  path: (base) => `${base.replace(/\/v1(?:\/messages)?$/, "")}/v1/messages`,
  headers: (key): Record<string, string> => (key ? { "x-api-key": key } : {}),
  // The newer version refuses a temperature, even for the models that take one.
  headersFor: ({ temperature }) => ({ "anthropic-version": temperature === undefined ? "2026-10-21" : "2023-06-01" }),
  reader: () => new AnthropicReader(),
};

/** Stored runs hold the hashes of requests in this form, which `artel request` rebuilds. */
export const anthropicBuffered: Format = { ...anthropic, head: headWith({}) };
