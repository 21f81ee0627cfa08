import type { Draft, EventData, EventType, NoteSubject, WaitReason } from "../../../schemas/types.ts";
import type { Validate } from "../toolset/arguments.ts";
import type { Call } from "./context.ts";
import type { Run } from "./run.ts";
import type { Task } from "./task.ts";

/** All that a decision may know beside the state. */
export interface RuleEnv {
  readonly nowMs: number;
  /** When the command at hand was accepted, which may be long before it reaches the run. By default now. */
  readonly acceptedMs?: number | undefined;
  /** Replies that were accepted after this moment may still be on their way to the run. By default none is. */
  readonly heardUntilMs?: (() => number) | undefined;
  readonly random: () => number;
  readonly validate: Validate;
  /** A hash that is short, and safe against collisions. */
  readonly digest: (text: string) => string;
  /** Set in `serve` and in a worker, which nobody watches or restarts by hand. */
  readonly isService?: boolean | undefined;
  /** Set on Kafka, where a call can go to the workers of a queue. */
  readonly hasQueues?: boolean | undefined;
  /** Its process is about to hand the run on, so a call that could not be made again is left to the next owner. */
  readonly isHandingOn?: boolean | undefined;
  /** No process is there to do its work, so a cancellation is settled only as far as that needs none. */
  readonly startsNothing?: boolean | undefined;
  /** The indexes of the lines that match a model's pattern. The runtime can stop one that takes too long. */
  readonly matchLines: (pattern: string, lines: readonly string[]) => number[] | { readonly problem: string };
}

/**
 * What a rule finds should happen next: events, a wait, or nothing.
 *
 * Rules read the state and never the event that led to it, and a list of events makes sense if cut anywhere. That is
 * why a run goes on from any prefix of its log, which is all that recovery and forks need.
 */
export type Move = readonly Draft[] | WaitReason | undefined;

export const event = <Type extends EventType>(type: Type, task: Task | undefined, data: EventData<Type>): Draft =>
  (task ? { type, task: task.id, data } : { type, data }) as Draft;

export const note = (task: Task, about: NoteSubject, text: string, source?: string): Draft =>
  event("task.noted", task, { about, text, ...(source !== undefined && { source }) });

/** A call whose turn has come. */
export interface Calling<Own extends Task = Task> {
  readonly state: Run;
  readonly task: Own;
  readonly call: Call;
  readonly env: RuleEnv;
}
