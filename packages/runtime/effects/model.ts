import { messageOf } from "../../../schemas/errors.ts";
import type { Role } from "../../../schemas/types.ts";
import type { ModelOutcome } from "../../core/index.ts";
import type { WorkResult } from "../../core/state/outcomes.ts";
import type { ModelWork } from "../../core/state/work.ts";
import type { Report } from "../model-service.ts";
import { serviceOf } from "../model-service.ts";
import type { ModelCall, Models, Ports } from "../ports.ts";
import { reusedReply } from "../reuse.ts";
import { SharedPrefixes, type Written } from "../shared-prefixes.ts";
import { Slots } from "../slots.ts";
import type { Scope, Shared } from "./scope.ts";
import { watchLimits } from "./watch-limits.ts";

/** A provider's limit holds for every run that goes through the same adapter. */
const slotsOf = new WeakMap<Models, Slots>();

const prefixesOf = new WeakMap<Models, SharedPrefixes>();

/** Undefined unless this is an agent's first turn, on a route that has a cache. */
function goInTurn(
  { clock, models }: Ports,
  { team, request }: Pick<ModelCall, "team" | "request">,
  signal: AbortSignal,
): Promise<Written> | undefined {
  const isFirst =
    request.caching && !request.caching.isRefresh && !request.messages.some(({ role }) => role === "assistant");
  const cache = isFirst ? models.cacheOf?.(team, request) : undefined;
  if (!cache) return undefined;
  const prefixes = prefixesOf.get(models) ?? new SharedPrefixes(clock);
  prefixesOf.set(models, prefixes);
  return prefixes.enter(models.capacity(team, request.provider).line, request, cache.lifeMs, signal);
}

export async function callModel(
  ports: Ports,
  role: Pick<Role, "timeoutMs" | "stallMs">,
  call: Omit<ModelCall, "signal">,
  control: AbortController,
): Promise<ModelOutcome> {
  const { clock, models } = ports;
  const turn = goInTurn(ports, call, control.signal);
  const written = turn && (await turn);
  const watch = watchLimits(clock, role, control, "model");
  const onProgress: ModelCall["onProgress"] = (text, receivedChars) => {
    watch.hear();
    written?.(true);
    call.onProgress(text, receivedChars);
  };
  try {
    const outcome = await models.call({ ...call, signal: control.signal, onProgress });
    return watch.cutOff && outcome.kind !== "reply" ? { ...outcome, kind: "transient", ...watch.cutOff } : outcome;
  } catch (error) {
    return { kind: watch.cutOff ? "transient" : "fatal", message: watch.cutOff?.message ?? messageOf(error) };
  } finally {
    watch.stop();
    written?.(false);
  }
}

function slotsFor(models: Models): Slots {
  const slots = slotsOf.get(models) ?? new Slots();
  slotsOf.set(models, slots);
  return slots;
}

/** For a call that may as well not be made: it takes its place at the provider, but waits for no service that is limiting. */
export async function callIfRoom(
  ports: Ports,
  limits: Pick<Role, "timeoutMs" | "stallMs">,
  call: Omit<ModelCall, "signal">,
  control: AbortController,
): Promise<ModelOutcome | undefined> {
  const { line, limit } = ports.models.capacity(call.team, call.request.provider);
  const giveBack = await slotsFor(ports.models).take(line, limit, control.signal);
  const tolerance = { canStandAside: true, lastTry: undefined };
  const report = giveBack && serviceOf(ports, call.team, call.request).tryEnter(`${call.run} refresh`, tolerance);
  const outcome = report && (await callModel(ports, limits, call, control));
  report?.(outcome?.kind === "reply" ? outcome : undefined);
  giveBack?.();
  return outcome;
}

/** Waits in line for a place at the provider, or until the call is aborted. */
async function takePlace(line: string, limit: number, { ports, control, tenant, afterwards }: Scope): Promise<void> {
  const giveBack = await slotsFor(ports.models).take(line, limit, control.signal, tenant);
  // The next in line must see what this call cost, as this one must see what the last one did.
  if (giveBack) afterwards(giveBack);
}

/** The time that it waits in line for the provider, or for a service that is limiting, counts towards neither `timeout` nor `stall`. */
export async function askModel(work: ModelWork, scope: Scope): Promise<WorkResult | undefined> {
  const { ports, control, shared } = scope;
  const { run, nonce, task, seq, team, request, tolerance } = work;
  const reused = (work.reuse || ports.paidReply) && (await reusedReply(ports, work));
  if (reused) return { type: "model", result: reused };
  let offset = 0;
  const onProgress: ModelCall["onProgress"] = (text, receivedChars) => {
    shared.receivedChars = receivedChars;
    if (text) ports.observer.signalled?.({ type: "text", run, nonce, task, request: seq, offset, text });
    offset += text.length;
  };
  const call = async (report: Report): Promise<ModelOutcome> => {
    const outcome = await callModel(ports, work, { run, request, team, onProgress }, control);
    report(scope.isDropped() ? undefined : outcome);
    return outcome;
  };
  shared.receivedChars = 0;
  const service = serviceOf(ports, team, request);
  const caller = `${run} ${task}`;
  const { line, limit } = ports.models.capacity(team, request.provider);
  const hasLimit = limit !== Number.POSITIVE_INFINITY;
  const atOnce = hasLimit ? undefined : service.tryEnter(caller, tolerance);
  if (atOnce) return { type: "model", result: await call(atOnce) };

  const inLine: Shared["inLine"] = { sinceMs: ports.clock.now() };
  shared.inLine = inLine;
  if (hasLimit) await takePlace(line, limit, scope);
  if (control.signal.aborted) return undefined;
  const entry =
    service.tryEnter(caller, tolerance) ?? (await service.enter(caller, tolerance, control.signal, scope.tenant));
  if (typeof entry !== "function") return entry && { type: "away", ...entry };
  const isSpent = await scope.isBudgetSpent();
  if (isSpent || control.signal.aborted) {
    entry();
    return control.signal.aborted ? undefined : { type: "unsent" };
  }
  inLine.untilMs = ports.clock.now();
  return { type: "model", result: { ...(await call(entry)), queuedMs: inLine.untilMs - inLine.sinceMs } };
}
