import type { Event, JsonObject } from "../../schemas/types.ts";

/** No record's value is larger as JSON, so each fits one Kafka record. */
export const MAX_KNOWLEDGE_RECORD_BYTES = 800_000;

/** The latest record of a key is all that counts, so a log may drop the earlier ones. */
export interface KnowledgeRecord {
  readonly key: string;
  /** It carries its format version as `v`. Null is a tombstone: the key has been removed. */
  readonly value: JsonObject | null;
}

export interface KnowledgePage {
  /** In the order of the log. */
  readonly records: readonly KnowledgeRecord[];
  /** Where to read on from. Only the log reads it, and it names the log too. It stays the same while nothing is new. */
  readonly position: string;
  /**
   * The page starts at the beginning, so the reader must forget what it has: it gave no position, or one that this
   * log cannot go on from, such as another log's.
   */
  readonly isFirst: boolean;
  /** The page reaches every append that had resolved, in any process, when `read` was called. */
  readonly isLast: boolean;
}

export interface RunLog {
  readonly run: string;
  readonly events: readonly Event[];
}

/** Gives the logs of these runs, in any order. It leaves out a run that is gone or damaged. */
export type ReadRuns = (runs: readonly string[]) => AsyncIterable<RunLog>;

/** The log of what outlives runs: playbooks, memories and saved scripts. Any number of processes write to it. */
export interface KnowledgeLog {
  /** Resolves once the records are durable: all of them, or none. Calls may overlap, and a batch may be large. */
  append(records: readonly KnowledgeRecord[]): Promise<void>;
  /** The next records after `position`, as many as is convenient. It never waits for new ones. */
  read(position: string | undefined): Promise<KnowledgePage>;
  /** The runs that lie beside it, from which older records get their scope. A process that may not append has none. */
  readonly readRuns: ReadRuns | undefined;
  close(): Promise<void>;
}
