import type { FinishReason, Json, JsonObject } from "../../../schemas/types.ts";
import type { ModelReply, ReportedUsage } from "../../core/index.ts";
import { explained, type ReplyReader, usageFrom } from "../format.ts";
import { asArguments, asCount, asList, asObject, asString } from "../json.ts";
import { isOfSearch, sourcesOf, withInput } from "./anthropic-search.ts";

export const ANTHROPIC = "anthropic";

const COUNTS = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"] as const;
const STREAMED_FIELDS = ["text", "thinking", "signature", "partial_json"] as const;
const CUT_OFF = new Set(["max_tokens", "model_context_window_exceeded", "pause_turn"]);

const finishOf = (reason: string): FinishReason =>
  CUT_OFF.has(reason) ? "length" : reason === "refusal" ? "refusal" : "stop";

export const isThinking = ({ type }: JsonObject): boolean => type === "thinking" || type === "redacted_thinking";

/**
 * The blocks of a reply as far as its last thinking, which is signed over them too, so they must go back as they came.
 * A reply with a search is kept whole, since only the service can read what was found.
 * Of a call only its place and the service's id are kept, since the rest is in the log anyway.
 */
function outlineOf(blocks: readonly JsonObject[]): JsonObject[] {
  const said = blocks.filter(
    (block) => isThinking(block) || isOfSearch(block) || block.type === "tool_use" || asString(block.text).trim(),
  );
  // A message may not end in thinking. A reply that has nothing else is given a text by the core.
  const whole = said.slice(0, said.findLastIndex((block) => !isThinking(block)) + 1 || undefined);
  const opening = whole.slice(0, whole.findLastIndex(isThinking) + 1);
  if (opening.every(isThinking) && !whole.some(isOfSearch)) return opening;
  return whole.map((block, at) =>
    block.type === "tool_use"
      ? { type: block.type, id: at < opening.length ? asString(block.id) : "" }
      : withInput(block),
  );
}

/** Citations split a text in mid-sentence. Only a search begins a new paragraph. */
function textOf(blocks: readonly JsonObject[]): string {
  const passages = [""];
  for (const block of blocks) {
    if (isOfSearch(block)) passages.push("");
    else if (block.type === "text") passages.push(passages.pop() + asString(block.text));
  }
  return passages.filter(Boolean).join("\n\n");
}

export class AnthropicReader implements ReplyReader {
  hasEnded = false;
  chars = 0;
  #reason = "";
  #explanation = "";
  #searches = 0;
  #longWrites = 0;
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
        this.#stop(asObject(event.delta));
        this.#count(event.usage);
        return "";
      case "message_stop":
        this.hasEnded = true;
        return "";
      case "message":
        this.#stop(event, "end_turn");
        this.#count(event.usage);
        this.hasEnded = true;
        return asList(event.content)
          .map((block, index) => this.#open(asObject(block), index))
          .join("");
      default:
        return "";
    }
  }

  #stop({ stop_reason: reason, stop_details: details }: JsonObject, otherwise = this.#reason): void {
    const { explanation, category } = asObject(details);
    this.#reason = asString(reason) || otherwise;
    if (reason === "refusal") this.#explanation = asString(explanation) || (category ? `Category: ${category}.` : "");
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
    if (delta.citation) block.citations = [...asList(block.citations), delta.citation];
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
    this.#searches = asCount(asObject(asObject(usage).server_tool_use).web_search_requests) || this.#searches;
    this.#longWrites = asCount(asObject(asObject(usage).cache_creation).ephemeral_1h_input_tokens) || this.#longWrites;
  }

  usage(): ReportedUsage | undefined {
    const [fresh = 0, read = 0, written = 0, output] = COUNTS.map((name) => this.#counts[name]);
    return usageFrom(fresh + read + written, output, read, written, this.#searches, this.#longWrites);
  }

  reply(): ModelReply | undefined {
    if (this.#reason === "") return undefined;
    const finish = finishOf(this.#reason);
    const text = textOf(this.#blocks);
    const calls = this.#blocks
      .filter(({ type }) => type === "tool_use")
      .map(({ name, partial_json: args, input }) => ({
        name: asString(name),
        arguments: asString(args) || asArguments(input),
      }));
    // Thinking that was cut off has no signature yet, and would be refused.
    const sendable = this.#blocks.filter((block) => block.type !== "thinking" || block.signature || finish === "stop");
    const outline = finish === "refusal" ? [] : outlineOf(sendable);
    const opaque = outline.length ? { api: ANTHROPIC, value: outline } : undefined;
    const isPaused = this.#reason === "pause_turn" && calls.length === 0 && outline.some(isOfSearch);
    return {
      kind: "reply",
      text: explained(this.#explanation, text),
      calls,
      finish,
      opaque,
      sources: sourcesOf(this.#blocks),
      ...(isPaused && { isPaused }),
      usage: this.usage(),
    };
  }
}
