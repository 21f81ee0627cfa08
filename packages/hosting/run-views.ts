import { sep } from "node:path";
import { ArtelError } from "../../schemas/errors.ts";
import type { Command, Event, RunEntry } from "../../schemas/types.ts";
import { Decider, entryOf, firstEvent, RunState } from "../core/index.ts";
import { holderOf, stepOfChildRun } from "../core/projections/child-runs.ts";
import type { Task } from "../core/state/task.ts";
import { unknownRun } from "../runtime/errors.ts";
import { ruleEnvOf, systemClock } from "../runtime/index.ts";
import { Recent } from "./recent.ts";
import { isDamage } from "./refusals.ts";
import type { PendingCommand, Store } from "./store.ts";

/**
 * A run as it will be once its worker has taken the commands that wait for it. Every gateway applies them in the same
 * order as the worker, so all agree on which start won, and a caller reads its own writes even while no worker is up.
 */
export class RunViews {
  readonly #store: Store;
  /** So that polling a long run costs only its new events. */
  readonly #states: Recent<RunState> = new Recent();

  constructor(store: Store) {
    this.#store = store;
  }

  state(run: string): RunState | undefined {
    return this.#after(run, this.pending(run));
  }

  /** Without the commands that wait. */
  stored(run: string): RunState | undefined {
    return this.#after(run, []);
  }

  /** As the command will find it. Undefined unless that waits for a worker. */
  ahead(command: Command): { readonly state: RunState | undefined } | undefined {
    const pending = this.pending(command.run);
    const place = pending.findIndex((each) => each.command.id === command.id);
    return place < 0 ? undefined : { state: this.#after(command.run, pending.slice(0, place)) };
  }

  #after(run: string, pending: readonly PendingCommand[]): RunState | undefined {
    const stored = this.#store.find(run);
    if (pending.length === 0) return stored && this.#storedState(run, stored.birth);
    let decider: Decider | undefined;
    try {
      decider = stored && new Decider(this.#store.read(run));
    } catch (error) {
      if (!(isDamage(error) && pending.some(({ command }) => command.type === "delete"))) throw error;
    }
    for (const each of pending) decider = after(decider, each);
    return decider?.state;
  }

  /** Unlike `state`, it replays the run only if commands wait for it. */
  entry(run: string): RunEntry | undefined {
    const stored = this.#store.find(run)?.entry;
    if (this.pending(run).length === 0) return stored;
    try {
      const state = this.state(run);
      return state && entryOf(state);
    } catch (error) {
      if (error instanceof ArtelError && error.code.startsWith("log_")) return stored;
      throw error;
    }
  }

  /** The step whose child run has this id, unless a run of its own has. */
  childRun(id: string): { readonly state: RunState; readonly step: Task } | undefined {
    const holder = holderOf(id);
    const state = holder === undefined || this.entry(id) ? undefined : this.state(holder);
    const step = state && stepOfChildRun(state, id);
    return step && { state, step };
  }

  /** The run whose log has this one's events: itself, unless it is a child run. */
  holderOf(id: string): string {
    return this.childRun(id)?.state.id ?? id;
  }

  /** Whether a run works in the folder, or in one inside it. One that has ended counts: it can be undone, or go on. */
  isInUse(folder: string): boolean {
    return this.#store.near(folder).some((run) => `${this.entry(run)?.workspace}${sep}`.startsWith(folder + sep));
  }

  /** Like `state`, but there must be such a run. */
  known(run: string): RunState {
    const state = this.state(run);
    if (!state) throw unknownRun(run);
    return state;
  }

  /** A fork has its events before a worker has stored them. */
  unstoredEvents(run: string): readonly Event[] {
    const first = this.pending(run).find(({ command }) => ["start", "fork"].includes(command.type));
    return first?.command.type === "fork" ? first.command.events : [];
  }

  pending(run: string): readonly PendingCommand[] {
    return this.#store.pending?.(run) ?? [];
  }

  #storedState(run: string, birth: string): RunState {
    const key = `${run} ${birth}`;
    const cached = this.#states.take(key);
    const state = cached ?? RunState.from(this.#store.read(run));
    if (cached) for (const event of this.#store.read(run, cached.seq)) cached.apply(event);
    this.#states.keep(key, state, state.seq);
    return state;
  }
}

function after(decider: Decider | undefined, { command, at }: PendingCommand): Decider | undefined {
  const acceptedMs = Date.parse(at);
  const env = { ...ruleEnvOf(systemClock), nowMs: acceptedMs, acceptedMs };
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
