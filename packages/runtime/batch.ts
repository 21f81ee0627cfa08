import { ArtelError } from "../../schemas/errors.ts";
import type { Event } from "../../schemas/types.ts";
import type { Input, RuleEnv } from "../core/index.ts";
import type { GuardedDecider } from "./guarded-decider.ts";
import type { Journal } from "./ports.ts";

/** An input on its way to a run. A command's sender hears what became of it. */
export interface Message {
  readonly input: Input;
  readonly acceptedMs?: number | undefined;
  readonly resolve?: () => void;
  readonly reject?: (error: unknown) => void;
}

/** What one commit is to carry, while it is being decided. */
export class OpenBatch {
  readonly events: Event[] = [];
  /** The ids of its commands, accepted or refused. */
  readonly commands: string[] = [];
  readonly #env: RuleEnv;
  readonly #journal: Journal;
  readonly #messages: Message[] = [];
  readonly #refusals: Map<Message, ArtelError> = new Map();

  constructor(env: RuleEnv, journal: Journal) {
    this.#env = env;
    this.#journal = journal;
  }

  /** For a command that was accepted at that moment, or for settling the run. */
  envAt(acceptedMs?: number): RuleEnv {
    const { heardUntilMs } = this.#journal;
    const heard = heardUntilMs && (() => heardUntilMs(this.commands, acceptedMs));
    return { ...this.#env, acceptedMs, heardUntilMs: heard };
  }

  take(message: Message, decider: GuardedDecider): void {
    const { input } = message;
    const isCommand = "id" in input;
    this.#messages.push(message);
    if (isCommand) this.commands.push(input.id);
    try {
      this.add(decider.accept(input, isCommand ? this.envAt(message.acceptedMs) : this.#env));
    } catch (error) {
      if (!(message.reject && error instanceof ArtelError)) throw error;
      this.#refusals.set(message, error);
    }
  }

  add(events: readonly Event[]): void {
    // There may be more than a call takes as arguments.
    for (const event of events) this.events.push(event);
  }

  /** Call it once the batch is durable. */
  answerSenders(): void {
    for (const message of this.#messages) {
      const refusal = this.#refusals.get(message);
      if (refusal) message.reject?.(refusal);
      else message.resolve?.();
    }
  }
}
