import { isJsonObject, type Json, type JsonObject, parseJson } from "../../../schemas/json.ts";
import type { ModelReply, ReportedUsage } from "../../core/index.ts";
import { explained, outputWithReasoning, type ReplyReader, usageFrom } from "../format.ts";
import { asArguments, asCount, asObject, asString } from "../json.ts";
import { AI_SDK } from "./ai-sdk.ts";

/** A provider's metadata is live data that may hold `undefined`: what is kept must equal what the log gives back. */
const stored = (value: unknown): Json => parseJson(JSON.stringify(value)) ?? null;

function merged(known: Json | undefined, more: Json | undefined): Json | undefined {
  if (!isJsonObject(more)) return known;
  const byProvider = Object.entries(more).map(([name, fields]) => [
    name,
    { ...asObject(asObject(known)[name]), ...asObject(stored(fields)) },
  ]);
  return { ...asObject(known), ...Object.fromEntries(byProvider) };
}

/** Reads the stream parts of specification v2, v3 or v4. */
export class AiSdkReader implements ReplyReader {
  hasEnded = false;
  chars = 0;
  #text = "";
  #textOptions: Json | undefined;
  #finish: JsonObject = {};
  readonly #calls: ModelReply["calls"][number][] = [];
  readonly #reasoning: { type: "reasoning"; text: string; providerOptions?: Json | undefined }[] = [];
  /** Calls that were begun and never completed, by id. Providers report no call for arguments that are cut off. */
  readonly #begun = new Map<Json | undefined, { name: string; arguments: string }>();

  take(part: JsonObject): string {
    const type = asString(part.type);
    const delta = asString(part.delta);
    this.chars += delta.length;
    if (type.startsWith("reasoning-")) this.#reason(type, delta, part.providerMetadata);
    else if (type.startsWith("tool-") && !part.providerExecuted) this.#call(type, delta, part);
    else if (type === "finish") {
      this.#finish = part;
      this.hasEnded = true;
    } else if (type.startsWith("text-")) {
      this.#textOptions = merged(this.#textOptions, part.providerMetadata);
      this.#text += delta;
      return delta;
    }
    return "";
  }

  #reason(type: string, delta: string, metadata: Json | undefined): void {
    let block = this.#reasoning.at(-1);
    if (!block || type === "reasoning-start") {
      block = { type: "reasoning", text: "" };
      this.#reasoning.push(block);
    }
    block.text += delta;
    block.providerOptions = merged(block.providerOptions, metadata);
  }

  #call(type: string, delta: string, part: JsonObject): void {
    const name = asString(part.toolName);
    const begun = this.#begun.get(part.id);
    if (type === "tool-input-start") this.#begun.set(part.id, { name, arguments: "" });
    else if (type === "tool-input-delta" && begun) begun.arguments += delta;
    else if (type === "tool-call") {
      const wasBegun = this.#begun.delete(part.toolCallId);
      if (!wasBegun) this.chars += asArguments(part.input).length;
      const opaque = part.providerMetadata && { api: AI_SDK, value: stored(part.providerMetadata) };
      this.#calls.push({ name, arguments: asArguments(part.input), ...(opaque && { opaque }) });
    }
  }

  usage(): ReportedUsage | undefined {
    const usage = asObject(this.#finish.usage);
    const { inputTokens: input, outputTokens: output, cachedInputTokens } = usage;
    if (isJsonObject(input)) {
      const read = asCount(input.cacheRead) ?? 0;
      const written = asCount(input.cacheWrite) ?? 0;
      const made = outputWithReasoning(asCount(input.total), asCount(asObject(output).total), {
        total: asCount(asObject(usage.raw).total_tokens),
        reasoning: asCount(asObject(output).reasoning),
        cache: read + written,
      });
      return usageFrom(asCount(input.total), made, read, written);
    }
    // Under v2, Anthropic's provider hands on its service's count, which leaves out the cache.
    const { anthropic } = asObject(this.#finish.providerMetadata);
    const cached = asCount(cachedInputTokens) ?? 0;
    const written = asCount(asObject(anthropic).cacheCreationInputTokens) ?? 0;
    const taken = (asCount(input) ?? 0) + (anthropic ? cached + written : 0);
    const made = outputWithReasoning(taken, asCount(output), {
      total: asCount(usage.totalTokens),
      reasoning: asCount(usage.reasoningTokens),
      cache: cached + written,
    });
    return usageFrom(taken, made, cached, written);
  }

  reply(): ModelReply | undefined {
    const { finishReason, providerMetadata } = this.#finish;
    const { unified: reason = finishReason, raw } = asObject(finishReason);
    // Providers write a finish part even when their stream has ended early. It then has neither reason nor usage.
    const isUnexplained = (reason === "unknown" || (reason === "other" && !raw)) && !this.usage();
    if (!this.hasEnded || reason === "error" || reason === "interrupted" || isUnexplained) return undefined;
    const calls = [...this.#calls, ...this.#begun.values()];
    // OpenAI refuses reasoning that no item of its own follows.
    const isFollowed = this.#text.trim() !== "" || calls.length > 0;
    const isKept = isFollowed && (this.#reasoning.length > 0 || this.#textOptions !== undefined);
    const { explanation } = asObject(asObject(asObject(providerMetadata).anthropic).stopDetails);
    return {
      kind: "reply",
      text: explained(asString(explanation), this.#text),
      calls,
      finish: reason === "length" ? "length" : reason === "content-filter" ? "refusal" : "stop",
      opaque: isKept
        ? { api: AI_SDK, value: stored({ reasoning: this.#reasoning, text: this.#textOptions }) }
        : undefined,
      usage: this.usage(),
    };
  }
}
