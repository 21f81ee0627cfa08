import { ReadableStream } from "node:stream/web";
import type { SuppliedModel } from "../../models/supplied.ts";

/** One call that a scripted model got. */
export interface ScriptedCall {
  /** How many replies the agent's conversation already holds: 0 on its first turn. */
  readonly turn: number;
  /** All that the model was told: instructions, brief, task and conversation. */
  readonly text: string;
  /** What it was told since its last reply, such as the results of its tool calls. */
  readonly news: string;
  /** The names of the tools on offer. */
  readonly tools: readonly string[];
  readonly signal: AbortSignal;
}

interface ToolUse {
  readonly tool: string;
  readonly args?: object;
}

/** Text, text that comes piece by piece, a tool call, several tool calls at once, or the HTTP status of a failing service. */
export type ScriptedReply = string | AsyncIterable<string> | ToolUse | readonly ToolUse[] | { readonly status: number };

/** The replies in the order of an agent's turns, or a function that gives the reply to each call. */
export type Script = readonly ScriptedReply[] | ((call: ScriptedCall) => ScriptedReply | Promise<ScriptedReply>);

export interface ScriptedModel extends SuppliedModel {
  /** Every call so far, oldest first. */
  readonly calls: readonly ScriptedCall[];
}

interface Part {
  readonly text?: string;
  readonly input?: unknown;
  readonly output?: { readonly value: string };
}

interface StreamOptions {
  readonly prompt: readonly { readonly role: string; readonly content: string | readonly Part[] }[];
  readonly tools?: readonly { readonly name: string }[];
  readonly abortSignal: AbortSignal;
}

const textOf = (prompt: StreamOptions["prompt"]): string =>
  prompt
    .flatMap(({ content }) =>
      typeof content === "string"
        ? content
        : content.map((part) => part.text ?? part.output?.value ?? JSON.stringify(part.input)),
    )
    .join("\n");

function callOf({ prompt, tools = [], abortSignal }: StreamOptions): ScriptedCall {
  const roles = prompt.map(({ role }) => role);
  return {
    turn: roles.filter((role) => role === "assistant").length,
    text: textOf(prompt),
    news: textOf(prompt.slice(Math.max(roles.lastIndexOf("assistant"), 0) + 1)),
    tools: tools.map(({ name }) => name),
    signal: abortSignal,
  };
}

const textPart = (delta: string): object => ({ type: "text-delta", id: "text", delta });

async function* partsOf(reply: Exclude<ScriptedReply, { status: number }>): AsyncGenerator<object> {
  if (typeof reply === "string") yield textPart(reply);
  else if (Symbol.asyncIterator in reply) for await (const piece of reply) yield textPart(piece);
  else
    for (const [index, { tool, args = {} }] of [reply].flat().entries())
      yield { type: "tool-call", toolCallId: String(index), toolName: tool, input: JSON.stringify(args) };
  yield { type: "finish", finishReason: "stop", usage: {} };
}

/**
 * Makes a model that replies as scripted, to be given as the `model` of a team or a role.
 *
 * A list is read by the agent's turn, not by the count of calls, so it goes on at the right place after a resume, and
 * each task that uses the model starts at the top. A call past its end fails the task. A function decides for itself.
 *
 * @example
 * const model = scriptedModel([{ tool: "pay", args: { to: "Ada" } }, "Paid."]);
 * const team = defineTeam({ name: "billing", model, lead: "clerk", roles, tools: { pay } });
 * // After a run, model.calls[1].news holds what the tool returned.
 *
 * @example
 * const model = scriptedModel(({ text }) => (text.includes("urgent") ? "Today." : "Next week."));
 */
export function scriptedModel(script: Script): ScriptedModel {
  const calls: ScriptedCall[] = [];
  return {
    specificationVersion: "v2",
    provider: "artel",
    modelId: "scripted",
    calls,
    async doStream(options: StreamOptions) {
      const call = callOf(options);
      calls.push(call);
      const reply = typeof script === "function" ? await script(call) : script[call.turn];
      if (reply === undefined) {
        throw new Error(`The script has no reply for turn ${call.turn}. The model was last told: ${call.news}`);
      }
      if (typeof reply === "object" && "status" in reply)
        throw Object.assign(new Error("A scripted failure."), { statusCode: reply.status });
      return { stream: ReadableStream.from(partsOf(reply)) };
    },
  };
}
