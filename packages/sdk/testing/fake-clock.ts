import type { Clock } from "../../runtime/ports.ts";

/** A clock that moves only when it is told to. */
export interface FakeClock extends Clock {
  /** Moves on by `ms`, firing in order every timer that falls due, those that they set included. */
  advance(ms: number): void;
  /** Moves to the earliest timer and fires it. Returns false if none is set. */
  next(): boolean;
}

const DEFAULT_START_MS = Date.UTC(2030, 0, 1);
/** A timer that sets itself again with no delay would otherwise hang the test. */
const MAX_TIMERS_PER_ADVANCE = 1_000_000;

/** Mulberry32. */
function seeded(seed: number): () => number {
  let state = seed | 0;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/**
 * Makes a clock for tests, so that backoffs, timeouts and deadlines take no real time. The same `seed` gives the same
 * jitter and the same ids. `start` is a date, or milliseconds since 1970.
 *
 * @example
 * const clock = fakeClock({ seed: 7 });
 * clock.after(60_000, () => console.log("a minute later"));
 * clock.advance(60_000);
 */
export function fakeClock(options: { readonly seed?: number; readonly start?: number | Date } = {}): FakeClock {
  let nowMs = Number(options.start ?? DEFAULT_START_MS);
  /** The next to fire is last. Those due at the same time fire in the order in which they were set. */
  const timers: { readonly dueMs: number; readonly fire: () => void }[] = [];

  function next(): boolean {
    const timer = timers.pop();
    if (!timer) return false;
    nowMs = timer.dueMs;
    timer.fire();
    return true;
  }

  return {
    now: () => nowMs,
    random: seeded(options.seed ?? 1),
    after(delayMs, fire) {
      const timer = { dueMs: nowMs + Math.max(delayMs, 0), fire };
      timers.splice(timers.findLastIndex(({ dueMs }) => dueMs > timer.dueMs) + 1, 0, timer);
      return () => {
        const index = timers.indexOf(timer);
        if (index >= 0) timers.splice(index, 1);
      };
    },
    advance(ms) {
      if (!Number.isFinite(ms) || ms < 0) throw new RangeError(`A clock cannot advance by ${ms} ms.`);
      const endMs = nowMs + ms;
      for (let fired = 0; (timers.at(-1)?.dueMs ?? Number.POSITIVE_INFINITY) <= endMs; fired++) {
        if (fired === MAX_TIMERS_PER_ADVANCE)
          throw new RangeError(`${fired} timers fired in one advance: one is looping.`);
        next();
      }
      nowMs = Math.max(nowMs, endMs);
    },
    next,
  };
}
