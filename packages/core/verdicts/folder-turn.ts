import { WORKSPACE } from "../state/file-log.ts";
import { counts } from "../state/judges.ts";
import { claimOf } from "../state/place.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { isStale } from "./stale.ts";

/** A merge has its turn before the log hears of its changes, and the run must take over from it without a gap. */
const isMerging = (state: Run, task: Task): boolean => task.state === "landing" && claimOf(state, task) === "isolated";

const hasYetToPass = (state: Run, check: Task): boolean => (check.result ? isStale(state, check) : counts(check));

/** From a change until its checks pass, no other run may change the folder. A person may take days, so not meanwhile. */
export function keepsFolder(state: Run): boolean {
  if (state.checks.size === 0 || !state.isUnderWay || state.isEnding) return false;
  if (state.comparison) return true;
  if (state.busy.size === 0) return false;
  if ([...state.busy].some((task) => isMerging(state, task))) return true;
  if (state.files.changedSeq(WORKSPACE) === 0) return false;
  for (const check of state.checks) if (hasYetToPass(state, check)) return true;
  return false;
}
