import { isJsonObject, parseJson } from "../../../../../schemas/json.ts";
import type { Tool, ToolCall } from "../../../../../schemas/types.ts";
import { kept } from "../../../kept.ts";
import { remembering } from "../../../remember.ts";
import type { Message, ToolOffer } from "../../../state/model-request.ts";
import type { Calling, Move } from "../../../state/rule.ts";
import type { Run } from "../../../state/run.ts";
import { FIRST_WORDING } from "../../../state/wording.ts";
import { answer, refuse } from "../../../task/calling.ts";
import { plainSchema } from "../../../team/plain-schema.ts";
import { parseArguments } from "../../../toolset/arguments.ts";
import type { Agent } from "../context.ts";
import { everAllowed, listedTools } from "../rights.ts";

// A large MCP server's tools stay out of the request. Two tools that never change stand for them, on every API alike.
// Only the model sees the second: the log has the call of the server's own tool.

const FIND_TOOLS = "find_tools";
const CALL_TOOL = "call_tool";

/** About 5,000 tokens, over at least so many tools. */
const LARGE_CHARS = 20_000;
const LARGE_COUNT = 10;
const MOST_FOUND = 8;

interface Deferral {
  readonly tools: ReadonlyMap<string, Tool>;
  readonly offers: readonly ToolOffer[];
}

const definitionOf = ({ name, description, parameters }: Tool): string =>
  JSON.stringify({ name, description, parameters: plainSchema(parameters) });

function deferralFor(listed: readonly Tool[]): Deferral | undefined {
  if (listed.some(({ name }) => name === FIND_TOOLS || name === CALL_TOOL)) return undefined;
  const byServer = new Map<string, Tool[]>();
  for (const tool of listed) if (tool.kind === "mcp") kept(byServer, tool.server, (): Tool[] => []).push(tool);
  const isLarge = (tools: Tool[]): boolean =>
    tools.length >= LARGE_COUNT && tools.map(definitionOf).join().length >= LARGE_CHARS;
  const deferred = [...byServer.values()].filter(isLarge).flat();
  if (deferred.length === 0) return undefined;
  const find = {
    name: FIND_TOOLS,
    description: `Read how to call some of your further tools, by their names or by words about them. They are: ${deferred.map(({ name }) => name).join(", ")}.`,
    parameters: { type: "object", properties: { query: { type: "string" } }, required: ["query"] },
  };
  const call = {
    name: CALL_TOOL,
    description: `Call a tool that ${FIND_TOOLS} has shown you. Give its arguments as a JSON object, in a string.`,
    parameters: {
      type: "object",
      properties: { name: { type: "string" }, arguments: { type: "string" } },
      required: ["name", "arguments"],
    },
  };
  return { tools: new Map(deferred.map((tool) => [tool.name, tool])), offers: [find, call] };
}

const deferrals = remembering<readonly Tool[], { readonly found: Deferral | undefined }>();

export function deferralOf(state: Run, task: Agent): Deferral | undefined {
  if (!task.context.equipment?.length || task.kind.keepsOwnContext || state.context.wording === FIRST_WORDING)
    return undefined;
  const { playbook } = task.context;
  return deferrals(listedTools(state, task), [playbook], () => ({ found: deferralFor(everAllowed(state, task)) }))
    .found;
}

/** The call that a model means. */
export function unwrapped<Call extends Omit<ToolCall, "id">>(state: Run, task: Agent, call: Call): Call {
  if (call.name !== CALL_TOOL || !deferralOf(state, task)) return call;
  const { name, arguments: args = {}, ...stray } = parseArguments(call.arguments) ?? {};
  if (typeof name !== "string" || Object.keys(stray).length > 0) return call;
  return { ...call, name, arguments: typeof args === "string" ? args : JSON.stringify(args) };
}

const wrappings = remembering<Message, Message>();

/** As the model made it, since some services refuse a call of a tool that is not in the request. */
export function wrapped(message: Message, deferral: Deferral): Message {
  if (message.role === "user") return message;
  return wrappings(message, [deferral], () => {
    if (message.role === "tool") return deferral.tools.has(message.tool) ? { ...message, tool: CALL_TOOL } : message;
    const wrap = (call: ToolCall): ToolCall =>
      deferral.tools.has(call.name)
        ? { ...call, name: CALL_TOOL, arguments: JSON.stringify({ name: call.name, arguments: call.arguments }) }
        : call;
    return { ...message, calls: message.calls.map(wrap) };
  });
}

/** Answers a call of one of the two tools. One of the second that is left has not been understood. */
export function answerDeferring(calling: Calling<Agent>): Move {
  const { state, task, call } = calling;
  const deferral = (call.name === FIND_TOOLS || call.name === CALL_TOOL) && deferralOf(state, task);
  if (!deferral) return undefined;
  if (call.name === FIND_TOOLS) return findTools(calling, deferral);
  return refuse(calling, 'Give just "name" and "arguments", with all of the tool\'s own arguments inside the second.');
}

function findTools(calling: Calling<Agent>, { tools }: Deferral): Move {
  const args = parseJson(calling.call.arguments);
  const query = isJsonObject(args) ? String(args.query ?? "") : "";
  const words = query.match(/[\p{L}\p{N}_-]+/gu) ?? [];
  const named = words.flatMap((word) => tools.get(word) ?? []);
  const countIn = (text: string): number =>
    words.filter((word) => text.toLowerCase().includes(word.toLowerCase())).length;
  const ranked = [...tools.values()]
    .map((tool) => ({ tool, score: 2 * countIn(tool.name) + countIn(tool.description) }))
    .filter(({ score }) => score > 0)
    .sort((one, other) => other.score - one.score);
  const found = named.length > 0 ? named : ranked.slice(0, MOST_FOUND).map(({ tool }) => tool);
  if (found.length === 0)
    return refuse(calling, `No tool fits. Give "query" one of the names that ${FIND_TOOLS} lists.`);
  return answer(calling, "ok", found.map(definitionOf).join("\n"));
}
