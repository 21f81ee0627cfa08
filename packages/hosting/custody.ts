import { ArtelError, hasCode } from "../../schemas/errors.ts";
import type { Event, Share } from "../../schemas/types.ts";
import type { RunState } from "../core/index.ts";
import type { Journal } from "../runtime/index.ts";
import type { Remains } from "./adapters.ts";
import type { StoreCommand } from "./store.ts";

/** The runs of a store that one process may write: all that an `Owner` knows of it. */
export interface Custody {
  /** Takes the right to write a run, new or not. Rejects with an `Obstacle` if that cannot be had just now. */
  claim(run: string, purpose: Purpose): Promise<Claim>;
  /** The runs that an earlier owner left with work to do, oldest first. */
  leftRuns(): string[];
  /** Of one of those, which must wait its turn before it is read. */
  shareOf(run: string): Share | undefined;
  /**
   * Hands over what is posted, in order. A command comes to the next owner too, unless it has been refused or a batch
   * names it. After `fail`, some may be missing. Returns the function that stops listening.
   */
  follow(deliver: (delivery: Delivery) => void, fail: (error: unknown) => void): () => void;
}

/** `record` starts no work. A run that was last claimed to `serve` it is left to the next server. */
export type Purpose = "work" | "serve" | "record";

export interface Claim {
  /** What was posted for the run while nobody had it, and `follow` does not hand over. */
  readonly posted: readonly Delivery[];
  /** Reads the run, or only what has happened since `known`. */
  open(known?: Replayed): Promise<Journal>;
  /** What is known of the run under another birth does not hold. */
  birth(): string;
  /** Settles the command. If the process dies, `removeRemains` has run, or the store sees to that later. */
  erase(command: string, remains: Remains | undefined, removeRemains: () => Promise<void>): Promise<void>;
  /** A run that `rests` is left alone until a command comes for it. */
  release(how: { readonly rests: boolean }): Promise<void>;
}

/** A run as it was read just before it is claimed. The journal takes the state for its own. */
export interface Replayed {
  readonly birth: string;
  readonly events: readonly Event[];
  readonly state: RunState;
}

export interface Delivery {
  readonly command: StoreCommand;
  /** The store tells this, and no command does. Undefined if an earlier release stored it without. */
  readonly acceptedMs: number | undefined;
  /** What the run is claimed for, unless this process has it already. */
  readonly purpose: Purpose;
  /** The run will not take it or, if the error `isOfLog`, this owner could not give it to the run. It never rejects. */
  refuse(error: unknown): Promise<void> | void;
}

/** Whether an error is the fault of the log or of this process, and not of one run or command. */
export const isOfLog = (error: unknown): boolean => hasCode(error, "unavailable", "fenced", "interrupted");

/** Another live process has the run or, without `otherPurpose`, is in the middle of a write. It may soon be gone. */
export class Obstacle extends ArtelError {
  readonly otherPurpose: Purpose | undefined;

  constructor({ code, problem, remedy, means }: ArtelError, otherPurpose?: Purpose) {
    super(code, problem, remedy, { means });
    this.otherPurpose = otherPurpose;
  }
}
