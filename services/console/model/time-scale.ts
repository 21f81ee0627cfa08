import type { Period } from "./history.ts";

/** Of the working time, for one idle period. An hour's wait for a person would otherwise flatten all the work. */
const MAX_IDLE_SHARE = 0.06;

export interface TimeScale {
  /** From 0 at the start to 1 at the end. */
  place(atMs: number): number;
  /** The inverse of `place`. */
  timeAt(place: number): number;
  /** The idle periods that are drawn shorter than they were. */
  readonly shortened: readonly Period[];
}

type Knot = readonly [atMs: number, drawnMs: number];

function interpolate(knots: readonly Knot[], value: number, from: 0 | 1, to: 0 | 1): number {
  const next = knots.findIndex((knot) => knot[from] >= value);
  const low = knots[next - 1];
  const high = knots.at(next);
  if (!low || !high) return high?.[to] ?? 0;
  return low[to] + ((value - low[from]) / (high[from] - low[from])) * (high[to] - low[to]);
}

const lengthOf = ({ fromMs, toMs }: Period): number => toMs - fromMs;

export function timeScale(whole: Period, idles: readonly Period[]): TimeScale {
  const workingMs = lengthOf(whole) - idles.reduce((sum, idle) => sum + lengthOf(idle), 0);
  const allowedMs = Math.max(1, workingMs * MAX_IDLE_SHARE);
  const shortened = idles.filter((idle) => lengthOf(idle) > allowedMs);
  const knots: Knot[] = [[whole.fromMs, 0]];
  let drawnMs = 0;
  let reachedMs = whole.fromMs;
  for (const { fromMs, toMs } of shortened) {
    drawnMs += fromMs - reachedMs;
    knots.push([fromMs, drawnMs], [toMs, drawnMs + allowedMs]);
    drawnMs += allowedMs;
    reachedMs = toMs;
  }
  const totalMs = Math.max(1, drawnMs + whole.toMs - reachedMs);
  knots.push([whole.toMs, totalMs]);
  return {
    place: (atMs) => interpolate(knots, atMs, 0, 1) / totalMs,
    timeAt: (place) => interpolate(knots, place * totalMs, 1, 0),
    shortened,
  };
}
