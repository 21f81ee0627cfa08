import type { Context } from "../../../schemas/context.ts";
import type { Event, Signal, Summary, Team, TellRequest } from "../../../schemas/types.ts";
import type { ReplySoFar } from "../../core/projections/reply.ts";
import type { Attendance } from "../../hosting/owned-run.ts";
import type { RunService } from "../../hosting/run-service.ts";
import type { AttachmentSource } from "../attachments.ts";
import type { ChangeService } from "../changes/change-service.ts";

export type { Attendance };

/** A team's name or, for a data folder, the team itself. A server takes teams only from its own folder. */
export type TeamChoice = string | Team;

export interface Start {
  readonly id: string;
  readonly team: TeamChoice;
  readonly request: string;
  readonly constraints: string[];
  readonly attachments?: readonly AttachmentSource[] | undefined;
  readonly context?: Context | undefined;
  readonly workspace?: string | undefined;
  /** The run works in a worktree of the workspace, on this new branch. Only in a data folder. */
  readonly branch?: string | undefined;
  /** Where in the workspace the person is. */
  readonly subfolder?: string | undefined;
  readonly traceparent?: string | undefined;
}

/** With its `key`, the log tells it from another of the same words. */
export type Message = TellRequest & { readonly key?: string };

/** Is shown the runs that `run` and `resume` follow. */
export interface Viewer {
  opened(history: readonly Event[]): void;
  committed(events: readonly Event[]): void;
  signalled(signal: Signal): void;
}

/** What can be asked of the runs of a data folder and of a server alike. */
export type BackendRuns = Omit<RunService, "fork" | "workspace" | "onSignal">;

/** Starts and follows runs, for the library and the command line, in a data folder or on a server. */
export interface Backend {
  /** To close them closes the backend. A server's runs then go on, and a folder's can be resumed. */
  readonly runs: BackendRuns;
  changes(): Promise<ChangeService>;
  /** Resolves once the run is durable. */
  start(start: Start): Promise<void>;
  /** These four resolve when the run has ended, or waits for a person or for more than a minute. */
  run(start: Start, attendance?: Attendance): Promise<Summary>;
  resume(run: string, team?: TeamChoice, attendance?: Attendance): Promise<Summary>;
  /** For one run of many. It takes a cancelled run too. A server is only told. Resolves with the run's status, or else with "resumed". */
  resumeUnwatched(run: string, team?: TeamChoice): Promise<string>;
  /** Records a message, and goes on as `resume` does. */
  say(run: string, message: Message, attendance?: Attendance): Promise<Summary>;
  wait(run: string, signal?: AbortSignal): Promise<Summary>;
  /** The agent's reply to the latest message, each time that it changes. */
  reply(run: string, signal?: AbortSignal): AsyncIterable<ReplySoFar>;
  /** In a data folder it stays for the compensations, until they are made or a person is asked. */
  cancel(run: string): Promise<void>;
  fork(from: string, at: number, id: string, team?: TeamChoice): Promise<void>;
  /** Takes up the runs that dead processes left, and gives their ids. */
  recover(): Promise<string[]>;
}
