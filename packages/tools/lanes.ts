import { setTimeout as sleep } from "node:timers/promises";
import { Slots } from "../runtime/slots.ts";
import { withinTime } from "../runtime/within-time.ts";

/** Long enough for other runs to take a turn. */
const PAUSE_MS = 60;
const slots = new Slots();

/** Keeps a run to `width` pieces of costly work of one kind at a time, however many calls a model makes at once. */
export async function inLane<Result>(
  lane: string,
  width: number,
  signal: AbortSignal,
  work: () => Promise<Result>,
): Promise<Result> {
  const leave = await slots.take(lane, width, signal);
  if (!leave) throw signal.reason;
  return work().finally(leave);
}

/** As `withinTime`, and a run that overruns then stands aside. */
export const matchInLane = <Result>(
  nonce: string,
  chars: number,
  signal: AbortSignal,
  work: () => Result,
): Promise<{ readonly result: Result } | undefined> =>
  inLane(`matching ${nonce}`, 1, signal, async () => withinTime(chars, work) ?? sleep(PAUSE_MS));
