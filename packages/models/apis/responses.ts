import type { Json, JsonObject, ToolCall } from "../../../schemas/types.ts";
import { type Message, type ModelRequest, type Part, textOf } from "../../core/index.ts";
import { cacheByName, GPT_LIFE_MS, takesBreakpoints, unmarked } from "../cache-marks.ts";
import { type Api, isInParts, isStreamed, schemaOf, sendableArguments, sendableName, toolsWriter } from "../format.ts";
import { asList, asObject, toJson } from "../json.ts";
import { dataUrl, isPdf } from "../media.ts";
import { bearer } from "./chat.ts";
import { isSearchCall, OPENAI_RESPONSES, ResponsesReader } from "./responses-reader.ts";

/** The service refuses a lower limit. */
const MIN_OUTPUT_TOKENS = 16;

// A tool is strict unless it says otherwise, and the model must then give its optional arguments too.
const writeTools = toolsWriter((tool) => ({
  type: "function",
  name: tool.name,
  description: tool.description,
  parameters: schemaOf(tool),
  strict: false,
}));

const callItem = ({ id: call, name, arguments: args }: ToolCall, id?: Json): object => ({
  type: "function_call",
  id,
  call_id: call,
  name: sendableName(name),
  arguments: sendableArguments(args),
});

function messageItem(text: Json, { id, phase }: JsonObject = {}): object {
  const content = [{ type: "output_text", text, annotations: [] }];
  return { type: "message", id, role: "assistant", status: id && "completed", phase, content };
}

/** Fills the outline that `ResponsesReader` kept. What it has no place for, as in another API's reply, comes last. */
function replyItems(reply: Extract<Message, { role: "assistant" }>): object[] {
  const { calls, opaque } = reply;
  const text = textOf(reply);
  const outline = opaque?.api === OPENAI_RESPONSES ? asList(opaque.value).map(asObject) : [];
  const left = [...calls];
  const items = outline.flatMap((item) => {
    if (item.type === "reasoning" || isSearchCall(item)) return [item];
    if (item.type === "message") return [messageItem(item.text ?? text, item)];
    return left.splice(0, 1).map((call) => callItem(call, item.id));
  });
  const isSaid = text === "" || outline.some(({ type }) => type === "message");
  return [...items, ...(isSaid ? [] : [messageItem(text)]), ...left.map((call) => callItem(call))];
}

const BREAKPOINT = { prompt_cache_breakpoint: { mode: "explicit" } };

const isMarked = ({ caching, model }: ModelRequest): boolean => caching !== undefined && takesBreakpoints({ model });

function inputOf(part: Part): object {
  if (part.type === "text") return { type: "input_text", text: part.text, ...(part.endsShared && BREAKPOINT) };
  return isPdf(part)
    ? { type: "input_file", filename: part.name, file_data: dataUrl(part) }
    : { type: "input_image", image_url: dataUrl(part), detail: "auto" };
}

/** The service itself puts a breakpoint at the last message. */
function itemsOf(request: ModelRequest, message: Message): object[] {
  if (message.role === "assistant") return replyItems(message);
  const parts = isMarked(request) ? message.content : unmarked(message.content);
  const content = isInParts({ content: parts }) ? parts.map(inputOf) : textOf(message);
  if (message.role === "user") return [{ role: "user", content }];
  return [{ type: "function_call_output", call_id: message.call, output: content }];
}

/** `instructions` can hold no breakpoint. This one lets runs with other briefs share them, and the tools. */
const OPENING = `${toJson({ role: "developer", content: [{ type: "input_text", text: "The brief follows.", ...BREAKPOINT }] })},`;

function cacheOptionsOf(request: ModelRequest): object | undefined {
  if (!isMarked(request)) return undefined;
  if (request.caching?.isRefresh) return { prewarm: true };
  return request.caching?.isLastTurn ? { mode: "explicit" } : undefined;
}

export const openAiResponses: Api = {
  head(request) {
    const { model, maxOutputTokens, temperature, effort, tools, webSearch, system, tier } = request;
    const opening = toJson({
      model,
      stream: isStreamed(request),
      // The log is the conversation's only home, so reasoning has to come back whole.
      store: false,
      include: ["reasoning.encrypted_content", ...(webSearch ? ["web_search_call.action.sources"] : [])],
      max_output_tokens: Math.max(maxOutputTokens, MIN_OUTPUT_TOKENS),
      temperature,
      reasoning: effort && { effort },
      service_tier: tier === "flex" ? tier : undefined,
      prompt_cache_options: cacheOptionsOf(request),
    }).slice(0, -1);
    return `${opening},${writeTools(tools, webSearch && { type: "web_search" })}"instructions":${toJson(system)},"input":[${isMarked(request) ? OPENING : ""}`;
  },
  message: (request, index) =>
    (index ? "," : "") + toJson(itemsOf(request, request.messages[index] as Message)).slice(1, -1),
  settled: ({ messages }) => messages.length,
  tail: "]}",
  takesPicturesInResults: true,
  searches: true,
  cache: (request) => (takesBreakpoints(request) ? { lifeMs: GPT_LIFE_MS, refreshes: true } : cacheByName(request)),
  path: (base) => `${base.replace(/\/(?:responses|chat\/completions)$/, "")}/responses`,
  headers: bearer,
  reader: () => new ResponsesReader(),
};
