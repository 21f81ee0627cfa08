import type { ArtelError, Team } from "../../schemas/types.ts";
import type { RunState } from "../core/index.ts";
import type { Ports } from "../runtime/index.ts";

/** What a process needs to do runs' work. */
export interface Adapters {
  readonly ports: Ports;
  /** The error for a team that has a function tool or a model object which this process was not given. */
  missingFromProgram(team: Team): ArtelError | undefined;
  /** Throws if the team's work could only fail here, for want of a key or of a part of a program. */
  check(team: Team): void;
  checkNewRun(team: Team, workspace: string): Promise<void>;
  /** Keeps what a new fork shares with other runs outside the log. */
  inherit(fork: RunState): void;
  /** Takes from a run's log what has to outlast it. */
  beforeErase(run: RunState): Promise<void>;
  /** Removes what a deleted run has left outside the log. */
  forget(run: RunState): Promise<void>;
  close(): Promise<void>;
}
