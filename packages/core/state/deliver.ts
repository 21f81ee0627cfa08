import { damagedLog } from "../../../schemas/read-event.ts";
import type { ArtelError, Event } from "../../../schemas/types.ts";

interface Actor<Sent, Snapshot> {
  send(event: Sent): void;
  getSnapshot(): Snapshot;
}

export const illegal = ({ seq, type }: Event, state: string): ArtelError =>
  damagedLog(`event ${seq} (${type}) cannot happen in the state "${state}"`);

/** Sends an event that the actor's statechart must accept: XState would drop an illegal one in silence. */
export function deliver<Sent extends Event, Snapshot>(
  actor: Actor<Sent, Snapshot>,
  event: Sent,
  state: string,
): Snapshot {
  const before = actor.getSnapshot();
  actor.send(event);
  const after = actor.getSnapshot();
  if (after === before) throw illegal(event, state);
  return after;
}
