import { hash } from "node:crypto";
import type { JsonObject, Opaque, ToolCall } from "../../../schemas/types.ts";
import type { Part } from "../../core/index.ts";
import { type Message, type ModelRequest, textOf } from "../../core/index.ts";
import { beforeMovingMarks, cacheByName, isClaude, markedPlaces } from "../cache-marks.ts";
import { type Api, atMostHigh, isStreamed, sendableArguments, sendableName } from "../format.ts";
import { asObject, toJson } from "../json.ts";
import { dataUrl, isPdf, pdfAsText } from "../media.ts";
import { bearer, chatFormat } from "./chat.ts";
import { OPENAI_CHAT, OpenAiReader } from "./openai-reader.ts";

const OPENAI_HOSTS = /^https?:\/\/[^/]*\.(?:openai|azure)\.com(?:[:/]|$)/i;

/** Gemini refuses an earlier call that has no signature. This is its word for a call that it did not make. */
const UNSIGNED = { extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } };

const isGemini = ({ provider, model }: ModelRequest): boolean => provider === "google" || /\bgemini\b/i.test(model);

function settings(request: ModelRequest, baseUrl: string | undefined): object {
  const { provider, maxOutputTokens, temperature, effort, tier } = request;
  // OpenAI's newer models refuse the old name, and many compatible servers ignore or refuse the new one.
  const isOpenAi = provider === "openai" || OPENAI_HOSTS.test(baseUrl ?? "");
  return {
    stream_options: isStreamed(request) && { include_usage: true },
    [isOpenAi ? "max_completion_tokens" : "max_tokens"]: maxOutputTokens,
    temperature,
    reasoning_effort: isGemini(request) ? atMostHigh(effort) : effort,
    service_tier: tier === "flex" ? tier : undefined,
  };
}

const fieldsOf = (opaque: Opaque | undefined): JsonObject =>
  opaque?.api === OPENAI_CHAT ? asObject(opaque.value) : {};

/** Mistral, at whatever address, takes only nine letters or digits, and no server minds them. */
const shortId = (id: string): string => hash("sha256", id, "base64").replace(/\W/g, "").slice(0, 9);

const shapeCall = ({ id, name, arguments: args, opaque }: ToolCall): object => ({
  id: shortId(id),
  type: "function",
  function: { name: sendableName(name), arguments: sendableArguments(args) },
  ...fieldsOf(opaque),
});

function partOf(part: Part): object | [] {
  if (part.type === "text") return part.text.trim() === "" ? [] : { type: "text", text: part.text };
  return isPdf(part)
    ? { type: "file", file: { filename: part.name, file_data: dataUrl(part) } }
    : { type: "image_url", image_url: { url: dataUrl(part) } };
}

function shape(message: Exclude<Message, { role: "user" }>, request: ModelRequest): object {
  if (message.role === "tool") return { role: "tool", tool_call_id: shortId(message.call), content: textOf(message) };
  const { calls, opaque } = message;
  // Of its own calls Gemini signs only the first, and a router keeps the signature in the reply's details.
  const isSigned = fieldsOf(opaque).reasoning_details || calls.some((call) => fieldsOf(call.opaque).extra_content);
  const signature = isGemini(request) && !isSigned ? UNSIGNED : {};
  const made = calls.length ? calls.map((call) => ({ ...shapeCall(call), ...signature })) : undefined;
  return { role: "assistant", content: textOf(message) || null, ...fieldsOf(opaque), tool_calls: made };
}

const CACHE_MARK = { cache_control: { type: "ephemeral" } };

/** Through a router, Claude is cached only where it is marked. */
const isMarked = (request: ModelRequest): boolean => request.caching !== undefined && isClaude(request);

function markedMessage(request: ModelRequest, index: number): object {
  const message = request.messages[index] as Message;
  const places = markedPlaces(request, index);
  const content = message.content.flatMap((part, at) =>
    [partOf(pdfAsText(part))].flat().map((written) => ({ ...written, ...(places.includes(at) && CACHE_MARK) })),
  );
  if (message.role === "user") return { role: "user", content };
  return { ...shape(message, request), ...(message.role === "tool" && { content }) };
}

const plain = chatFormat(
  settings,
  shape,
  (content) => ({ content: content.flatMap(partOf) }),
  (request) => (isMarked(request) ? [{ type: "text", text: request.system, ...CACHE_MARK }] : request.system),
);

export const openAiChat: Api = {
  ...plain,
  message: (request, index) =>
    isMarked(request) ? `,${toJson(markedMessage(request, index))}` : plain.message(request, index),
  settled: (request) => (isMarked(request) ? beforeMovingMarks(request) : plain.settled(request)),
  cache: cacheByName,
  path: (base) => (base.endsWith("/chat/completions") ? base : `${base}/chat/completions`),
  headers: bearer,
  reader: () => new OpenAiReader(),
};
