import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { TenantLabels } from "../../packages/telemetry/tenant-labels.ts";

const RUNS_STARTED = {
  name: "artel_runs_started_total",
  help: "New runs that this gateway accepted. A token that may read all runs gets them by `team` and `tenant`.",
};

/** What `/metrics` serves. Labels hold route patterns and never ids, so the number of series is bounded. */
export class Metrics {
  readonly registry: Registry = new Registry();
  readonly #byTeam: Registry = new Registry();
  readonly #inAll: Registry = new Registry();

  readonly requests: Counter<"method" | "route" | "status"> = new Counter({
    name: "artel_http_requests_total",
    help: "Requests answered.",
    labelNames: ["method", "route", "status"],
    registers: [this.registry],
  });

  readonly latency: Histogram<"method" | "route"> = new Histogram({
    name: "artel_http_request_duration_seconds",
    help: "Time until the answer began.",
    labelNames: ["method", "route"],
    registers: [this.registry],
  });

  readonly #tenants: TenantLabels = new TenantLabels();
  readonly #runsStarted: Counter<"team" | "tenant"> = new Counter({
    ...RUNS_STARTED,
    labelNames: ["team", "tenant"],
    registers: [this.#byTeam],
  });

  readonly openStreams: Gauge = new Gauge({
    name: "artel_http_open_streams",
    help: "Event streams, logs and downloads that are being read.",
    registers: [this.registry],
  });

  readonly droppedSignals: Counter = new Counter({
    name: "artel_http_dropped_signals_total",
    help: "Heartbeats and pieces of text left out for readers that had fallen behind.",
    registers: [this.registry],
  });

  constructor() {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
    const runsStarted = this.#runsStarted;
    new Counter({
      ...RUNS_STARTED,
      registers: [this.#inAll],
      async collect() {
        const { values } = await runsStarted.get();
        this.reset();
        this.inc(values.reduce((sum, { value }) => sum + value, 0));
      },
    });
  }

  countStart(team: string, tenant: string | undefined): void {
    this.#runsStarted.inc({ team, ...(tenant !== undefined && { tenant: this.#tenants.of(tenant) }) });
  }

  async text({ namesTeams }: { readonly namesTeams: boolean }): Promise<string> {
    const parts = [this.registry, namesTeams ? this.#byTeam : this.#inAll];
    return (await Promise.all(parts.map((part) => part.metrics()))).join("\n");
  }
}
