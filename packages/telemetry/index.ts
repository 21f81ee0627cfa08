import type { Event } from "../../schemas/types.ts";
import type { ToolInvocation } from "../core/index.ts";
import type { Observer } from "../runtime/index.ts";
import type { StartingRequest } from "./request-span.ts";
import { capturesContent, wantedSignals } from "./settings.ts";

export interface TelemetryOptions {
  /** `own` starts an SDK, if the standard variables ask for one. `host` uses the providers of the host program. */
  readonly mode: "own" | "host";
  readonly env: NodeJS.ProcessEnv;
  /** `OTEL_SERVICE_NAME` overrides it. */
  readonly service?: string | undefined;
  /** The data folder. With it, the spans that die with a killed process are exported by the next one. */
  readonly data?: string | undefined;
  /** Hears, rarely, that spans were lost. By default that goes to standard error. */
  readonly onWarning?: ((text: string) => void) | undefined;
}

export interface Telemetry {
  readonly observer: Observer;
  /** Adds the request that started a run to its trace. `started` is the run's first event. */
  requested?(started: Event, request: StartingRequest): void;
  /** Runs a call under its span in the host's tracer. Undefined, with nothing run, if it has none. */
  within?<Result>(invocation: ToolInvocation, call: (traceparent: string) => Result): Result | undefined;
  /** Sends what is left. It never rejects, and does not wait long for a collector that is dead or hangs. */
  shutdown(): Promise<void>;
}

/** Gives nothing, and loads nothing, in a process of our own where no variable asks for telemetry. */
export async function startTelemetry(options: TelemetryOptions): Promise<Telemetry | undefined> {
  if (options.mode === "host") {
    const { hostTelemetry } = await import("./host.ts");
    return hostTelemetry(capturesContent(options.env));
  }
  const signals = wantedSignals(options.env);
  if (!signals.traces && !signals.metrics) return undefined;
  const { OwnTelemetry } = await import("./own.ts");
  return new OwnTelemetry(options, signals);
}
