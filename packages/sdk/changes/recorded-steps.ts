import type { RunState } from "../../core/index.ts";
import { lastUndoOf } from "../../core/state/undo.ts";
import { History, type Step, stepsOf } from "../../workspaces/changes/history.ts";
import { followLog } from "../../workspaces/changes/undo-record.ts";

/** The steps of some tasks or of the whole run, with that of an undo which has only just reached the log. */
export function recordedSteps(data: string, state: RunState, tasks?: readonly string[]): Step[] {
  const { nonce } = state.context;
  followLog(new History(data, nonce), lastUndoOf(state));
  return stepsOf(data, nonce, state.origins, tasks);
}
