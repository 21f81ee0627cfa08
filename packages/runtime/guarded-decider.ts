import { ArtelError, messageOf } from "../../schemas/errors.ts";
import type { Event } from "../../schemas/events.ts";
import type { Input } from "../core/decider.ts";
import { Decider } from "../core/decider.ts";
import type { RunState } from "../core/run/run-state.ts";
import type { RuleEnv } from "../core/task/rule.ts";
/** A decider whose rules may throw. It then goes back to the events that it had made until then, and fails its run. */
export class GuardedDecider {
  #decider: Decider;
  readonly #events: Event[];
  #fault: string | undefined;

  constructor(history: readonly Event[], state?: RunState) {
    this.#events = [...history];
    this.#decider = new Decider(state ?? history);
  }

  /** Another object after a fault. */
  get state(): RunState {
    return this.#decider.state;
  }

  get isPaused(): boolean {
    return this.#decider.isPaused && !this.state.hasEnded;
  }

  /** @throws ArtelError if the input is a command that the run refuses. */
  accept(input: Input, env: RuleEnv): Event[] {
    return this.#guard(() => this.#decider.accept(input, env), "id" in input);
  }

  /** Ends a batch. */
  settle(env: RuleEnv, mayStart: boolean, isOverdue?: () => boolean): Event[] {
    const events =
      mayStart && this.#fault === undefined ? this.#guard(() => this.#decider.settle(env, isOverdue), false) : [];
    const cause = this.#fault;
    this.#fault = undefined;
    return cause === undefined ? events : this.#keep(this.#decider.accept({ type: "fault", cause }, env));
  }

  #guard(decide: () => Event[], isCommand: boolean): Event[] {
    try {
      return this.#keep(decide());
    } catch (error) {
      if (isCommand && error instanceof ArtelError && error.code !== "log_damaged") throw error;
      this.#decider = new Decider(this.#events);
      this.#fault ??= error instanceof ArtelError ? error.problem : messageOf(error);
      if (isCommand)
        throw new ArtelError(
          "conflict",
          `A fault in Artel kept the run from taking the command: ${this.#fault}.`,
          "Please report it.",
        );
      return [];
    }
  }

  #keep(events: Event[]): Event[] {
    for (const event of events) this.#events.push(event);
    return events;
  }
}
