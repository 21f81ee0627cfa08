import { randomUUID } from "node:crypto";
import type { CommandOf } from "../../schemas/types.ts";
import type { RunState } from "../core/index.ts";
import { expiryMs } from "../core/state/wait.ts";

/** A command may end nothing, as when the broker's clock is behind, or the run's owner dies first. */
const LOOK_AGAIN_MS = 1000;

export const expiring = (run: string): CommandOf<"expire"> => ({ type: "expire", id: randomUUID(), run });

/** Ends the waits whose time has come, with `send`. Returns when the run is next to be looked at. */
export async function wakeIfDue(
  state: RunState,
  nowMs: number,
  send: (command: CommandOf<"expire">) => Promise<unknown>,
): Promise<number> {
  const atMs = expiryMs(state);
  if (atMs > nowMs) return atMs;
  await send(expiring(state.id));
  return nowMs + LOOK_AGAIN_MS;
}
