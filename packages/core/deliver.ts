import { damagedLog } from "../../schemas/read-event.ts";
import type { Event } from "../../schemas/types.ts";

interface Actor<Sent, Snapshot> {
  send(event: Sent): void;
  getSnapshot(): Snapshot;
}

/** Sends an event that the actor's statechart must accept: XState would drop an illegal one in silence. */
export function deliver<Sent extends Event, Snapshot extends { readonly value: string }>(
  actor: Actor<Sent, Snapshot>,
  event: Sent,
): Snapshot {
  const before = actor.getSnapshot();
  actor.send(event);
  const after = actor.getSnapshot();
  if (after === before)
    throw damagedLog(`event ${event.seq} (${event.type}) cannot happen in the state "${before.value}"`);
  return after;
}
