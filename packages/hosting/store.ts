import type { Command, Event, Outlay, RunEntry, Share } from "../../schemas/types.ts";
import type { ScopedFilter } from "./run-service.ts";
import type { Signals } from "./signals.ts";

/** Takes in a whole run: a fork, or an import. */
export interface CopyCommand {
  readonly type: "fork";
  readonly id: string;
  readonly run: string;
  readonly events: readonly Event[];
}

/** A run's own commands, and the two that bring and erase a whole run. */
export type StoreCommand =
  Command | CopyCommand | { readonly type: "delete"; readonly id: string; readonly run: string };

export const isForRun = (command: StoreCommand): command is Command =>
  command.type !== "fork" && command.type !== "delete";

export interface PendingCommand {
  readonly at: string;
  readonly command: StoreCommand;
}

export interface DueRun {
  readonly id: string;
  readonly seq: number;
  readonly dueAt: string;
  /** Orders those that are due at one moment. */
  readonly position: number;
}

/** Where runs are kept, as any process sees them. Only their owner writes them, through a `Custody`. */
export interface Store {
  readonly signals: Signals;
  /** `birth` tells a run from a deleted one of the same id. */
  find(run: string): { readonly entry: RunEntry; readonly birth: string } | undefined;
  read(run: string, after?: number): Iterable<Event>;
  /** Newest first. */
  list(
    limit: number,
    cursor: string | undefined,
    filter?: ScopedFilter,
  ): { readonly ids: readonly string[]; readonly next?: string };
  /** The runs that may work in this folder, or in one inside it. None that does is missing. */
  near(folder: string): string[];
  /** A page of the runs whose `dueAt` has come, the latest first. */
  due(now: string, limit: number, after?: DueRun): DueRun[];
  /** What the runs of a tenant have spent lately. */
  outlayOf(share: string): Outlay["periods"];
  /** Whether a live process is there to do the run's work. */
  isAttended(run: string): boolean | Promise<boolean>;
  /** Returns the function that stops listening. The listener may be called when nothing has changed. */
  watch(run: string, listener: () => void): () => void;
  /** Leaves a command for the run's owner, durably. Without `acceptedMs`, it counts from when it is stored. */
  post(command: StoreCommand, acceptedMs?: number): Promise<void>;
  close(): Promise<void> | void;

  // Only for a store that is read through a copy, and whose commands wait for workers.
  /** Resolves once the copy is a true past of the log, with all that was known of `run` before this call. */
  catchUp?(run?: string): Promise<void>;
  /** The commands that the run's owner has yet to take, in their order. */
  pending?(run: string): readonly PendingCommand[];
  /** Whether the workers have as many runs ahead of them as they may, and no tenant has more of those than this one. */
  isFullFor?(share: Share | undefined): Promise<boolean>;
}
