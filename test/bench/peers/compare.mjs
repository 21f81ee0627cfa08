// Measures Artel and its peers on one agent loop, in turns within one run. It needs Linux, and Node 22.19 or later.
// `npm run bench:peers -- artel restate` measures only those; TRIES and WORKLOADS narrow it further.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { cpus } from "node:os";
import { atLeast, atMost, median, printRow } from "../support/figures.mjs";
import { TURN_MS } from "../support/real-size.mjs";
import { lacks } from "./servers.mjs";
import { WORKLOADS } from "./workloads.mjs";

const SYSTEMS = ["memory", "sqlite", "artel", "restate", "pi", "dbos", "langgraph", "temporal", "kafka"];
const COLUMNS = {
  turnMs: "W1, ms a turn",
  turnsPerSecond: "W2, turns/s",
  steadyPerSecond: "at 50 turns a run",
  memoryMb: "W2, MB",
  shortMb: "disk at 50 turns, MB",
  longMb: "at 500, MB",
  recoveryMs: "kill -9 to the next call, ms",
  after500Ms: "after 500 turns",
  after5000Ms: "after 5,000",
  realCpuMs: "real size, CPU ms a turn",
  realDelayMs: "its delay, p99 ms",
  realMb: "its MB",
};
/** Disk use does not vary, and each of the others is itself many samples. All take minutes. */
const MEASURED_ONCE = ["disk", "long", "real"];
const tries = Number(process.env.TRIES ?? 3);
const workloads = process.env.WORKLOADS?.split(",") ?? Object.keys(WORKLOADS);
const named = process.argv.length > 2 ? process.argv.slice(2) : SYSTEMS;

const unknown = [...named.filter((name) => !SYSTEMS.includes(name)), ...workloads.filter((name) => !WORKLOADS[name])];
if (unknown.length > 0) {
  console.error(
    `Unknown: ${unknown.join(", ")}. Systems: ${SYSTEMS.join(", ")}. Workloads: ${Object.keys(WORKLOADS).join(", ")}.`,
  );
  process.exit(2);
}
const folder = new URL(".", import.meta.url);
if (named.some((name) => name !== "artel" && name !== "kafka") && !existsSync(new URL("node_modules", folder))) {
  execSync("npm install --no-package-lock", { cwd: folder, stdio: ["ignore", 2, 2] });
}
const systems = named.filter((system) => {
  if (lacks(system)) console.error(`Leaving out ${system}, which needs ${lacks(system)}.`);
  return !lacks(system);
});

const samples = Object.fromEntries(systems.map((system) => [system, []]));
for (let round = 0; round < tries; round++) {
  for (const workload of workloads.filter((name) => !MEASURED_ONCE.includes(name) || round === 0)) {
    for (const system of systems) {
      samples[system].push(await WORKLOADS[workload](system));
      console.error(system, JSON.stringify(samples[system].at(-1)));
    }
  }
}

const figure = (system, column) => median((samples[system] ?? []).flatMap((sample) => sample[column] ?? []));
const cell = (value) => (value === undefined ? "" : Number(value.toPrecision(3)).toLocaleString("en"));
console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}, medians of ${tries}\n`);
console.log(`| system | ${Object.values(COLUMNS).join(" | ")} |\n|${" --- |".repeat(Object.keys(COLUMNS).length + 1)}`);
for (const system of systems)
  console.log(
    `| ${system} | ${Object.keys(COLUMNS)
      .map((column) => cell(figure(system, column)))
      .join(" | ")} |`,
  );

const ratio = (column, ours = "artel", peer = "restate") => figure(ours, column) / figure(peer, column);
const added = (system) => figure(system, "realCpuMs") - figure("memory", "realCpuMs");
const rows = [
  atMost("W1, time a turn, against Restate", ratio("turnMs"), 0.5),
  atLeast("W2, turns a second, against Restate", ratio("turnsPerSecond"), 1.6),
  atLeast("the same, at 50 turns a run", ratio("steadyPerSecond"), 2),
  atMost("W2, memory, against Restate", ratio("memoryMb"), 0.45),
  atMost("W3, disk, against Restate", ratio("longMb"), 1),
  atMost("kill -9 to the next model call, against Restate", ratio("recoveryMs"), 0.8),
  atMost("the same after 5,000 turns, against 500", figure("artel", "after5000Ms") / figure("artel", "after500Ms"), 3),
  atMost("W1 on Kafka, time a turn, against the embedded log", ratio("turnMs", "kafka", "artel"), 3),
  atLeast("W2 on Kafka, turns a second, against the embedded log", ratio("turnsPerSecond", "kafka", "artel"), 0.7),
  atLeast("W2 on Kafka, turns a second, against Temporal", ratio("turnsPerSecond", "kafka", "temporal"), 10),
  atMost("real size, CPU a turn, against a plain loop", ratio("realCpuMs", "artel", "memory"), 1.5),
  atMost("real size, CPU added to that loop, against Restate", added("artel") / added("restate"), 0.5),
  atMost("real size, delay of a turn, 99th percentile", (100 * figure("artel", "realDelayMs")) / TURN_MS, 2, "%"),
].filter(({ value }) => !Number.isNaN(value));
console.log("\n| measure | result | target | |\n| --- | --- | --- | --- |");
for (const row of rows) printRow(row);
process.exitCode = rows.every(({ met }) => met) ? 0 : 1;
