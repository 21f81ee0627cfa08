import { parseJson } from "../../schemas/json.ts";
import type { JsonObject } from "../../schemas/types.ts";
import type { Message, ModelReply, ModelRequest, ReportedUsage, ToolOffer } from "../core/index.ts";
import { toJson } from "./json.ts";

/** How a request is written: `head`, then each `message`, then `tail`. Messages come last, so that a turn only appends. */
export interface Format {
  head(request: ModelRequest, baseUrl: string | undefined): string;
  /** The text for the message at `index`, with whatever separates it from the one before. */
  message(request: ModelRequest, index: number): string;
  /** How many of the messages will be written just the same once more have followed. */
  settled(request: ModelRequest): number;
  readonly tail: string;
  readonly takesPicturesInResults?: boolean;
  /** Undefined unless the service is known to cache such a request. */
  cache?(request: Pick<ModelRequest, "model">): { readonly lifeMs: number; readonly refreshes: boolean } | undefined;
}

/** Puts one reply together from the JSON values of a response, streamed or whole. */
export interface ReplyReader {
  /** Returns the text that the value adds to the reply. */
  take(value: JsonObject): string;
  /** The service has said that nothing follows. */
  hasEnded: boolean;
  /** How much the model has written so far: text, reasoning and arguments. */
  readonly chars: number;
  usage(): ReportedUsage | undefined;
  /** Undefined unless the reply is known to be whole. */
  reply(): ModelReply | undefined;
}

export interface Api extends Format {
  /** The address of the chat endpoint below a base URL's path, which has no slash at its end. */
  path(basePath: string): string;
  headers(key: string | undefined): Record<string, string>;
  /** Those that depend on the request. A header of the provider wins over them. */
  headersFor?(request: ModelRequest): Record<string, string>;
  reader(): ReplyReader;
  /** It heeds a request's `webSearch`. */
  readonly searches?: boolean;
}

/** Writes the `"tools":[…],` member, or nothing, serialising each offer only once. `hosted` is a tool of the service's own. */
export function toolsWriter(
  shape: (tool: ToolOffer) => unknown,
): (tools: readonly ToolOffer[], hosted?: object) => string {
  const written = new WeakMap<ToolOffer, string>();
  const write = (tool: ToolOffer): string => {
    const text = written.get(tool) ?? toJson(shape(tool));
    written.set(tool, text);
    return text;
  };
  return (tools, hosted) => {
    const all = [...tools.map(write), ...(hosted ? [toJson(hosted)] : [])];
    return all.length ? `"tools":[${all.join(",")}],` : "";
  };
}

/** Otherwise its text is sent as one string. */
export const isInParts = ({ content }: Pick<Message, "content">): boolean =>
  content.some((part) => part.type === "media" || part.endsShared);

export const isStreamed = ({ caching, tier }: Pick<ModelRequest, "caching" | "tier">): true | undefined =>
  caching?.isRefresh || tier === "batch" ? undefined : true;

/** Services refuse a schema that does not say it is an object, and some an object with no `properties`. */
export const schemaOf = ({ parameters }: ToolOffer): JsonObject => ({ type: "object", properties: {}, ...parameters });

/** A model may call a tool by any name, or by none. Services refuse a whole conversation that holds such a call. */
export const sendableName = (name: string): string => name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";

/** Servers parse the arguments in their turn, and meet a lone surrogate that is only an escape at this level. */
export const sendableArguments = (args: string): string =>
  /\\ud[89a-f]/i.test(args) ? toJson(parseJson(args) ?? {}) : args;

/** Why a service stopped a reply comes first, since a message quotes only the start. */
export const explained = (explanation: string, text: string): string =>
  explanation && text ? `${explanation}\n\n${text}` : explanation || text;

/** What a service counts beside input and output. `cache` is what it read from its cache and wrote to it. */
interface OtherCounts {
  readonly total: number | undefined;
  readonly reasoning: number | undefined;
  readonly cache: number;
}

/** Most services count reasoning within the output. Gemini and xAI count it beside that, or only in the total. */
export function outputWithReasoning(
  input: number | undefined,
  output: number | undefined,
  { total, reasoning = 0, cache }: OtherCounts,
): number | undefined {
  const said = output ?? 0;
  const rest = input && total ? total - input - said : 0;
  // Some gateways leave the cache out of the input, but not out of the total.
  const inTotal = rest === cache && rest !== reasoning ? 0 : rest;
  const beside = Math.max(inTotal, reasoning > said ? reasoning : 0);
  return beside > 0 ? said + beside : output;
}

/** For services that know nothing above `high`. */
export const atMostHigh = <Effort>(effort: Effort): Effort | "high" =>
  effort === "xhigh" || effort === "max" ? "high" : effort;

/** A reply always costs input, so a count of none is a server's way of not counting. */
export function usageFrom(
  input: number | undefined,
  output: number | undefined,
  cached = 0,
  written = 0,
  searches = 0,
  longWriteTokens = 0,
): ReportedUsage | undefined {
  if (!input || output === undefined) return undefined;
  return {
    inputTokens: input,
    outputTokens: output,
    ...(cached > 0 && { cachedInputTokens: Math.min(cached, input) }),
    ...(written > 0 && cached < input && { cacheWriteTokens: Math.min(written, input - cached) }),
    ...(longWriteTokens > 0 && longWriteTokens <= written && { longWriteTokens }),
    ...(searches > 0 && { searches }),
  };
}
