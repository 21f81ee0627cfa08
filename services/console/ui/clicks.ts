import { type KeyboardEvent, type MouseEvent, type RefObject, useEffect, useRef, useState } from "react";

/** Longer than it takes to notice a change and hold back a click. */
const SETTLE_MS = 700;
const LOOK_MS = 100;

function swallow(click: MouseEvent): void {
  click.preventDefault();
  click.stopPropagation();
}

const isOnButton = ({ target }: MouseEvent): boolean => target instanceof Element && target.closest("button") !== null;

/** The second half of a double click lands on whatever the first has brought up. */
export function ignoreSecondClick(click: MouseEvent): void {
  if (click.detail > 1 && isOnButton(click)) swallow(click);
}

/** For a dialog's `onKeyDownCapture`. The Enter that opened it, held or pressed twice, would also submit it. */
export function useEnterGuard(): (press: KeyboardEvent) => void {
  const [openedMs] = useState(() => performance.now());
  const hasTyped = useRef(false);
  return (press) => {
    if (press.key !== "Enter") hasTyped.current = true;
    if (press.key !== "Enter" || press.target instanceof HTMLTextAreaElement) return;
    const isEmpty = !(press.target instanceof HTMLInputElement && press.target.type === "text" && press.target.value);
    const isEarly = isEmpty && !hasTyped.current && press.timeStamp - openedMs < SETTLE_MS;
    if (press.repeat || isEarly) press.preventDefault();
  };
}

/** Scrolling changes only `onScreen`, and what grows further down only `layout`. To be pushed aside changes both. */
function placeOf(element: HTMLElement): { onScreen: number; layout: string } {
  const sizes = [element.offsetTop];
  for (let outer = element.parentElement; outer; outer = outer.parentElement)
    sizes.push(outer.offsetTop, outer.scrollHeight);
  return { onScreen: Math.round(element.getBoundingClientRect().top), layout: sizes.join() };
}

interface Steadiness {
  readonly isSteady: boolean;
  /** For the element's `onClickCapture`. */
  readonly guard: (click: MouseEvent) => void;
}

/** A click on something that has only just appeared, or moved, was aimed at what was there before. */
export function useSteady(element: RefObject<HTMLElement | null>): Steadiness {
  const [isSteady, setSteady] = useState(false);
  const seen = useRef<ReturnType<typeof placeOf> & { readonly sinceMs: number }>(undefined);
  const look = (): boolean => {
    if (!element.current) return false;
    const before = seen.current;
    const place = placeOf(element.current);
    const nowMs = performance.now();
    const hasStayed = before && (before.onScreen === place.onScreen || before.layout === place.layout);
    seen.current = { ...place, sinceMs: hasStayed ? before.sinceMs : nowMs };
    const hasSettled = nowMs - seen.current.sinceMs >= SETTLE_MS;
    setSteady(hasSettled);
    return hasSettled;
  };
  useEffect(() => {
    const timer = setInterval(look, LOOK_MS);
    return () => clearInterval(timer);
  }, []);
  const guard = (click: MouseEvent): void => {
    // A key presses the button that has the focus, wherever it has gone.
    if (click.detail > 0 && isOnButton(click) && !look()) swallow(click);
    else ignoreSecondClick(click);
  };
  return { isSteady, guard };
}
