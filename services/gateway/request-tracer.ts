import type { RunService } from "../../packages/hosting/run-service.ts";
import type { Telemetry } from "../../packages/telemetry/index.ts";
import type { StartingRequest } from "../../packages/telemetry/request-span.ts";

const WAITING_REQUESTS = 1000;
const WAIT_MS = 60_000;

/** Never rejects. If no worker takes the run up in time, its trace only lacks this span. */
export type TraceRequest = (run: string, request: StartingRequest) => Promise<void>;

/** Adds to each run's trace the request that started it. The trace's id comes with the run's first event. */
export function requestTracer(runs: RunService, telemetry: Telemetry | undefined): TraceRequest {
  let waiting = 0;
  return async (run, request) => {
    if (!telemetry?.requested || waiting >= WAITING_REQUESTS) return;
    waiting++;
    try {
      for await (const first of runs.events(run, { follow: true, signal: AbortSignal.timeout(WAIT_MS) }))
        return telemetry.requested(first, request);
    } catch {
      // The run was deleted, or the gateway is stopping.
    } finally {
      waiting--;
    }
  };
}
