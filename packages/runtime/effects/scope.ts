import type { WorkResult } from "../../core/state/outcomes.ts";
import type { Ports } from "../ports.ts";
/** What the effects of one task know of one another. */
export interface Shared {
  /** Of the model call in flight. */
  receivedChars: number;
  /** When that call joined its provider's line, and left it. */
  inLine?: { readonly sinceMs: number; untilMs?: number } | undefined;
}

/** All that a piece of work is given beside its own description. */
export interface Scope {
  readonly ports: Ports;
  /** Aborted when nobody waits for the work any more. The work aborts it itself at a timeout. */
  readonly control: AbortController;
  readonly shared: Shared;
  /** The name of the run's share. Where calls wait in line, these take turns. */
  readonly tenant: string | undefined;
  /** Whether nobody waits for the work any more. */
  isDropped(): boolean;
  /** Whether the run no longer wants it. Work is also dropped when the process stops. */
  isCalledOff(): boolean;
  /** For what becomes known before the work ends. */
  report(result: WorkResult): void;
  /** As `report`, but resolves with whether the log has it. */
  record(result: WorkResult): Promise<boolean>;
  /** For what must wait until the outcome has been reported. */
  afterwards(step: () => void): void;
  /** Resolves once the run has taken in every outcome so far. */
  isBudgetSpent(): Promise<boolean>;
}
