import type { Draft } from "../../../schemas/types.ts";
import type { Outcome } from "./outcomes.ts";
import type { RuleEnv } from "./rule.ts";
import type { Task } from "./task.ts";
import type { Work } from "./work.ts";

/**
 * Names something outside that a task is waiting on. Two effects of a task are the same if their keys are, and a key
 * holds the seq that asked for it, so the outcome of a superseded attempt matches nothing.
 */
export interface EffectId {
  readonly task: string;
  readonly kind: string;
  readonly key: string;
}

/** The terms on which another process carries an effect out. */
export interface Queued {
  readonly name: string;
  /** How long it may wait for a worker. */
  readonly timeoutMs: number;
  /** It has an effect, so it is made only by the worker whose claim the log has. */
  readonly needsClaim?: boolean;
  readonly claimedBy?: string | undefined;
}

export interface Effect extends EffectId {
  readonly queue?: Queued | undefined;
  /** It cannot be made again, so a process that is shutting down lets it finish. */
  readonly isOnce?: boolean;
  /** It changes nothing, so it need not wait until the event that asks for it is synced. */
  readonly isHarmless?: boolean;
  /** It has no turn of its own on the folder, and must not see another run's changes half made. */
  readonly readsFolder?: boolean;
  /** What is to be done, as plain data. */
  work(env: Pick<RuleEnv, "isService">): Work;
  /** Turns what became of the work into events. */
  readonly on: {
    readonly [Type in Outcome["type"]]?: (outcome: Extract<Outcome, { type: Type }>, env: RuleEnv) => Draft[];
  };
}

export const effectId = (
  { id, context }: Task,
  kind: string,
  mark: number | string = context.enteredSeq,
): EffectId => ({
  task: id,
  kind,
  key: `${kind} ${mark}`,
});
