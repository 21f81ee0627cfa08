import type { Scope } from "./scope.ts";

const MIN_RECHECK_MS = 100;

/** The log learns of the time in a provider's line only when the call ends. Until then a timer allows for it. */
export function watchDeadline(dueMs: number, { ports: { clock }, control, shared, report }: Scope): void {
  const check = (): void => {
    const { inLine } = shared;
    const leftMs = inLine ? dueMs + (inLine.untilMs ?? clock.now()) - inLine.sinceMs - clock.now() : 0;
    if (leftMs > 0) callOff = clock.after(Math.max(leftMs, MIN_RECHECK_MS), check);
    else report({ type: "due" });
  };
  let callOff = clock.after(dueMs - clock.now(), check);
  control.signal.addEventListener("abort", () => callOff());
}
