import type { Run } from "./run.ts";

/** The part of a run's work that a fork inherits. */
export interface Origin {
  readonly nonce: string;
  readonly through: number;
  /** The seqs of the calls and landings that were still under way then. */
  readonly unfinished: readonly number[];
}

/** What a fork would inherit if it were made now. */
export const originOf = ({ context, seq, busy }: Run): Origin => ({
  nonce: context.nonce,
  through: seq,
  unfinished: [...busy].flatMap(({ state, context: { enteredSeq, calls } }) =>
    state === "landing" ? enteredSeq : calls.flatMap(({ running }) => running?.seq ?? []),
  ),
});
