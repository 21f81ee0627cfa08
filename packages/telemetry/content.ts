import type { Attributes } from "@opentelemetry/api";
import type { Event, ToolCall } from "../../schemas/types.ts";
import { awaitedRequest, type Message, RunState, textOf } from "../core/index.ts";
import { asText, clip } from "../core/text.ts";

/** Collectors refuse large batches, and the log has everything whole. */
const TEXT_CHARS = 8000;
const LATEST_MESSAGES_CHARS = 32_000;

const short = (text: string): string => clip(text, TEXT_CHARS);
const textParts = (text: string): object[] => (text ? [{ type: "text", content: short(text) }] : []);
const callPart = ({ id, name, arguments: args }: ToolCall): object => ({
  type: "tool_call",
  id,
  name,
  arguments: short(args),
});

function spanParts(message: Message): object[] {
  if (message.role === "tool")
    return [{ type: "tool_call_response", id: message.call, response: short(textOf(message)) }];
  return [...textParts(textOf(message)), ...(message.role === "assistant" ? message.calls.map(callPart) : [])];
}

/** The first message, which holds the task, and as many of the latest as fit. */
function inputMessages([first, ...rest]: readonly Message[]): string {
  const encode = (message: Message): string => JSON.stringify({ role: message.role, parts: spanParts(message) });
  const latest: string[] = [];
  let chars = 0;
  for (const message of rest.reverse()) {
    const encoded = encode(message);
    chars += encoded.length;
    if (chars > LATEST_MESSAGES_CHARS) break;
    latest.unshift(encoded);
  }
  return `[${[...(first ? [encode(first)] : []), ...latest].join(",")}]`;
}

const said = (role: string, ...texts: string[]): string =>
  JSON.stringify([{ role, parts: texts.flatMap(textParts), ...(role === "assistant" && { finish_reason: "stop" }) }]);

/** The only place where what users, models and tools wrote becomes attributes. It exists only if that was asked for. */
export class Content {
  /** A prompt is a projection of the state as it was at that event, which the runtime's own state is already past. */
  #state: RunState | undefined;

  apply(event: Event): void {
    if (this.#state) this.#state.apply(event);
    else this.#state = new RunState(event);
  }

  ofCall(call: ToolCall): Attributes {
    return { "gen_ai.tool.call.arguments": short(call.arguments) };
  }

  ofError(message: string): string {
    return short(message);
  }

  /** For the span that `event` opens or ends. */
  of(event: Event): Attributes {
    switch (event.type) {
      case "run.started":
        return { "gen_ai.input.messages": said("user", event.data.request, event.data.constraints.join("\n")) };
      case "run.completed":
      case "task.completed":
        return { "gen_ai.output.messages": said("assistant", asText(event.data.output)) };
      case "message.asked":
        return { "gen_ai.input.messages": said("user", event.data.question) };
      case "message.answered":
        return { "gen_ai.output.messages": said("assistant", event.data.answer) };
      case "model.requested":
        return this.#prompt(event.task ?? "");
      case "model.replied": {
        const { text, calls, finish } = event.data;
        const parts = [...textParts(text), ...calls.map(callPart)];
        return { "gen_ai.output.messages": JSON.stringify([{ role: "assistant", parts, finish_reason: finish }]) };
      }
      case "tool.completed":
        return { "gen_ai.tool.call.result": short(asText(event.data.output)) };
      default:
        return {};
    }
  }

  #prompt(id: string): Attributes {
    const state = this.#state;
    const task = state?.tasks.get(id);
    const request = state && task && awaitedRequest(state, task);
    if (!request) return {};
    const { system, messages } = request;
    return {
      "gen_ai.system_instructions": JSON.stringify(textParts(system)),
      "gen_ai.input.messages": inputMessages(messages),
    };
  }
}
