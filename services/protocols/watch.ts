import { setTimeout as sleep } from "node:timers/promises";
import { hasEnded, type Summary } from "../../schemas/summary.ts";
import type { Desk } from "./desk.ts";

/** A burst of events then costs one summary. */
const PAUSE_MS = 50;

/** The run's summary now, and again after new events, until the run has ended or `stop` aborts. */
export async function* watch(desk: Desk, run: string, stop: AbortSignal): AsyncGenerator<Summary, void> {
  let summary = await desk.summary(run);
  yield summary;
  if (hasEnded(summary.status) || stop.aborted) return;

  const done = new AbortController();
  const leave = (): void => done.abort();
  stop.addEventListener("abort", leave);
  let hasNews = false;
  let isOver = false;
  let wake = (): void => {};
  const follow = async (): Promise<void> => {
    try {
      for await (const _ of desk.events(run, { follow: true, signal: done.signal })) {
        hasNews = true;
        wake();
      }
    } finally {
      isOver = true;
      wake();
    }
  };
  const following = follow();
  // Its failure is thrown below, unless the reader has left by then.
  following.catch(() => {});
  try {
    for (let isLast = false; !isLast && !hasEnded(summary.status); ) {
      if (!hasNews && !isOver)
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      if (!isOver) await sleep(PAUSE_MS);
      hasNews = false;
      isLast = isOver;
      if (isLast && !stop.aborted) await following;
      summary = await desk.summary(run);
      yield summary;
    }
  } finally {
    stop.removeEventListener("abort", leave);
    leave();
  }
}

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
    let last: Summary | undefined;
    for await (last of watch(desk, run, over.signal)) if (isEnough(last)) break;
    return last ?? (await desk.summary(run));
  } finally {
    clearTimeout(timer);
    for (const stop of stops) stop.removeEventListener("abort", end);
  }
}

export const isAtRest = ({ status }: Summary): boolean => status !== "running";

const CANCELLING_SECONDS = 30;

/** Cancels a run, and gives its processes time to end. */
export async function cancelRun(desk: Desk, run: string, stops: readonly AbortSignal[]): Promise<Summary> {
  await desk.steer(run, { type: "cancel" });
  return waitFor(desk, run, { stops, seconds: CANCELLING_SECONDS, isEnough: ({ status }) => hasEnded(status) });
}
