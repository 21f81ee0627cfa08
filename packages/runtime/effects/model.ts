import { formatDuration } from "../../../schemas/duration.ts";
import { messageOf } from "../../../schemas/errors.ts";
import type { Role } from "../../../schemas/types.ts";
import type { ModelOutcome } from "../../core/index.ts";
import type { WorkResult } from "../../core/outcomes.ts";
import type { ModelWork } from "../../core/work.ts";
import type { ModelCall, Models, Ports } from "../ports.ts";
import { Slots } from "../slots.ts";
import type { Scope, Shared } from "./scope.ts";

/** A provider's limit holds for every run that goes through the same adapter. */
const slotsOf = new WeakMap<Models, Slots>();

export async function callModel(
  { clock, models }: Ports,
  role: Pick<Role, "timeoutMs" | "stallMs">,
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

/** The time in a provider's queue counts towards neither `timeout` nor `stall`. */
export async function askModel(work: ModelWork, scope: Scope): Promise<WorkResult | undefined> {
  const { ports, control, shared } = scope;
  const { run, task, seq, team, request } = work;
  const onProgress: ModelCall["onProgress"] = (text, receivedChars) => {
    shared.receivedChars = receivedChars;
    if (text) ports.observer.signalled?.({ type: "text", run, task, request: seq, text });
  };
  const call = (): Promise<ModelOutcome> => callModel(ports, work, { request, team, onProgress }, control);
  shared.receivedChars = 0;
  const { queue, limit } = ports.models.capacity(team, request.provider);
  if (limit === Number.POSITIVE_INFINITY) return { type: "model", result: await call() };

  const slots = slotsOf.get(ports.models) ?? new Slots();
  slotsOf.set(ports.models, slots);
  const queued: Shared["queued"] = { sinceMs: ports.clock.now() };
  shared.queued = queued;
  const giveBack = await slots.take(queue, limit, control.signal);
  if (!giveBack) return undefined;
  // The next in the queue must see what this call cost, as this one must see what the last one did.
  scope.afterwards(giveBack);
  const isSpent = await scope.isBudgetSpent();
  if (control.signal.aborted) return undefined;
  if (isSpent) return { type: "unsent" };
  queued.untilMs = ports.clock.now();
  return { type: "model", result: { ...(await call()), queuedMs: queued.untilMs - queued.sinceMs } };
}
