import type { RunService } from "../../packages/hosting/run-service.ts";
import type { Telemetry } from "../../packages/telemetry/index.ts";
import type { StartingRequest } from "../../packages/telemetry/request-span.ts";

const WAITING_REQUESTS = 1000;
const WAIT_MS = 60_000;

/** Adds to each run's trace the request that started it. The trace's id comes with the run's first event. */
export class RequestTracer {
  readonly #runs: RunService;
  readonly #telemetry: Telemetry | undefined;
  #waiting = 0;

  constructor(runs: RunService, telemetry: Telemetry | undefined) {
    this.#runs = runs;
    this.#telemetry = telemetry;
  }

  /** Never rejects. If no worker takes the run up in time, its trace only lacks this span. */
  async started(run: string, request: StartingRequest): Promise<void> {
    if (!this.#telemetry?.requested || this.#waiting >= WAITING_REQUESTS) return;
    this.#waiting++;
    try {
      for await (const first of this.#runs.events(run, { follow: true, signal: AbortSignal.timeout(WAIT_MS) })) {
        this.#telemetry.requested(first, request);
        break;
      }
    } catch {
      // The run was deleted, or the gateway is stopping.
    } finally {
      this.#waiting--;
    }
  }
}
