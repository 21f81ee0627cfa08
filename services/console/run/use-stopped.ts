import { useCallback } from "react";
import { statusOf } from "../../../packages/core/projections/status.ts";
import { gateway } from "../api/gateway.ts";
import { useResource } from "../api/use-resource.ts";
import type { History } from "../model/history.ts";

const ASK_MS = 4000;

/** Whether the run has work left, and no process to do it. Only the server knows of a process that has died. */
export function useStopped({ state }: History): boolean {
  const isRunning = statusOf(state) === "running";
  const load = useCallback(
    async (signal: AbortSignal): Promise<number | undefined> => {
      if (!isRunning) return undefined;
      const { seq } = state;
      const { status, live } = await gateway(signal).summary(state.id);
      return status === "running" && !live ? seq : undefined;
    },
    [state, isRunning],
  );
  // A later event shows that it has been taken up since.
  const stoppedAt = useResource(load, ASK_MS).value;
  return isRunning && (state.isDormant || stoppedAt === state.seq);
}
