import type { ArtelError, Team } from "../../schemas/types.ts";
import type { Place } from "../core/index.ts";
import type { Ports } from "../runtime/index.ts";

/** What a process needs to do runs' work. */
export interface Adapters {
  readonly ports: Ports;
  /** The error for a team that has a function tool or a model object which this process was not given. */
  missingFromProgram(team: Team): ArtelError | undefined;
  /** Throws if the team's work could only fail here, for want of a key or of a part of a program. */
  check(team: Team): void;
  checkNewRun(team: Team, workspace: string): Promise<void>;
  /** Removes what a deleted run has left outside the log. */
  forget(run: Pick<Place, "nonce" | "workspace" | "team">): Promise<void>;
  close(): Promise<void>;
}
