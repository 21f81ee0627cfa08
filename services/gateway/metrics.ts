import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";

/** What `/metrics` serves. Labels hold route patterns and never ids, so the number of series is fixed. */
export class Metrics {
  readonly registry: Registry = new Registry();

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

  readonly runsStarted: Counter<"team"> = new Counter({
    name: "artel_runs_started_total",
    help: "New runs that this gateway accepted.",
    labelNames: ["team"],
    registers: [this.registry],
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
  }
}
