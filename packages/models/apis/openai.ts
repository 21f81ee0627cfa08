import { hash } from "node:crypto";
import type { JsonObject, Opaque, ToolCall } from "../../../schemas/types.ts";
import type { Part } from "../../core/index.ts";
import { type ModelRequest, textOf } from "../../core/index.ts";
import { type Api, atMostHigh, sendableArguments, sendableName } from "../format.ts";
import { asObject } from "../json.ts";
import { dataUrl, isPdf } from "../media.ts";
import { bearer, chatFormat } from "./chat.ts";
import { OPENAI_CHAT, OpenAiReader } from "./openai-reader.ts";

const OPENAI_HOSTS = /^https?:\/\/[^/]*\.(?:openai|azure)\.com(?:[:/]|$)/i;

/** Gemini refuses an earlier call that has no signature. This is its word for a call that it did not make. */
const UNSIGNED = { extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } };

const isGemini = ({ provider, model }: ModelRequest): boolean => provider === "google" || /\bgemini\b/i.test(model);

function settings(request: ModelRequest, baseUrl: string | undefined): object {
  const { provider, maxOutputTokens, temperature, effort } = request;
  // OpenAI's newer models refuse the old name, and many compatible servers ignore or refuse the new one.
  const isOpenAi = provider === "openai" || OPENAI_HOSTS.test(baseUrl ?? "");
  return {
    stream_options: { include_usage: true },
    [isOpenAi ? "max_completion_tokens" : "max_tokens"]: maxOutputTokens,
    temperature,
    reasoning_effort: isGemini(request) ? atMostHigh(effort) : effort,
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
  if (part.type === "text") return part.text.trim() === "" ? [] : part;
  return isPdf(part)
    ? { type: "file", file: { filename: part.name, file_data: dataUrl(part) } }
    : { type: "image_url", image_url: { url: dataUrl(part) } };
}

export const openAiChat: Api = {
  ...chatFormat(
    settings,
    (message, request) => {
      if (message.role === "tool")
        return { role: "tool", tool_call_id: shortId(message.call), content: textOf(message) };
      const { calls, opaque } = message;
      // Of its own calls Gemini signs only the first, and a router keeps the signature in the reply's details.
      const isSigned = fieldsOf(opaque).reasoning_details || calls.some((call) => fieldsOf(call.opaque).extra_content);
      const signature = isGemini(request) && !isSigned ? UNSIGNED : {};
      const made = calls.length ? calls.map((call) => ({ ...shapeCall(call), ...signature })) : undefined;
      return { role: "assistant", content: textOf(message) || null, ...fieldsOf(opaque), tool_calls: made };
    },
    (content) => ({ content: content.flatMap(partOf) }),
  ),
  path: (base) => (base.endsWith("/chat/completions") ? base : `${base}/chat/completions`),
  headers: bearer,
  reader: () => new OpenAiReader(),
};
