import type { ArtelError, Team } from "../../schemas/types.ts";
import type { RunState } from "../core/index.ts";
import type { Ports } from "../runtime/index.ts";

/** What it takes to find all that a run has left outside the log. */
export interface Remains extends Pick<RunState["context"], "nonce" | "workspace" | "isMade" | "team"> {
  /** Undefined once another run has the id, and so what goes by that name. */
  readonly id: string | undefined;
}

export const remainsOf = ({ id, context: { nonce, workspace, isMade, team } }: RunState): Remains => ({
  id,
  nonce,
  workspace,
  isMade,
  team,
});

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
  /** Removes what a deleted run has left outside the log. Its workspace can go only if it `isSpare`. */
  forget(run: Remains, workspace?: { readonly isSpare: boolean }): Promise<void>;
  close(): Promise<void>;
}
