import type { Json, JsonObject } from "../../../schemas/json.ts";
import type { FinishReason, Opaque } from "../../../schemas/model.ts";
import type { ModelReply, ReportedUsage } from "../../core/index.ts";
import { type ReplyReader, usageFrom } from "../format.ts";
import { asArguments, asCount, asList, asObject, asString } from "../json.ts";

export const ANTHROPIC = "anthropic";

const COUNTS = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"] as const;
const STREAMED_FIELDS = ["text", "thinking", "signature", "partial_json"] as const;
const CUT_OFF = new Set(["max_tokens", "model_context_window_exceeded", "pause_turn"]);

const finishOf = (reason: string): FinishReason =>
  CUT_OFF.has(reason) ? "length" : reason === "refusal" ? "refusal" : "stop";

const opaqueOf = (blocks: readonly Json[]): Opaque | undefined =>
  blocks.length ? { api: ANTHROPIC, value: blocks } : undefined;

export class AnthropicReader implements ReplyReader {
  hasEnded = false;
  chars = 0;
  #reason = "";
  readonly #blocks: Record<string, Json>[] = [];
  readonly #byIndex = new Map<Json | undefined, Record<string, Json>>();
  readonly #counts: Partial<Record<(typeof COUNTS)[number], number>> = {};

  take(event: JsonObject): string {
    switch (event.type) {
      case "message_start":
        this.#count(asObject(event.message).usage);
        return "";
      case "content_block_start":
        return this.#open(asObject(event.content_block), event.index);
      case "content_block_delta":
        return this.#extend(asObject(event.delta), event.index);
      case "message_delta":
        this.#reason = asString(asObject(event.delta).stop_reason) || this.#reason;
        this.#count(event.usage);
        return "";
      case "message_stop":
        this.hasEnded = true;
        return "";
      case "message":
        this.#reason = asString(event.stop_reason) || "end_turn";
        this.#count(event.usage);
        this.hasEnded = true;
        return asList(event.content)
          .map((block, index) => this.#open(asObject(block), index))
          .join("");
      default:
        return "";
    }
  }

  #open(start: JsonObject, index: Json | undefined): string {
    const block = { ...start };
    this.#blocks.push(block);
    this.#byIndex.set(index, block);
    this.chars += asString(start.text).length;
    return asString(start.text);
  }

  #extend(delta: JsonObject, index: Json | undefined): string {
    if (!this.#byIndex.has(index) && delta.type === "text_delta") this.#open({ type: "text" }, index);
    const block = this.#byIndex.get(index) ?? this.#blocks.at(-1) ?? {};
    for (const field of STREAMED_FIELDS) {
      const piece = asString(delta[field]);
      if (piece) block[field] = asString(block[field]) + piece;
      this.chars += piece.length;
    }
    return asString(delta.text);
  }

  /** Each report is a running total. Some servers write 0 for what they do not repeat. */
  #count(usage: Json | undefined): void {
    for (const name of COUNTS) this.#counts[name] = asCount(asObject(usage)[name]) || (this.#counts[name] ?? 0);
  }

  usage(): ReportedUsage | undefined {
    const [fresh = 0, read = 0, written = 0, output] = COUNTS.map((name) => this.#counts[name]);
    return usageFrom(fresh + read + written, output, read);
  }

  reply(): ModelReply | undefined {
    if (this.#reason === "") return undefined;
    let text = "";
    const calls: ModelReply["calls"][number][] = [];
    // Thinking must go back in its place: what opens the reply stays with the reply, the rest with the call after it.
    const opening: Json[] = [];
    let later: Json[] = [];
    for (const block of this.#blocks) {
      if (block.type === "text") text += asString(block.text);
      else if (block.type === "tool_use") {
        const opaque = opaqueOf(later);
        const args = asString(block.partial_json) || asArguments(block.input);
        calls.push({ name: asString(block.name), arguments: args, ...(opaque && { opaque }) });
        later = [];
      } else if (block.type === "redacted_thinking" || (block.type === "thinking" && this.#isSendable(block))) {
        (text || calls.length ? later : opening).push(block);
      }
    }
    const opaque = opaqueOf([...opening, ...later]);
    return { kind: "reply", text, calls, finish: finishOf(this.#reason), opaque, usage: this.usage() };
  }

  /** Thinking that was cut off has no signature yet, and would be refused. */
  #isSendable(thinking: JsonObject): boolean {
    return Boolean(thinking.signature) || !CUT_OFF.has(this.#reason);
  }
}
