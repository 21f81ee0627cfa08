import type { JsonObject } from "../../../schemas/json.ts";
import type { Opaque, ToolCall } from "../../../schemas/model.ts";
import type { Message, ModelRequest } from "../../core/index.ts";
import { type Api, sendableName } from "../format.ts";
import { asObject, fromJson, toJson } from "../json.ts";
import { bearer, chatFormat } from "./chat.ts";
import { OPENAI_CHAT, OpenAiReader } from "./openai-reader.ts";

const OPENAI_HOSTS = /^https?:\/\/[^/]*\.(?:openai|azure)\.com(?:[:/]|$)/i;

function settings({ provider, maxOutputTokens }: ModelRequest, baseUrl: string | undefined): object {
  // OpenAI's newer models refuse the old name, and many compatible servers ignore or refuse the new one.
  const isOpenAi = provider === "openai" || OPENAI_HOSTS.test(baseUrl ?? "");
  return {
    stream_options: { include_usage: true },
    [isOpenAi ? "max_completion_tokens" : "max_tokens"]: maxOutputTokens,
  };
}

const fieldsOf = (opaque: Opaque | undefined): JsonObject =>
  opaque?.api === OPENAI_CHAT ? asObject(opaque.value) : {};

/** Servers parse the arguments in their turn, and meet a lone surrogate that is only an escape at this level. */
const wellFormed = (args: string): string => (/\\ud[89a-f]/i.test(args) ? toJson(fromJson(args) ?? {}) : args);

const shapeCall = ({ id, name, arguments: args, opaque }: ToolCall): object => ({
  id,
  type: "function",
  function: { name: sendableName(name), arguments: wellFormed(args) },
  ...fieldsOf(opaque),
});

function shape(message: Exclude<Message, { role: "user" }>): object {
  if (message.role === "tool") return { role: "tool", tool_call_id: message.call, content: message.text };
  const { text, calls, opaque } = message;
  const made = calls.length ? calls.map(shapeCall) : undefined;
  return { role: "assistant", content: text || null, ...fieldsOf(opaque), tool_calls: made };
}

export const openAiChat: Api = {
  ...chatFormat(settings, shape),
  path: (base) => (base.endsWith("/chat/completions") ? base : `${base}/chat/completions`),
  headers: bearer,
  reader: () => new OpenAiReader(),
};
