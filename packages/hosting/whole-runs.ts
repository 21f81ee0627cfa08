import { ArtelError } from "../../schemas/errors.ts";
import { entryOf, RunState } from "../core/index.ts";
import { unknownRun } from "../runtime/index.ts";
import { type Adapters, remainsOf } from "./adapters.ts";
import type { Claim } from "./custody.ts";
import { idTaken, notEnded } from "./refusals.ts";
import type { CopyCommand, StoreCommand } from "./store.ts";

// The commands that bring or erase a whole run. Their sender has checked the same, but another may have come first.

export async function addCopy(claim: Claim, { id, run, events }: CopyCommand, adapters: Adapters): Promise<void> {
  const journal = await claim.open();
  if (journal.history.length > 0) throw idTaken(run);
  const state = RunState.from(events);
  if (state.origins.length > 0) adapters.inherit(state);
  await journal.append({ events, entry: entryOf(state), commands: [id], isCopy: true });
}

export const isUnreadable = (error: unknown): boolean => error instanceof ArtelError && error.code.startsWith("log_");

/** Undefined if the run is damaged. It can be erased too, and only its worktrees, if it has any, are then left behind. */
async function replay(claim: Claim, run: string): Promise<RunState | undefined> {
  try {
    const { history } = await claim.open();
    if (history.length === 0) throw unknownRun(run);
    return RunState.from(history);
  } catch (error) {
    if (isUnreadable(error)) return undefined;
    throw error;
  }
}

export async function erase(claim: Claim, { id, run }: StoreCommand, adapters: Adapters): Promise<void> {
  const state = await replay(claim, run);
  if (state && !state.hasEnded) throw notEnded(run);
  if (state) await adapters.beforeErase(state);
  const remains = state && remainsOf(state);
  await claim.erase(id, remains, async () => remains && adapters.forget(remains));
}
