import { entryOf, RunState } from "../core/index.ts";
import { expiryMs } from "../core/state/wait.ts";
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
  await journal.append({ events, entry: entryOf(state), expiryMs: expiryMs(state), commands: [id], isCopy: true });
}

/** Undefined if the run may be erased unread. Only its worktrees, if it has any, are then left behind. */
async function replay(
  claim: Claim,
  run: string,
  mayEraseAfter: (error: unknown) => boolean,
): Promise<RunState | undefined> {
  try {
    const { history } = await claim.open();
    if (history.length > 0) return RunState.from(history);
  } catch (error) {
    if (mayEraseAfter(error)) return undefined;
    throw error;
  }
  throw unknownRun(run);
}

export async function erase(
  claim: Claim,
  { id, run }: StoreCommand,
  adapters: Adapters,
  mayEraseAfter: (error: unknown) => boolean,
): Promise<void> {
  const state = await replay(claim, run, mayEraseAfter);
  if (state && !state.hasEnded) throw notEnded(run);
  if (state) await adapters.beforeErase(state);
  const remains = state && remainsOf(state);
  await claim.erase(id, remains, async () => remains && adapters.forget(remains));
}
