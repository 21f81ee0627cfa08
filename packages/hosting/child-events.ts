import type { Event } from "../../schemas/types.ts";
import { holderOf, RunState, stepOfChildRun } from "../core/index.ts";
import { eventUnder } from "../core/projections/child-events.ts";
import type { ReadOptions, RunService } from "./run-service.ts";

/** A run's events or, for a child run, its part of its holder's. */
export async function* ownEvents(
  runs: Pick<RunService, "events" | "summary">,
  run: string,
  options: ReadOptions = {},
): AsyncGenerator<Event> {
  const isChild = holderOf(run) !== undefined && (await runs.summary(run)).parent !== undefined;
  if (!isChild) return yield* runs.events(run, options);
  const { after = 0, follow, signal } = options;
  let state: RunState | undefined;
  const isOver = (): boolean => !state || stepOfChildRun(state, run)?.hasEnded === true;
  const take = (event: Event): Event[] => {
    if (state) state.apply(event);
    else state = new RunState(event);
    const step = stepOfChildRun(state, run);
    const own = step && eventUnder(state, step, event);
    return own && own.seq > after ? [own] : [];
  };
  // An end that lies in the past may have been followed by rework.
  for await (const event of runs.events(run, { signal })) yield* take(event);
  if (!follow || isOver()) return;
  for await (const event of runs.events(run, { after: state?.seq, follow, signal })) {
    yield* take(event);
    if (isOver()) return;
  }
}
