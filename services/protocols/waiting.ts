import { byEvents, follow, followUntil, type Pace } from "../../packages/sdk/backends/following.ts";
import { hasEnded, type Summary } from "../../schemas/summary.ts";
import type { Desk } from "./desk.ts";

const CANCELLING_SECONDS = 30;

const paceOf = (desk: Desk, run: string, stop: AbortSignal): Pace =>
  byEvents((signal) => desk.events(run, { follow: true, signal }), stop);

/** The run's summary now, and again after new events, until the run has ended or `stop` aborts. */
export const summariesOf = (desk: Desk, run: string, stop: AbortSignal): AsyncIterable<Summary> =>
  follow(() => desk.summary(run), paceOf(desk, run, stop));

export interface Waiting {
  /** Each aborts the wait, and never the run. */
  readonly stops: readonly AbortSignal[];
  readonly seconds?: number | undefined;
  isEnough(summary: Summary): boolean;
}

/** The first summary that is enough, or else the one at which the run ended or the wait did. */
export async function waitFor(desk: Desk, run: string, { stops, seconds, isEnough }: Waiting): Promise<Summary> {
  // By hand, since `AbortSignal.any` can lose a timeout to the garbage collector.
  const over = new AbortController();
  const end = (): void => over.abort();
  const timer = seconds === undefined ? undefined : setTimeout(end, seconds * 1000);
  for (const stop of stops) stop.addEventListener("abort", end);
  if (seconds === 0 || stops.some(({ aborted }) => aborted)) end();
  try {
    return await followUntil(() => desk.summary(run), paceOf(desk, run, over.signal), isEnough);
  } finally {
    clearTimeout(timer);
    for (const stop of stops) stop.removeEventListener("abort", end);
  }
}

/** Cancels a run, and gives its processes time to end. */
export async function cancelRun(desk: Desk, run: string, stops: readonly AbortSignal[]): Promise<Summary> {
  await desk.steer(run, { type: "cancel" });
  return waitFor(desk, run, { stops, seconds: CANCELLING_SECONDS, isEnough: ({ status }) => hasEnded(status) });
}
