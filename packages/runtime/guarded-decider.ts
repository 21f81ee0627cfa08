import { ArtelError, messageOf } from "../../schemas/errors.ts";
import type { Event } from "../../schemas/events.ts";
import { Decider, firstEvent, type Input, type RuleEnv, type RunState } from "../core/index.ts";
import { unknownRun } from "./errors.ts";

/** A decider whose rules may throw. It then goes back to the events that it had made until then, and fails its run. */
export class GuardedDecider {
  readonly #run: string;
  readonly #events: Event[];
  /** Undefined until the run has been started. */
  #decider: Decider | undefined;
  #fault: string | undefined;

  constructor(run: string, history: readonly Event[], state?: RunState) {
    this.#run = run;
    this.#events = [...history];
    if (history.length > 0) this.#decider = new Decider(state ?? history);
  }

  /** Another object after a fault. */
  get state(): RunState | undefined {
    return this.#decider?.state;
  }

  get events(): readonly Event[] {
    return this.#events;
  }

  get isPaused(): boolean {
    return this.#decider?.isPaused === true && !this.#decider.state.hasEnded;
  }

  /** @throws ArtelError if the input is a command that the run refuses. */
  accept(input: Input, env: RuleEnv): Event[] {
    const decider = this.#decider;
    if (decider) return this.#guard(() => decider.accept(input, env), "id" in input);
    if (input.type !== "start") throw unknownRun(this.#run);
    const started = firstEvent(input, env);
    this.#decider = new Decider([started]);
    return this.#keep([started]);
  }

  /** Ends a batch. */
  settle(env: RuleEnv, mayStart: boolean, isOverdue?: () => boolean): Event[] {
    const settle = (): Event[] => this.#decider?.settle(env, isOverdue) ?? [];
    const events = mayStart && this.#fault === undefined ? this.#guard(settle, false) : [];
    const cause = this.#fault;
    this.#fault = undefined;
    return cause === undefined ? events : this.#keep(this.#decider?.accept({ type: "fault", cause }, env) ?? []);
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
