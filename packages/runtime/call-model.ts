import { formatDuration } from "../../schemas/duration.ts";
import { messageOf } from "../../schemas/errors.ts";
import type { Role } from "../../schemas/team.ts";
import type { ModelOutcome } from "../core/index.ts";
import type { ModelCall, Models, Ports } from "./ports.ts";
import { Slots } from "./slots.ts";

/** A provider's limit holds for every run that goes through the same adapter. */
const slotsOf = new WeakMap<Models, Slots>();

export async function callModel(
  { clock, models }: Ports,
  role: Role,
  call: Omit<ModelCall, "signal">,
  control: AbortController,
): Promise<ModelOutcome> {
  const startedMs = clock.now();
  let heardMs = startedMs;
  let cutOff: string | undefined;
  // One timer serves both limits, and is set again only when it fires, not for every chunk.
  const watch = (): void => {
    const [timeLeftMs, silenceLeftMs] = [
      startedMs + role.timeoutMs - clock.now(),
      heardMs + role.stallMs - clock.now(),
    ];
    if (timeLeftMs > 0 && silenceLeftMs > 0) {
      stopWatching = clock.after(Math.min(timeLeftMs, silenceLeftMs), watch);
      return;
    }
    cutOff =
      timeLeftMs <= 0
        ? `The call took longer than ${formatDuration(role.timeoutMs)}. If the model is only slow, raise the role's "timeout".`
        : `The service was silent for ${formatDuration(role.stallMs)}. If the model is only slow, raise the role's "stall".`;
    control.abort();
  };
  let stopWatching = clock.after(Math.min(role.timeoutMs, role.stallMs), watch);
  const onProgress: ModelCall["onProgress"] = (text, receivedChars) => {
    heardMs = clock.now();
    call.onProgress(text, receivedChars);
  };
  try {
    const outcome = await models.call({ ...call, signal: control.signal, onProgress });
    return cutOff && outcome.kind !== "reply" ? { ...outcome, kind: "transient", message: cutOff } : outcome;
  } catch (error) {
    return { kind: cutOff ? "transient" : "fatal", message: cutOff ?? messageOf(error) };
  } finally {
    stopWatching();
  }
}

/**
 * Queues for a place at the provider, so that the time in the queue counts towards neither `timeout` nor `stall`.
 * Undefined if the provider has no limit. Otherwise it resolves as `Slots.take` does.
 */
export function queueFor(
  { models }: Ports,
  { team, request }: Omit<ModelCall, "signal">,
  signal: AbortSignal,
): ReturnType<Slots["take"]> | undefined {
  const { queue, limit } = models.capacity(team, request.provider);
  if (limit === Number.POSITIVE_INFINITY) return undefined;
  const slots = slotsOf.get(models) ?? new Slots();
  slotsOf.set(models, slots);
  return slots.take(queue, limit, signal);
}
