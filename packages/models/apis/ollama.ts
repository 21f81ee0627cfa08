import { parseJson } from "../../../schemas/json.ts";
import type { JsonObject } from "../../../schemas/types.ts";
import {
  type Message,
  type ModelReply,
  type ModelRequest,
  mediaOf,
  type Part,
  type ReportedUsage,
  textOf,
} from "../../core/index.ts";
import { type Api, atMostHigh, type ReplyReader, usageFrom } from "../format.ts";
import { asArguments, asCount, asList, asObject, asString } from "../json.ts";
import { isPdf } from "../media.ts";
import { bearer, chatFormat } from "./chat.ts";

const OLLAMA = "ollama";

/** Left to itself, Ollama takes a small context and silently drops the oldest messages of what does not fit. */
const settings = ({ contextTokens, maxOutputTokens, temperature, effort }: ModelRequest): object => ({
  truncate: false,
  shift: false,
  think: atMostHigh(effort),
  options: { num_ctx: contextTokens, num_predict: maxOutputTokens, temperature },
});

function shape(message: Exclude<Message, { role: "user" }>): object {
  if (message.role === "tool") {
    return { role: "tool", tool_call_id: message.call, tool_name: message.tool, content: textOf(message) };
  }
  const { calls, opaque } = message;
  const made = calls.map(({ id, name, arguments: args }) => ({
    id,
    function: { name, arguments: parseJson(args) ?? {} },
  }));
  return {
    role: "assistant",
    content: textOf(message),
    thinking: opaque?.api === OLLAMA ? opaque.value : undefined,
    tool_calls: made.length ? made : undefined,
  };
}

function withMedia(content: readonly Part[]): object {
  const scan = mediaOf({ content }).find(isPdf);
  if (scan) throw new Error(`The PDF ${scan.name} has no text, and Ollama takes no PDF. Attach its pages as pictures.`);
  return { content: textOf({ content }), images: mediaOf({ content }).map(({ media }) => media.base64) };
}

class OllamaReader implements ReplyReader {
  hasEnded = false;
  chars = 0;
  #text = "";
  #thinking = "";
  #last: JsonObject | undefined;
  readonly #calls: ModelReply["calls"][number][] = [];

  take(value: JsonObject): string {
    const message = asObject(value.message);
    const text = asString(message.content);
    this.#text += text;
    this.#thinking += asString(message.thinking);
    this.chars += text.length + asString(message.thinking).length;
    for (const call of asList(message.tool_calls)) {
      const { name, arguments: args } = asObject(asObject(call).function);
      const made = { name: asString(name), arguments: asArguments(args) };
      this.#calls.push(made);
      this.chars += made.name.length + made.arguments.length;
    }
    if (value.done === true) {
      this.#last = value;
      this.hasEnded = true;
    }
    return text;
  }

  usage(): ReportedUsage | undefined {
    return usageFrom(asCount(this.#last?.prompt_eval_count), asCount(this.#last?.eval_count));
  }

  reply(): ModelReply | undefined {
    if (!this.#last) return undefined;
    return {
      kind: "reply",
      text: this.#text,
      calls: this.#calls,
      finish: this.#last.done_reason === "length" ? "length" : "stop",
      opaque: this.#thinking ? { api: OLLAMA, value: this.#thinking } : undefined,
      usage: this.usage(),
    };
  }
}

export const ollama: Api = {
  ...chatFormat(settings, shape, withMedia),
  // People paste the address of its OpenAI-compatible API, or of its own, as often as the bare one.
  path: (base) => `${base.replace(/\/(?:v1|api(?:\/chat)?)$/, "")}/api/chat`,
  headers: bearer,
  reader: () => new OllamaReader(),
};
