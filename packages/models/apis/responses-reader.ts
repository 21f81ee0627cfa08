import type { FinishReason, Json, JsonObject, Source } from "../../../schemas/types.ts";
import type { ModelReply, ReportedUsage } from "../../core/index.ts";
import { outputWithReasoning, type ReplyReader, usageFrom } from "../format.ts";
import { asArguments, asCount, asList, asObject, asString } from "../json.ts";
import { sourcesFrom } from "../sources.ts";

export const OPENAI_RESPONSES = "openai-responses";

const ENDINGS = /^response\.(completed|incomplete|failed)$/;
const SPOKEN = new Set(["response.output_text.delta", "response.refusal.delta"]);

const textContent = (item: JsonObject): JsonObject[] => asList(item.content).map(asObject);
const textOf = (item: JsonObject): string =>
  asString(item.content) ||
  textContent(item)
    .map((part) => asString(part.text) + asString(part.refusal))
    .join("");

export const isSearchCall = ({ type }: JsonObject): boolean => type === "web_search_call";

/** Opening a page, or looking through one, is not charged for. */
const isCharged = (item: JsonObject): boolean =>
  isSearchCall(item) && item.status === "completed" && (asObject(item.action).type ?? "search") === "search";

/** What was cited comes before what was only found or opened. */
function sourcesOf(items: readonly JsonObject[]): Source[] | undefined {
  const cited = items.flatMap(textContent).flatMap(({ annotations }) => asList(annotations));
  const actions = items.filter(isSearchCall).map(({ action }) => asObject(action));
  return sourcesFrom([...cited, ...actions.flatMap((action) => [action, ...asList(action.sources)])].map(asObject));
}

/** An outline as another model can take it. Each id is refused without the reasoning that it followed, and a search without its id. */
export const withoutReasoning = (outline: readonly JsonObject[]): JsonObject[] =>
  outline.filter((item) => item.type !== "reasoning" && !isSearchCall(item)).map(({ id: _, ...item }) => item);

/** The order, ids and phases of a reply's items, with its reasoning. Its calls, and a lone text, are in the log anyway. */
function outlineOf(items: readonly JsonObject[]): JsonObject[] {
  const hasManyTexts = items.filter(({ type }) => type === "message").length > 1;
  // Reasoning with no item after it is refused.
  const outline = items.slice(0, items.findLastIndex(({ type }) => type !== "reasoning") + 1).map((item) => {
    if (isSearchCall(item)) return item;
    const { type = "", id, phase, summary, encrypted_content } = item;
    if (type === "reasoning") return { type, ...(id && { id }), summary: asList(summary), encrypted_content };
    const text = type === "message" && hasManyTexts && textOf(item);
    return { type, ...(id && { id }), ...(phase && { phase }), ...(text && { text }) };
  }) as JsonObject[];
  const thoughts = outline.filter(({ type }) => type === "reasoning");
  const isWhole = thoughts.length > 0 && thoughts.every((thought) => thought.encrypted_content);
  return isWhole ? outline : withoutReasoning(outline);
}

export class ResponsesReader implements ReplyReader {
  hasEnded = false;
  chars = 0;
  #response: JsonObject = {};
  /** Only an item's closing event has all of it. */
  readonly #closed: Json[] = [];

  take(event: JsonObject): string {
    const type = asString(event.type);
    if (type.endsWith(".delta")) {
      this.chars += asString(event.delta).length;
      return SPOKEN.has(type) ? asString(event.delta) : "";
    }
    if (type === "response.output_item.done") this.#closed.push(event.item ?? null);
    const status = ENDINGS.exec(type)?.[1];
    if (!status && event.object !== "response") return "";
    this.hasEnded = true;
    this.#response = status ? { ...asObject(event.response), status } : event;
    return status ? "" : (this.reply()?.text ?? "");
  }

  usage(): ReportedUsage | undefined {
    const usage = asObject(this.#response.usage);
    const details = asObject(usage.input_tokens_details);
    const read = asCount(details.cached_tokens) ?? 0;
    const written = asCount(details.cache_write_tokens) ?? 0;
    const input = asCount(usage.input_tokens);
    const output = outputWithReasoning(input, asCount(usage.output_tokens), {
      total: asCount(usage.total_tokens),
      reasoning: asCount(asObject(usage.output_tokens_details).reasoning_tokens),
      cache: read + written,
    });
    const searches = this.#items().filter(isCharged).length;
    return usageFrom(input, output, read, written, searches);
  }

  /** Some gateways leave the output out of the last event, and an item that was cut off may never be closed. */
  #items(): JsonObject[] {
    const output = asList(this.#response.output);
    return (output.length > this.#closed.length ? output : this.#closed).map(asObject);
  }

  reply(): ModelReply | undefined {
    const { status, incomplete_details: details } = this.#response;
    if (status !== "completed" && status !== "incomplete") return undefined;
    const items = this.#items().filter(
      (item) =>
        item.type === "reasoning" ||
        item.type === "function_call" ||
        isSearchCall(item) ||
        (item.type === "message" && textOf(item).trim()),
    );
    const messages = items.filter(({ type }) => type === "message");
    const answers = messages.filter(({ phase }) => phase === "final_answer");
    const hasRefused =
      asObject(details).reason === "content_filter" ||
      messages.flatMap(textContent).some(({ type }) => type === "refusal");
    const finish: FinishReason = hasRefused ? "refusal" : status === "incomplete" ? "length" : "stop";
    const outline = hasRefused ? [] : outlineOf(items);
    return {
      kind: "reply",
      // What the model said on its way to an answer is no part of that answer.
      text: (answers.length && !hasRefused ? answers : messages).map(textOf).join("\n\n"),
      calls: items
        .filter(({ type }) => type === "function_call")
        .map(({ name, arguments: args }) => ({ name: asString(name), arguments: asArguments(args) })),
      finish,
      opaque: outline.length ? { api: OPENAI_RESPONSES, value: outline } : undefined,
      sources: sourcesOf(items),
      usage: this.usage(),
    };
  }
}
