import { randomInt } from "node:crypto";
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
