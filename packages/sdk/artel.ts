import type { Changes, Undone } from "../../schemas/api.ts";
import type { Diagnosis } from "../../schemas/diagnosis.ts";
import type { Event } from "../../schemas/events.ts";
import type { Json } from "../../schemas/json.ts";
import type { FailureCode } from "../../schemas/outcome.ts";
import type { RunEntry, RunStatus, Summary } from "../../schemas/summary.ts";
import type { ReadOptions } from "../hosting/run-service.ts";
import type { Clock } from "../runtime/index.ts";
import type { Team } from "./program-team.ts";

type AnyTeam = Team<string, unknown>;

export interface ArtelOptions<Teams extends readonly AnyTeam[] = readonly Team[]> {
  /** The data folder. By default `ARTEL_DATA`, or else `.artel`. */
  readonly data?: string;
  /** With `server`, they only give the types. */
  readonly teams?: Teams;
  /** A gateway's address, in place of `data`. */
  readonly server?: string;
  readonly token?: string | undefined;
  /** For tests: `fakeClock()` of `artel/testing`. */
  readonly clock?: Clock;
}

export interface RunOptions<Name extends string = string> {
  /** The name of one of the teams given to `openArtel`, or of the server's. */
  readonly team: Name;
  readonly request: string;
  readonly constraints?: readonly string[];
  /** Pictures, PDFs and text files that are part of the brief: paths, or names with their content. */
  readonly attachments?: readonly (string | { readonly name: string; readonly content: Uint8Array | string })[];
  /** For whom the run acts. Tools get it, and no model does. */
  readonly context?: Readonly<Record<string, string>>;
  /** The same id with the same brief continues or returns that run. */
  readonly id?: string;
  /** The folder that tools work in. By default the current one. A server chooses its own. */
  readonly workspace?: string;
}

export interface ListOptions {
  readonly team?: string;
  readonly status?: RunStatus;
  readonly context?: Readonly<Record<string, string>>;
  /** Words of the id or the request. */
  readonly q?: string;
  /** Only the runs that have an open question. */
  readonly asks?: true;
  /** ISO times, between which the run started. */
  readonly since?: string;
  readonly until?: string;
  /** The code that it has failed with. */
  readonly error?: FailureCode;
}

declare const OUTPUT: unique symbol;

/** A run's id, which carries the type of its output. Any string will do. */
export type RunId<Output = Json> = string & { readonly [OUTPUT]?: Output };

export type SummaryOf<Output> = Omit<Summary, "id" | "output"> & { id: RunId<Output>; output?: Output };

export type EventOf<Output> =
  | Exclude<Event, { type: "run.completed" }>
  | (Omit<Event<"run.completed">, "data"> & { readonly data: { output: Output } });

type OutputIn<Teams extends readonly AnyTeam[], Name> = [Extract<Teams[number], { name: Name }>] extends [never]
  ? Json
  : Extract<Teams[number], { name: Name }> extends Team<string, infer Output>
    ? Output
    : Json;

/** Every method rejects with an error that has a `code`, and a message with the cause and the remedy. */
export interface Artel<Teams extends readonly AnyTeam[] = readonly Team[]> {
  /** Resolves when the run has ended, whichever way, or waits for a person or for more than a minute. */
  run<Name extends string>(options: RunOptions<Name>): Promise<SummaryOf<OutputIn<Teams, Name>>>;
  /** Resolves as soon as the run is durable. */
  start<Name extends string>(options: RunOptions<Name>): Promise<{ id: RunId<OutputIn<Teams, Name>> }>;
  /** Resolves as `run` does. In a data folder, it takes the run up if no process is at it. */
  wait<Output = Json>(run: RunId<Output>, options?: { readonly signal?: AbortSignal }): Promise<SummaryOf<Output>>;
  show<Output = Json>(run: RunId<Output>): Promise<SummaryOf<Output>>;
  /** Newest first. */
  list(filter?: ListOptions): AsyncIterable<RunEntry>;
  /** Goes on from the log. With `team`, the run first takes that team's present definition. */
  resume<Output = Json>(run: RunId<Output>, options?: { readonly team?: string }): Promise<SummaryOf<Output>>;
  /** Takes up the runs that dead processes left, where this one has their functions, and gives their ids. A server does that itself. */
  recover(): Promise<string[]>;
  /** Records the reply. A run that is at work takes it up; otherwise `wait` or `resume` does. */
  answer(run: string, question: string, text: string): Promise<void>;
  /** With `always`, the tool is repeatable for the rest of the run. */
  approve(run: string, question: string, options?: { readonly always?: boolean }): Promise<void>;
  deny(run: string, question: string, reason?: string): Promise<void>;
  /** A message for the lead, or else the `result` step's agent. It goes on as `resume` does, and the reply is in `messages`. */
  say(run: string, text: string, options?: { readonly to?: string }): Promise<Summary>;
  /** Gives the steps that wait for `name` their data, by default `true`. A run that is at work takes it up; otherwise `wait` does. */
  send(run: string, name: string, data?: Json): Promise<void>;
  /** Amends the brief or, with `to`, tells one task. On a completed run it is a follow-up. */
  tell(run: string, text: string, options?: { readonly to?: string }): Promise<void>;
  /** Sends a step back, also after the run has ended. */
  rework(run: string, step: string, feedback: string): Promise<void>;
  /** Makes a run that shares this one's events up to the seq `at`. It works once it is resumed. */
  fork<Output = Json>(
    run: RunId<Output>,
    options: { readonly at: number; readonly id?: string; readonly team?: string },
  ): Promise<{ id: RunId<Output> }>;
  /** In a data folder it stays for the compensations, until they are made or a person is asked. */
  cancel(run: string): Promise<void>;
  /** Erases a run that has ended. */
  delete(run: string): Promise<void>;
  events<Output = Json>(run: RunId<Output>, options?: ReadOptions): AsyncIterable<EventOf<Output>>;
  /**
   * The agent's reply to the latest message, from its start and as it is written. It ends at the reply, a question or a wait.
   * Where a call is made again and says something else, that follows as a new paragraph.
   */
  stream(run: string, options?: { readonly signal?: AbortSignal }): AsyncIterable<string>;
  /** What the run's log shows to have gone wrong. It calls no model. */
  diagnose(run: string): Promise<Diagnosis>;
  /** What the run, or one step, changed in the workspace. */
  changes(run: string, options?: { readonly step?: string }): Promise<Changes>;
  /** The patch of `changes` in pieces, so that it may have any size. */
  patch(run: string, options?: { readonly step?: string }): AsyncIterable<Uint8Array>;
  /**
   * Takes an ended run's changes out of the files: with `last`, only its latest follow-up's. `redo` puts them back.
   * An overlap rejects as `conflict`.
   */
  undo(run: string, options?: { readonly redo?: boolean; readonly last?: boolean }): Promise<Undone>;
  /** Stops all work in this process, and leaves every run resumable. */
  close(): Promise<void>;
}
