import { type Description, describeEvent } from "../../../packages/core/debugging/describe-event.ts";
import { count, elapsed } from "../../../packages/core/debugging/figures.ts";
import { excerpt } from "../../../packages/core/text.ts";
import type { Event, Signal } from "../../../schemas/types.ts";

const PART_CHARS = 160;

export function lineOf({ task }: Event, { what, live = what, detail }: Description): string {
  const text = [live, detail].flatMap((part) => (part ? excerpt(part, PART_CHARS) : [])).join(": ");
  if (task !== undefined) return `[${task}] ${text}`;
  return detail ? text : `${text}.`;
}

export function eventLine(event: Event): string | undefined {
  const description = describeEvent(event);
  return description?.news ? lineOf(event, description) : undefined;
}

export function resumeLine(history: readonly Event[]): string | undefined {
  const last = history.at(-1);
  if (!last || last.type === "run.completed" || last.type === "run.cancelled") return undefined;
  return `Run ${last.run} goes on from event ${last.seq}.`;
}

export const heartbeatLine = ({
  task,
  role,
  elapsedMs,
  receivedChars,
}: Extract<Signal, { type: "heartbeat" }>): string =>
  `[${task}] heartbeat: ${role} has worked ${elapsed(elapsedMs)}, ${count(receivedChars, "character")} received`;
