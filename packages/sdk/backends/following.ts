import { setTimeout as sleep } from "node:timers/promises";
import { BATCH_STAY_MS, endsSoon, hasEnded } from "../../../schemas/summary.ts";
import type { Event, Summary } from "../../../schemas/types.ts";

const FIRST_POLL_MS = 10;
const LAST_POLL_MS = 500;
/** A burst of events then costs one look. */
const BURST_MS = 50;

/** Yields whenever a run is worth another look. */
export type Pace = AsyncIterable<void>;

/** At growing intervals, which holds no connection open. It throws when `signal` aborts. */
export async function* byClock(signal?: AbortSignal): Pace {
  for (let pauseMs = FIRST_POLL_MS; ; pauseMs = Math.min(pauseMs * 1.5, LAST_POLL_MS)) {
    await sleep(pauseMs, undefined, { signal });
    yield;
  }
}

/**
 * After each burst of events that has news, and once more when they end or `stop` aborts.
 * `isNews` hears every event, also while a look is under way.
 */
export async function* byEvents(
  read: (signal: AbortSignal) => AsyncIterable<Event>,
  stop: AbortSignal,
  isNews: (event: Event) => boolean = () => true,
): Pace {
  if (stop.aborted) return;
  const reading = new AbortController();
  const leave = (): void => reading.abort();
  stop.addEventListener("abort", leave);
  let hasNews = false;
  let isOver = false;
  let wake = (): void => {};
  const readAll = async (): Promise<void> => {
    try {
      for await (const event of read(reading.signal)) {
        const isWorthALook = isNews(event);
        if (!isWorthALook) continue;
        hasNews = true;
        wake();
      }
    } finally {
      isOver = true;
      wake();
    }
  };
  const allRead = readAll();
  // Its failure is thrown below, unless the follower has left by then.
  allRead.catch(() => {});
  try {
    while (!isOver) {
      if (!hasNews)
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      if (isOver) break;
      await sleep(BURST_MS);
      hasNews = false;
      yield;
    }
    if (!stop.aborted) await allRead;
    yield;
  } finally {
    stop.removeEventListener("abort", leave);
    leave();
  }
}

/** A run's summary now, and again at that pace, until the run has ended or the pace has. */
export async function* follow(look: () => Promise<Summary>, pace: Pace): AsyncGenerator<Summary, void> {
  const first = await look();
  yield first;
  if (hasEnded(first.status)) return;
  for await (const _ of pace) {
    const summary = await look();
    yield summary;
    if (hasEnded(summary.status)) return;
  }
}

export const isAtRest = ({ status, waits }: Summary, nowMs: number = Date.now()): boolean =>
  status !== "running" &&
  !waits.some(
    ({ until, batchedAt }) =>
      (until && endsSoon(Date.parse(until), nowMs)) || (batchedAt && nowMs < Date.parse(batchedAt) + BATCH_STAY_MS),
  );

/** The first summary that is enough, or else the last. */
export async function followUntil(
  look: () => Promise<Summary>,
  pace: Pace,
  isEnough: (summary: Summary) => boolean = isAtRest,
): Promise<Summary> {
  let last: Summary | undefined;
  for await (const summary of follow(look, pace)) {
    last = summary;
    if (isEnough(summary)) break;
  }
  return last ?? look();
}
