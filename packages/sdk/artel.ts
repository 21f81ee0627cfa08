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
  /** The data folder, which the command line may use at the same time. By default `ARTEL_DATA`, or else `.artel`. */
  readonly data?: string;
  /** The teams that runs can be given to. With `server`, they only give the types. */
  readonly teams?: Teams;
  /** A gateway's address, in place of `data`. */
  readonly server?: string;
  /** The bearer token for `server`. */
  readonly token?: string | undefined;
  /** For tests: `fakeClock()` of `artel/testing`. */
  readonly clock?: Clock;
}

export interface RunOptions<Name extends string = string> {
  /** The name of one of the teams given to `openArtel`, or of the server's. */
  readonly team: Name;
  /** What you want done. */
  readonly request: string;
  /** What the result must keep to. */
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
  /** Only the runs that started at this ISO time or later. */
  readonly since?: string;
  /** Only the runs that started before this time. */
  readonly until?: string;
  /** Only the runs that have failed with this code. */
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

/**
 * An open data folder or gateway. A run that fails still resolves, with the status `failed` and an `error`. A method
 * rejects only when it cannot do what was asked, with an error that has a `code`, and a message with the cause and the
 * remedy.
 */
export interface Artel<Teams extends readonly AnyTeam[] = readonly Team[]> {
  /** Starts a run. Resolves when it has ended, whichever way, or waits for a person or for more than a minute. */
  run<Name extends string>(options: RunOptions<Name>): Promise<SummaryOf<OutputIn<Teams, Name>>>;
  /** Starts a run, and resolves as soon as it is durable. */
  start<Name extends string>(options: RunOptions<Name>): Promise<{ id: RunId<OutputIn<Teams, Name>> }>;
  /**
   * Resolves as `run` does. In a data folder, it takes the run up if no process is at it. It rides out a gateway that
   * is away for up to a minute.
   */
  wait<Output = Json>(run: RunId<Output>, options?: { readonly signal?: AbortSignal }): Promise<SummaryOf<Output>>;
  /** The run's summary as it stands. */
  show<Output = Json>(run: RunId<Output>): Promise<SummaryOf<Output>>;
  /** The runs that fit, newest first. */
  list(filter?: ListOptions): AsyncIterable<RunEntry>;
  /** Goes on from the log. With `team`, the run first takes that team's present definition. */
  resume<Output = Json>(run: RunId<Output>, options?: { readonly team?: string }): Promise<SummaryOf<Output>>;
  /** Takes up the runs that dead processes left, where this one has their functions, and gives their ids. A server does that itself. */
  recover(): Promise<string[]>;
  /** Records the answer to a question. A run that is at work takes it up; otherwise `wait` or `resume` does. */
  answer(run: string, question: string, text: string): Promise<void>;
  /** Records an approval, as `answer` does. With `always`, the tool is repeatable for the rest of the run. */
  approve(run: string, question: string, options?: { readonly always?: boolean }): Promise<void>;
  /** Records a denial, as `answer` does. The agent is told the reason. */
  deny(run: string, question: string, reason?: string): Promise<void>;
  /** A message for the lead, or else the `result` step's agent. It goes on as `resume` does, and the reply is in `messages`. */
  say(run: string, text: string, options?: { readonly to?: string }): Promise<Summary>;
  /** Gives the steps that wait for `name` their data, by default `true`. A run that is at work takes it up; otherwise `wait` does. */
  send(run: string, name: string, data?: Json): Promise<void>;
  /** Adds to the brief or, with `to`, tells one task. On a completed run it is a follow-up, so call `resume` next. */
  tell(run: string, text: string, options?: { readonly to?: string }): Promise<void>;
  /** Sends a step back, also after the run has ended. */
  rework(run: string, step: string, feedback: string): Promise<void>;
  /** Makes a run that shares this one's events up to the seq `at`. It works once it is resumed. */
  fork<Output = Json>(
    run: RunId<Output>,
    options: { readonly at: number; readonly id?: string; readonly team?: string },
  ): Promise<{ id: RunId<Output> }>;
  /**
   * Stops a run, whichever process has it. In a data folder it stays until the run's calls have been taken back, or a
   * person is asked about one.
   */
  cancel(run: string): Promise<void>;
  /** Erases a run that has ended. */
  delete(run: string): Promise<void>;
  /**
   * The run's events, or those `after` a seq. With `follow` it goes on until the run has ended or `signal` aborts. To
   * follow a run from its start, call `run` with an `id`, and call this before you await that.
   */
  events<Output = Json>(run: RunId<Output>, options?: ReadOptions): AsyncIterable<EventOf<Output>>;
  /**
   * The agent's reply to the latest message, from its start and as it is written. It ends at the reply, a question or a wait.
   * Where a call is made again and says something else, that follows as a new paragraph.
   */
  stream(run: string, options?: { readonly signal?: AbortSignal }): AsyncIterable<string>;
  /** What the run's log shows to have gone wrong. It calls no model. */
  diagnose(run: string): Promise<Diagnosis>;
  /** What the run, or one step, changed in the workspace. It rejects if the patch is over 256 MB. */
  changes(run: string, options?: { readonly step?: string }): Promise<Changes>;
  /** The patch of `changes` in pieces, so that it may have any size. */
  patch(run: string, options?: { readonly step?: string }): AsyncIterable<Uint8Array>;
  /**
   * Takes an ended run's changes out of the files: with `last`, only its latest follow-up's. `redo` puts them back.
   * An overlap rejects as `conflict`.
   */
  undo(run: string, options?: { readonly redo?: boolean; readonly last?: boolean }): Promise<Undone>;
  /**
   * Stops all work in this process, and leaves every run resumable. A pending `run`, and any later call, rejects with
   * the code `interrupted`.
   */
  close(): Promise<void>;
}
