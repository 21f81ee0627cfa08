import type { Observer } from "../runtime/index.ts";

/** One observer that tells all of them. A fault in one is a warning: watching a run must never stop it. */
export function everyObserver(candidates: readonly (Observer | undefined)[]): Observer {
  const observers = candidates.filter((observer) => observer !== undefined);
  const tell = (news: (observer: Observer) => void): void => {
    for (const observer of observers) {
      try {
        news(observer);
      } catch (error) {
        process.emitWarning(error instanceof Error ? error : String(error));
      }
    }
  };
  return {
    committed: (events, state) => tell((observer) => observer.committed?.(events, state)),
    signalled: (signal) => tell((observer) => observer.signalled?.(signal)),
    isTracing: () => observers.some((observer) => observer.isTracing?.()),
    opened: (history) => tell((observer) => observer.opened?.(history)),
    closed: (run) => tell((observer) => observer.closed?.(run)),
  };
}
