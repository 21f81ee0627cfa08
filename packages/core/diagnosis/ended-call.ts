import type { CallStatus, Event, ToolEffect } from "../../../schemas/types.ts";
import type { Task } from "../state/task.ts";
import { asText, excerpt } from "../text.ts";
import { parseArguments } from "../toolset/arguments.ts";

const SHOWN_CHARS = 100;

export interface EndedCall {
  readonly seq: number;
  /** The same for all calls of one reply. */
  readonly turn: number;
  readonly name: string;
  readonly arguments: string;
  /** Undefined if no tool ran: the call was refused, or the core answered it. */
  readonly effect: ToolEffect | undefined;
  readonly status: CallStatus;
  /** Equal for the same call, in whatever order its arguments were written. */
  readonly asked: string;
  /** Equal for the same result. */
  readonly got: string;
}

export function endedCall({ seq, data }: Event<"tool.completed">, { context }: Task): EndedCall | undefined {
  const call = context.calls.find(({ id }) => id === data.call);
  if (!call) return undefined;
  const args = parseArguments(call.arguments);
  const sorted = args && Object.entries(args).sort(([a], [b]) => (a < b ? -1 : 1));
  const output = asText(data.output);
  return {
    seq,
    turn: context.enteredSeq,
    name: call.name,
    arguments: call.arguments,
    effect: call.running?.effect,
    status: data.status,
    asked: `${call.name} ${sorted ? JSON.stringify(sorted) : call.arguments}`,
    got: data.status === "ok" && !data.media ? output : JSON.stringify([data.status, data.media, output]),
  };
}

export const hasEffect = ({ effect }: EndedCall): boolean => effect !== undefined && effect !== "none";

export const showCall = (call: EndedCall): string => excerpt(`${call.name} ${call.arguments}`, SHOWN_CHARS);
