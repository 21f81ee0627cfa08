import { useEffect, useState } from "react";

const TICK_MS = 1000;

/** The time, renewed each second while `isTicking`. */
export function useNow(isTicking: boolean): number {
  const [nowMs, setNowMs] = useState(Date.now);
  useEffect(() => {
    const timer = isTicking ? setInterval(() => setNowMs(Date.now()), TICK_MS) : undefined;
    return () => clearInterval(timer);
  }, [isTicking]);
  return nowMs;
}
