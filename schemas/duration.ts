import { z } from "zod";
import { CAPS } from "./caps.ts";

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 } as const;
const FORM = /^(\d+(?:\.\d+)?)(ms|s|m|h|d)$/;
const ADVICE = "write a duration with its unit, such as 500ms, 30s, 5m, 2h or 7d";

export function durationMs(text: string): number {
  const [, amount, unit] = FORM.exec(text) ?? [];
  return Math.round(Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS]);
}

export function formatDuration(ms: number): string {
  const unit = (["h", "m", "s"] as const).find((name) => ms >= UNIT_MS[name] && ms % UNIT_MS[name] === 0) ?? "ms";
  return `${ms / UNIT_MS[unit]}${unit}`;
}

export const Delay = z
  .string(ADVICE)
  .regex(FORM, { error: ADVICE, abort: true })
  .refine((text) => durationMs(text) <= CAPS.durationMs, `the longest duration is ${formatDuration(CAPS.durationMs)}`);

export const Duration = Delay.refine((text) => durationMs(text) > 0, "the shortest duration is 1ms");

/** For what no timer has to hold. */
export const LongDuration = z
  .string(ADVICE)
  .regex(FORM, { error: ADVICE, abort: true })
  .refine(
    (text) => durationMs(text) > 0 && durationMs(text) <= 36_500 * UNIT_MS.d,
    "give a duration from 1ms to 36500d",
  );
