import type { Event } from "../../schemas/types.ts";
import type { Journal } from "../runtime/index.ts";
import type { Replayed } from "./custody.ts";

/** Reads only what is new, if `known` is of this very run. Its state is then moved on, and handed over. */
export function catchUp(
  known: Replayed | undefined,
  birth: string,
  read: (after?: number) => Iterable<Event>,
): Pick<Journal, "history" | "state"> {
  const past = known?.birth === birth ? known : undefined;
  const later = [...read(past?.events.length)];
  for (const event of later) past?.state.apply(event);
  return { history: past?.events.concat(later) ?? later, state: past?.state };
}
