import type { ArtelError } from "../../schemas/errors.ts";
import type { Command, Event, RunEntry, RunFilter, Signal } from "../../schemas/types.ts";
import type { RunState } from "../core/index.ts";
import type { Journal } from "../runtime/index.ts";
import type { Remains } from "./adapters.ts";
import type { Listeners } from "./listeners.ts";

/** A run's own commands, and two that are for the store. */
export type StoreCommand =
  | Command
  | { readonly type: "delete"; readonly id: string; readonly run: string }
  | { readonly type: "fork"; readonly id: string; readonly run: string; readonly events: readonly Event[] };

export interface PendingCommand {
  readonly at: string;
  readonly command: StoreCommand;
}

/** Where runs are kept, as any process sees it. A write resolves once it is durable, and the reads here show it. */
export interface Store {
  readonly signals: Listeners<Signal>;
  /** `birth` tells a run from a deleted one of the same id. */
  find(run: string): { readonly entry: RunEntry; readonly birth: string } | undefined;
  read(run: string, after?: number): Iterable<Event>;
  /** Newest first. */
  list(
    limit: number,
    cursor: string | undefined,
    filter?: RunFilter,
  ): { readonly ids: readonly string[]; readonly next?: string };
  /** The runs that may work in this folder, or in one inside it. None that does is missing. */
  near(folder: string): string[];
  /** The runs whose `dueAt` has come. */
  due(now: string): string[];
  /** Whether a live process is there to do the run's work. */
  isAttended(run: string): boolean | Promise<boolean>;
  /** Returns the function that stops listening. The listener may be called when nothing has changed. */
  watch(run: string, listener: () => void): () => void;
  /** Leaves a command for the run's owner. Without `acceptedMs`, it counts from when it is stored. */
  post(command: Command, acceptedMs?: number): Promise<void>;
  /** Does nothing if the id is taken. */
  addFork(run: string, events: readonly Event[]): Promise<void>;
  /** Does nothing if the run is at work again. `unreadable` is the error that kept the caller from replaying it. */
  erase(run: string, unreadable: unknown, remains?: Remains): Promise<void>;
  close(): Promise<void> | void;

  // Only for a store that is read through a copy, and whose commands queue for workers.
  /** Resolves once the copy is a true past of the log. */
  readable?(): Promise<void>;
  /** Resolves once the copy has all that was known of the run before this call. */
  catchUp?(run: string): Promise<void>;
  /** The commands that the run's owner has yet to take, in their order. */
  pending?(run: string): readonly PendingCommand[];
  /** Whether the workers have as many runs ahead of them as they may. */
  isFull?(): Promise<boolean>;
}

/** `record` owns a run only for a moment. A run that was last owned to `serve` it is taken up by the next server. */
export type Purpose = "work" | "serve" | "record";

export interface Claim extends Journal {
  release?(): Promise<void>;
}

/** A run as it was read just before it is claimed. The claim goes on from here, and takes the state for its own. */
export interface Replayed {
  readonly birth: string;
  readonly events: readonly Event[];
  readonly state: RunState;
}

export interface OtherOwner {
  readonly pid: string;
  readonly purpose: Purpose;
}

/** A store whose runs any process may own, one by one. */
export interface ClaimStore extends Store {
  /** Takes the right to write a run, new or not, or says which live process has it. Undefined unless `isWritable`. */
  claim(run: string, purpose: Purpose, known?: Replayed): Claim | OtherOwner | undefined;
  /** False while another process is in the middle of a write. One that is suspended there may stay so for long. */
  isWritable(): boolean;
  lockedOut(): ArtelError;
  /** This process is stopping, so appends no longer wait without end for such a process. */
  hurry(): void;
  /** The runs that have ended, and whose owner died before it had let go of them. */
  untidyRuns(): string[];
  /** The runs that a server accepted and that have work left, oldest first. */
  servedRuns(): string[];
  /** What has been posted. A command stays until a batch says that it has been taken. */
  inbox(): Posted[];
  /** The remains of the erased runs whose eraser died, or failed, before it had removed them. */
  leftRemains(): Remains[];
  /** The remains that `erase` was given are gone. */
  dropRemains(remains: Remains): Promise<void>;
  watchInbox(listener: () => void): () => void;
}

export interface Delivery {
  readonly command: StoreCommand;
  /** The store tells this, and no command does. Undefined if an earlier release stored it without. */
  readonly acceptedMs: number | undefined;
}

export type Posted = Delivery & { readonly command: Command };

/** The runs that a store has given to one worker. A delivery goes to the next owner too, unless it is settled. */
export interface Share {
  /** The runs that may have work to do. */
  readonly liveRuns: readonly string[];
  isLive(run: string): boolean;
  /** In order, and without end. */
  commands(): AsyncIterable<Delivery>;
  /** Each append leaves the run live, and settles the commands that it names. */
  journal(run: string): Promise<Journal>;
  /** The next owner will leave the run alone until a command comes for it. */
  rest(run: string): Promise<void>;
  refuse(delivery: Delivery, reason: string): Promise<void>;
  /** The new run rests from the start. */
  addFork(delivery: Delivery, events: readonly Event[], entry: RunEntry): Promise<void>;
  erase(delivery: Delivery): Promise<void>;
}
