import { formatDuration } from "../../../schemas/duration.ts";
import type { Role } from "../../../schemas/types.ts";
import type { Clock } from "../ports.ts";

export interface Watch {
  /** Why it aborted the call, if it has. */
  cutOff?: { readonly message: string; readonly isOfRequest: boolean };
  hear(): void;
  stop(): void;
}

/** Aborts a call at its role's `timeout` or `stall`. */
export function watchLimits(
  clock: Clock,
  { timeoutMs, stallMs }: Pick<Role, "timeoutMs" | "stallMs">,
  control: AbortController,
  who: "model" | "agent",
): Watch {
  const startedMs = clock.now();
  let heardMs = startedMs;
  // One timer serves both limits, and is set again only when it fires, not for every chunk.
  const look = (): void => {
    const timeLeftMs = startedMs + timeoutMs - clock.now();
    const silenceLeftMs = heardMs + stallMs - clock.now();
    if (timeLeftMs > 0 && silenceLeftMs > 0) {
      watch.stop = clock.after(Math.min(timeLeftMs, silenceLeftMs), look);
      return;
    }
    const message =
      timeLeftMs <= 0
        ? `The call took longer than ${formatDuration(timeoutMs)}. If the ${who} is only slow, raise the role's "timeout".`
        : `The ${who === "model" ? "service" : who} was silent for ${formatDuration(stallMs)}. If the ${who} is only slow, raise the role's "stall".`;
    watch.cutOff = { message, isOfRequest: timeLeftMs <= 0 && heardMs > startedMs };
    control.abort();
  };
  const watch: Watch = {
    hear() {
      heardMs = clock.now();
    },
    stop: clock.after(Math.min(timeoutMs, stallMs), look),
  };
  return watch;
}
