// One worker brings 10,000 runs to a question for a person, and is left alone. After half a minute to settle, its own
// Prometheus metrics give the processor time of the next half minute, and its resident memory at the end.
import { setTimeout as sleep } from "node:timers/promises";
import { call, named, until, withKafka } from "./support/kafka.mjs";

const RUNS = 10_000;
const QUIET_MS = 30_000;
const TARGETS = { mb: 300, percent: 2 };

export default ({ scratch }) =>
  withKafka(scratch, async (newCluster) => {
    const cluster = await newCluster(() => call("ask_user", { question: "Shall I go on?" }));
    const worker = cluster.worker();
    await cluster.start(named("run", RUNS));
    await until(async () => (await worker.metrics())['artel_worker_events_total{type="person.asked"}'] === RUNS, 500);
    const busy = await worker.metrics();
    await sleep(QUIET_MS);
    const before = await worker.metrics();
    const after = await sleep(QUIET_MS).then(worker.metrics);
    const { runs } = await cluster.runs.list({ limit: RUNS });
    if (runs.filter(({ status }) => status === "waiting").length !== RUNS) throw new Error("Not every run is waiting.");

    const mb = after.process_resident_memory_bytes / 1e6;
    const percent = ((after.process_cpu_seconds_total - before.process_cpu_seconds_total) * 100_000) / QUIET_MS;
    const measure = "Kafka: a worker with 10,000 runs waiting";
    return [
      { measure, value: mb, unit: "MB", target: `under ${TARGETS.mb}`, met: mb < TARGETS.mb },
      {
        measure: `${measure}, idle`,
        value: percent,
        unit: "% of a core",
        target: `under ${TARGETS.percent}`,
        met: percent < TARGETS.percent,
      },
      {
        measure: `${measure}, as the last one comes to wait`,
        value: busy.process_resident_memory_bytes / 1e6,
        unit: "MB",
      },
    ];
  });
