import { randomInt } from "node:crypto";
import { once } from "node:events";
import { CAPS } from "../../schemas/caps.ts";
import type { Clock } from "./ports.ts";

const RANDOM_RANGE = 2 ** 47;

export const systemClock: Clock = {
  now: Date.now,
  // Nonces are drawn from this, and two processes must never draw the same.
  random: () => randomInt(RANDOM_RANGE) / RANDOM_RANGE,
  after(delayMs, fire) {
    const timer = setTimeout(fire, Math.min(Math.max(delayMs, 0), CAPS.durationMs));
    return () => clearTimeout(timer);
  },
};

/** Resolves after so long, or as soon as `signal` aborts. */
export function pause(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      callOff();
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const callOff = clock.after(delayMs, end);
    signal?.addEventListener("abort", end);
    if (signal?.aborted) end();
  });
}

export function whenAborted(signal: AbortSignal): Promise<unknown> {
  return signal.aborted ? Promise.resolve() : once(signal, "abort");
}
