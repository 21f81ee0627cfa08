/** A stretch of the events partition that holds some of a run's events: from the first offset, up to the second. */
export type Span = [from: number, to: number];

/**
 * An event this close to a span's end belongs to the span. So the index need not be written as a span grows: a reader
 * goes on until it has seen this many offsets with nothing of the run. It is part of the stored format.
 */
export const SPAN_GAP = 256;
const MAX_SPANS = 128;

/** Whether an event at that offset belongs to the last span. */
export function reaches(spans: readonly Span[], offset: number): boolean {
  const last = spans.at(-1);
  return last !== undefined && offset < last[1] + SPAN_GAP;
}

/** Returns whether a new span began, which the index must then be told. */
export function extend(spans: Span[], offset: number): boolean {
  const last = spans.at(-1);
  if (last && reaches(spans, offset)) {
    last[1] = Math.max(last[1], offset + 1);
    return false;
  }
  spans.push([offset, offset + 1]);
  if (spans.length > MAX_SPANS) joinClosest(spans);
  return true;
}

function joinClosest(spans: Span[]): void {
  const gaps = spans.slice(1).map(([from], index) => from - (spans[index] as Span)[1]);
  const index = gaps.indexOf(Math.min(...gaps));
  spans.splice(index, 2, [(spans[index] as Span)[0], (spans[index + 1] as Span)[1]]);
}

/** A copy that covers the same offsets, and more, in at most `most` spans. */
export function fewSpans(spans: readonly Span[], most: number): Span[] {
  const few = spans.map(([from, to]): Span => [from, to]);
  while (few.length > most) joinClosest(few);
  return few;
}
