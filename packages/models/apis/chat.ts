import { type Message, type ModelRequest, mediaOf, type Part, textContent, textOf } from "../../core/index.ts";
import { unmarked } from "../cache-marks.ts";
import { type Format, isStreamed, schemaOf, toolsWriter } from "../format.ts";
import { toJson } from "../json.ts";
import { pdfAsText } from "../media.ts";

const writeTools = toolsWriter((tool) => ({
  type: "function",
  function: { name: tool.name, description: tool.description, parameters: schemaOf(tool) },
}));

/** The chat templates of several open models refuse two user messages in a row, so such a run is sent as one. */
function userRun(messages: readonly Message[], from: number): Part[] {
  let to = from;
  while (messages[to]?.role === "user") to++;
  return messages
    .slice(from, to)
    .flatMap(({ content }, index) => [...textContent(index > 0 ? "\n\n" : ""), ...unmarked(content).map(pdfAsText)]);
}

/** The layout that OpenAI's and Ollama's APIs share. */
export function chatFormat(
  settings: (request: ModelRequest, baseUrl: string | undefined) => object,
  shape: (message: Exclude<Message, { role: "user" }>, request: ModelRequest) => object,
  withMedia: (content: readonly Part[]) => object,
  systemOf: (request: ModelRequest) => unknown = ({ system }) => system,
): Format {
  return {
    head(request, baseUrl) {
      const opening = toJson({
        model: request.model,
        stream: isStreamed(request),
        ...settings(request, baseUrl),
      }).slice(0, -1);
      return `${opening},${writeTools(request.tools)}"messages":[${toJson({ role: "system", content: systemOf(request) })}`;
    },
    message(request, index) {
      const { messages } = request;
      const message = messages[index] as Message;
      if (message.role !== "user") return `,${toJson(shape(message, request))}`;
      if (messages[index - 1]?.role === "user") return "";
      const run = { content: userRun(messages, index) };
      return `,${toJson({ role: "user", ...(mediaOf(run).length > 0 ? withMedia(run.content) : { content: textOf(run) }) })}`;
    },
    settled: ({ messages }) => messages.findLastIndex(({ role }) => role !== "user") + 1,
    tail: "]}",
  };
}

export const bearer = (key: string | undefined): Record<string, string> =>
  key ? { authorization: `Bearer ${key}` } : {};
