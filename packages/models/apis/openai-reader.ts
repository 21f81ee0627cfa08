import { isJsonObject, type Json, type JsonObject } from "../../../schemas/json.ts";
import type { FinishReason } from "../../../schemas/types.ts";
import type { ModelReply, ReportedUsage } from "../../core/index.ts";
import { outputWithReasoning, type ReplyReader, usageFrom } from "../format.ts";
import { asCount, asList, asObject, asString } from "../json.ts";
import { CallFragments } from "./openai-calls.ts";

export const OPENAI_CHAT = "openai-chat";

const REASONING_FIELDS = ["reasoning_content", "reasoning"] as const;

/** The reasons with which servers end a reply that they broke off themselves. */
const BROKEN_OFF = new Set(["error", "abort", "network_error", "insufficient_system_resource"]);

function finishOf(reason: string): FinishReason {
  if (/length|max_tokens/i.test(reason)) return "length";
  return /content_filter|safety|refusal|prohibited|blocklist|sensitive|guardrail/i.test(reason) ? "refusal" : "stop";
}

const textOf = (content: Json | undefined): string =>
  Array.isArray(content) ? content.map((part) => asString(asObject(part).text)).join("") : asString(content);

export class OpenAiReader implements ReplyReader {
  hasEnded = false;
  chars = 0;
  #text = "";
  #reason = "";
  #hasRefused = false;
  #usage: ReportedUsage | undefined;
  #hasClosingUsage = false;
  readonly #calls = new CallFragments(OPENAI_CHAT);
  readonly #reasoning: Record<string, string> = {};
  readonly #details: JsonObject[] = [];

  take(value: JsonObject): string {
    const choice = asObject(asList(value.choices)[0]);
    const delta = asObject(choice.delta ?? choice.message);
    const isWhole = !choice.delta && isJsonObject(choice.message);
    this.#reason = asString(choice.finish_reason) || this.#reason || (isWhole ? "stop" : "");
    this.#takeReasoning(delta);
    for (const fragment of asList(delta.tool_calls)) this.chars += this.#calls.add(asObject(fragment), isWhole);
    const refusal = asString(delta.refusal);
    this.#hasRefused ||= refusal !== "";
    const text = textOf(delta.content) + refusal;
    this.#text += text;
    this.chars += text.length;
    if (isJsonObject(value.usage)) this.#takeUsage(value.usage, asList(value.choices).length === 0);
    return text;
  }

  #takeUsage(usage: JsonObject, isClosing: boolean): void {
    const details = asObject(usage.prompt_tokens_details);
    const cached = asCount(details.cached_tokens ?? usage.prompt_cache_hit_tokens);
    const written = asCount(details.cache_write_tokens ?? usage.cache_creation_input_tokens);
    const input = asCount(usage.prompt_tokens ?? usage.input_tokens);
    const output = outputWithReasoning(input, asCount(usage.completion_tokens ?? usage.output_tokens), {
      total: asCount(usage.total_tokens),
      reasoning: asCount(asObject(usage.completion_tokens_details).reasoning_tokens ?? usage.reasoning_tokens),
      cache: (cached ?? 0) + (written ?? 0),
    });
    this.#usage = usageFrom(input, output, cached, written) ?? this.#usage;
    this.#hasClosingUsage = isClosing;
  }

  #takeReasoning(delta: JsonObject): void {
    for (const field of REASONING_FIELDS) {
      const text = asString(delta[field]);
      this.chars += text.length;
      // DeepSeek wants its field back even when it was empty.
      if (text || (field === "reasoning_content" && delta[field] === ""))
        this.#reasoning[field] = (this.#reasoning[field] ?? "") + text;
    }
    // Routers stream each reasoning block in pieces, and want it back whole.
    for (const piece of asList(delta.reasoning_details).map(asObject)) {
      const last = this.#details.at(-1);
      const field = piece.type === "reasoning.text" ? "text" : piece.type === "reasoning.summary" ? "summary" : "";
      if (field && last && last.type === piece.type && last.index === piece.index && !last.signature) {
        const joined = asString(last[field]) + asString(piece[field]);
        this.#details[this.#details.length - 1] = { ...last, ...piece, [field]: joined };
      } else this.#details.push(piece);
    }
  }

  usage(): ReportedUsage | undefined {
    return this.#usage;
  }

  reply(): ModelReply | undefined {
    // `[DONE]` alone proves nothing: a gateway also writes it when the stream behind it breaks.
    const isWhole = this.#reason !== "" || (this.hasEnded && (this.#hasClosingUsage || this.#calls.areWhole()));
    if (!isWhole || BROKEN_OFF.has(this.#reason)) return undefined;
    const value = { ...this.#reasoning, ...(this.#details.length > 0 && { reasoning_details: this.#details }) };
    return {
      kind: "reply",
      text: this.#text,
      calls: this.#calls.calls(),
      finish: this.#hasRefused ? "refusal" : finishOf(this.#reason),
      opaque: Object.keys(value).length ? { api: OPENAI_CHAT, value } : undefined,
      usage: this.#usage,
    };
  }
}
