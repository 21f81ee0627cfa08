import { byEvents, follow, followUntil, isAtRest, type Pace } from "../../packages/sdk/backends/following.ts";
import { hasEnded, type Summary } from "../../schemas/summary.ts";
import type { ServedTeams } from "./served-teams.ts";
import { waitsForPerson } from "./wording.ts";

const CANCELLING_SECONDS = 30;

const paceOf = (served: ServedTeams, run: string, stop: AbortSignal): Pace =>
  byEvents((signal) => served.events(run, { follow: true, signal }), stop);

/** The run's summary now, and again after new events, until the run has ended or `stop` aborts. */
export const summariesOf = (served: ServedTeams, run: string, stop: AbortSignal): AsyncIterable<Summary> =>
  follow(() => served.summary(run), paceOf(served, run, stop));

export const isCallersTurn = (summary: Summary): boolean => hasEnded(summary.status) || waitsForPerson(summary);

/** No call is held for a wait that may take days. */
export const isWorthAnAnswer = (summary: Summary): boolean => isCallersTurn(summary) || isAtRest(summary);

export interface Waiting {
  /** Each aborts the wait, and never the run. */
  readonly stops: readonly AbortSignal[];
  readonly seconds?: number | undefined;
  isEnough(summary: Summary): boolean;
}

/** The first summary that is enough, or else the one at which the run ended or the wait did. */
export async function waitFor(
  served: ServedTeams,
  run: string,
  { stops, seconds, isEnough }: Waiting,
): Promise<Summary> {
  // By hand, since `AbortSignal.any` can lose a timeout to the garbage collector.
  const over = new AbortController();
  const end = (): void => over.abort();
  const timer = seconds === undefined ? undefined : setTimeout(end, seconds * 1000);
  for (const stop of stops) stop.addEventListener("abort", end);
  if (seconds === 0 || stops.some(({ aborted }) => aborted)) end();
  try {
    return await followUntil(() => served.summary(run), paceOf(served, run, over.signal), isEnough);
  } finally {
    clearTimeout(timer);
    for (const stop of stops) stop.removeEventListener("abort", end);
  }
}

/** Cancels a run, and gives its processes and compensations time to end. */
export async function cancelRun(served: ServedTeams, run: string, stops: readonly AbortSignal[]): Promise<Summary> {
  await served.steer(run, { type: "cancel" });
  return waitFor(served, run, { stops, seconds: CANCELLING_SECONDS, isEnough: isCallersTurn });
}
