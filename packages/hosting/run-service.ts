import type { Command, Event, RunEntry, RunFilter, RunPage, Signal, Summary } from "../../schemas/types.ts";
import type { ForkRequest } from "../core/index.ts";

/** The runs that have all of these: a team, a person who started them, values in their context. */
export type RunScope = Partial<Pick<RunEntry, "team" | "startedBy" | "context">>;

/** With what no request carries. */
export type ScopedFilter = RunFilter & {
  /** A gateway's own: a run must lie in one of these too. */
  readonly within?: readonly RunScope[];
  /** With `asks`: one of the questions must be for anybody, or for one of these groups. */
  readonly memberOf?: readonly string[] | undefined;
  /** Finds the runs that have `team` as a child team, or either so or as their own. */
  readonly teamAs?: "child" | "either";
};

export type ListOptions = RunFilter & {
  readonly limit: number;
  readonly cursor?: string | undefined;
  /** Lists child runs too, each after its holder. */
  readonly withChildRuns?: boolean;
};

/** A gateway knows who calls. With `asksMe` it lists only the runs with a question that they may reply to. */
export type CallersListOptions = ListOptions & { readonly asksMe?: true | undefined };

export interface ReadOptions {
  /** Leaves out the events up to this seq. */
  readonly after?: number | undefined;
  /** Goes on with new events as they come, until the run has ended or `signal` aborts. */
  readonly follow?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
}

/**
 * Runs as the command line, the gateway and the library see them, local or remote.
 * Every method rejects with an `ArtelError`: `not_found` for an unknown run.
 */
export interface RunService {
  /** Resolves once the command is durable, and `summary` knows of its run. */
  submit(command: Command): Promise<void>;
  list(page: ListOptions): Promise<RunPage>;
  summary(run: string): Promise<Summary>;
  /** Reads from the log only as fast as it is iterated. */
  events(run: string, options?: ReadOptions): AsyncIterable<Event>;
  /** Returns the function that stops listening. */
  onSignal(run: string, listener: (signal: Signal) => void): () => void;
  /** The absolute path of the run's workspace. */
  workspace(run: string): Promise<string>;
  /** The new run does no work until it is resumed. */
  fork(request: ForkRequest): Promise<void>;
  /** Takes in the whole log of a run from elsewhere. It does no work until it gets a command. */
  import(events: readonly Event[]): Promise<void>;
  /** Erases a run that has ended. */
  delete(run: string): Promise<void>;
  close(): Promise<void>;
}
