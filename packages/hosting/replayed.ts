import type { Event } from "../../schemas/types.ts";
import { RunState } from "../core/index.ts";
import type { Replayed } from "./custody.ts";

/** The run as its log has it now. Only what is new is read, if `known` is of this very run. That is used up. */
export function replayedNow(
  known: Replayed | undefined,
  birth: string,
  read: (after?: number) => Iterable<Event>,
): Replayed {
  const past = known?.birth === birth ? known : undefined;
  const later = [...read(past?.events.length)];
  if (!past) return { birth, events: later, state: RunState.from(later) };
  for (const event of later) past.state.apply(event);
  return { birth, events: past.events.concat(later), state: past.state };
}
