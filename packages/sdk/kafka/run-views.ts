import { ArtelError } from "../../../schemas/errors.ts";
import type { Event } from "../../../schemas/events.ts";
import type { RunEntry } from "../../../schemas/summary.ts";
import { Decider, entryOf, firstEvent, RunState } from "../../core/index.ts";
import type { PendingCommand, Projection } from "../../log/kafka/index.ts";
import { ruleEnvOf, systemClock } from "../../runtime/index.ts";
import { isDamage } from "./refusals.ts";

const MAX_CACHED_STATES = 32;

/**
 * A run as it will be once its worker has taken the commands that wait for it. Every gateway applies them in the same
 * order as the worker, so all agree on which start won, and a caller reads its own writes even while no worker is up.
 */
export class RunViews {
  readonly #projection: Projection;
  /** So that polling a long run costs only its new events. */
  readonly #states: Map<string, RunState> = new Map();

  constructor(projection: Projection) {
    this.#projection = projection;
  }

  state(run: string): RunState | undefined {
    const stored = this.#projection.find(run);
    const pending = this.#projection.pending(run);
    if (pending.length === 0) return stored && this.#storedState(run, stored.birth);
    let decider: Decider | undefined;
    try {
      decider = stored && new Decider(this.#projection.events(run));
    } catch (error) {
      if (!(isDamage(error) && pending.some(({ command }) => command.type === "delete"))) throw error;
    }
    for (const each of pending) decider = after(decider, each);
    return decider?.state;
  }

  /** Unlike `state`, it replays the run only if commands wait for it. */
  entry(run: string): RunEntry | undefined {
    const stored = this.#projection.find(run)?.entry;
    if (this.#projection.pending(run).length === 0) return stored;
    try {
      const state = this.state(run);
      return state && entryOf(state);
    } catch (error) {
      if (error instanceof ArtelError && error.code.startsWith("log_")) return stored;
      throw error;
    }
  }

  /** The next few. `storedSeq` is the last that a worker has stored, if any: a fork has its events before that. */
  eventsAfter(run: string, seq: number, storedSeq: number | undefined): readonly Event[] {
    if (storedSeq !== undefined) return storedSeq > seq ? this.#projection.eventsAfter(run, seq) : [];
    const first = this.#projection.pending(run).find(({ command }) => ["start", "fork"].includes(command.type));
    return first?.command.type === "fork" ? first.command.events.slice(seq) : [];
  }

  #storedState(run: string, birth: string): RunState {
    const key = `${run} ${birth}`;
    const cached = this.#states.get(key);
    this.#states.delete(key);
    const state = cached ?? RunState.from(this.#projection.events(run));
    if (cached) for (const event of this.#projection.events(run, cached.seq)) cached.apply(event);
    this.#states.set(key, state);
    const [oldest] = this.#states.keys();
    if (oldest !== undefined && this.#states.size > MAX_CACHED_STATES) this.#states.delete(oldest);
    return state;
  }
}

function after(decider: Decider | undefined, { command, at }: PendingCommand): Decider | undefined {
  const env = { ...ruleEnvOf(systemClock), nowMs: Date.parse(at) };
  if (command.type === "delete") return decider?.state.hasEnded ? undefined : decider;
  if (command.type === "fork") return decider ?? new Decider(command.events);
  if (!decider) return command.type === "start" ? new Decider([firstEvent(command, env)]) : undefined;
  try {
    decider.accept(command, env);
  } catch (error) {
    // The worker will refuse it too.
    if (!(error instanceof ArtelError) || isDamage(error)) throw error;
  }
  return decider;
}
