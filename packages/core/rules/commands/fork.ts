import type { Draft, PastEffect } from "../../../../schemas/events.ts";
import type { Team } from "../../../../schemas/team.ts";
import type { RunState } from "../../state/run-state.ts";
import { event } from "../rule.ts";
import { changeTeam } from "./resume.ts";
import { newNonce } from "./start.ts";

/** Given to a state that was built from a copy of the parent's first events. */
export interface Fork {
  readonly type: "fork";
  readonly id: string;
  readonly from: string;
  readonly workspace: string;
  readonly pastEffects: readonly PastEffect[];
  readonly team?: Team | undefined;
}

export function fork(state: RunState, { id, from, workspace, pastEffects, team }: Fork, random: () => number): Draft[] {
  const data = { from, at: state.seq, workspace, pastEffects: [...pastEffects], nonce: newNonce(random), command: id };
  return [event("run.forked", undefined, data), ...(team ? changeTeam(state, team, id) : [])];
}
