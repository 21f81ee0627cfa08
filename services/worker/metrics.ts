import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { tenantOf } from "../../packages/core/state/tenant.ts";
import type { WorkerNews } from "../../packages/hosting/held-partition.ts";
import type { QueueLoad } from "../../packages/log/kafka/queues/queue-client.ts";
import type { Observer } from "../../packages/runtime/index.ts";
import type { Worker } from "../../packages/sdk/kafka.ts";
import { TenantLabels } from "../../packages/telemetry/tenant-labels.ts";

const GAUGES = {
  partitions: ["artel_worker_partitions", "Partitions that it works on."],
  workingRuns: ["artel_worker_working_runs", "Runs that it works on."],
  queuedRuns: ["artel_worker_queued_runs", "Runs that wait for a place under --max-runs."],
} as const;

/** From the owners of the runs, so that a queue with no worker has them too. */
const QUEUE_GAUGES: readonly [name: string, help: string, read: (load: QueueLoad) => number][] = [
  ["artel_queue_depth", "Calls of its runs that no worker of the queue has taken.", ({ depth }) => depth],
  [
    "artel_queue_oldest_wait_seconds",
    "How long the oldest of them has waited.",
    ({ oldestWaitMs }) => oldestWaitMs / 1000,
  ],
];

/** What a worker's `/metrics` serves. No label holds an id, so the number of series is bounded. */
export class WorkerMetrics implements Observer {
  readonly registry: Registry = new Registry();
  readonly #events = this.#counter("artel_worker_events_total", "Events committed.", "type");
  readonly #tokens = this.#counter(
    "artel_worker_tokens_total",
    "Tokens of recorded model replies.",
    "direction",
    "tenant",
  );
  readonly #tenants = new TenantLabels();
  readonly #news = this.#counter("artel_worker_incidents_total", "Handovers, dead letters and problems.", "type");
  readonly #takeovers = new Histogram({
    name: "artel_worker_takeover_seconds",
    help: "Time to fence a partition and read its index.",
    registers: [this.registry],
  });

  constructor(worker: () => Worker | undefined) {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
    for (const [key, [name, help]] of Object.entries(GAUGES)) {
      const collect = (): void => gauge.set(worker()?.load()[key as keyof typeof GAUGES] ?? 0);
      const gauge: Gauge = new Gauge({ name, help, collect, registers: [this.registry] });
    }
    for (const [name, help, read] of QUEUE_GAUGES) {
      const collect = (): void => {
        gauge.reset();
        for (const [queue, load] of worker()?.queues() ?? []) gauge.set({ queue }, read(load));
      };
      const gauge: Gauge = new Gauge({ name, help, labelNames: ["queue"], collect, registers: [this.registry] });
    }
  }

  readonly committed: Observer["committed"] = (events, state) => {
    for (const event of events) {
      this.#events.inc({ type: event.type });
      if (event.type !== "model.replied") continue;
      const tenant = tenantOf(state);
      const whose = tenant === undefined ? {} : { tenant: this.#tenants.of(tenant) };
      this.#tokens.inc({ direction: "input", ...whose }, event.data.usage.inputTokens);
      this.#tokens.inc({ direction: "output", ...whose }, event.data.usage.outputTokens);
    }
  };

  count(news: WorkerNews): void {
    this.#news.inc({ type: news.type });
    if (news.type === "took") this.#takeovers.observe(news.elapsedMs / 1000);
  }

  #counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.registry] });
  }
}
