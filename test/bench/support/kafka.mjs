// A cluster for the Kafka benchmarks: a real broker, real `artel worker` processes, and in this process a gateway's run
// service and a scripted model that answers at once.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { openKafkaRuns } from "../../../dist/packages/sdk/kafka.js";
import { buildTeam } from "../../../dist/packages/teams/index.js";
import { anyBroker, lacksKafka, newPrefix } from "../../kafka/broker.mjs";

const ARTEL = fileURLToPath(new URL("../../../dist/services/cli/main.js", import.meta.url));
const LIMIT_MS = 30 * 60_000;
const SUBMITTERS = 200;

export const PARTITIONS = Number(process.env.ARTEL_KAFKA_PARTITIONS || 12);
export const SKIPPED = [{ measure: "on Kafka", value: "skipped: no Java or Maven" }];

export const say = (content) => ({ content });
export const call = (name, args) => ({
  tool_calls: [{ index: 0, id: "call", function: { name, arguments: JSON.stringify(args) } }],
});
export const readPage = call("read_file", { path: "page.txt" });
export const named = (stem, count) => Array.from({ length: count }, (_, n) => `${stem}-${n}`);

export async function until(condition, everyMs = 10) {
  for (const endMs = Date.now() + LIMIT_MS; !(await condition()); await sleep(everyMs))
    if (Date.now() > endMs) throw new Error(`Gave up waiting for ${condition}.`);
}

export async function eachOf(ids, work) {
  const left = ids.values();
  const takeTurns = async () => {
    for (const id of left) await work(id);
  };
  await Promise.all(Array.from({ length: SUBMITTERS }, takeTurns));
}

/** Resolves when these, the newest runs, have that status. Call it once they are near it: asking is not free. */
export const reach = (runs, ids, status) =>
  until(async () => {
    const page = await runs.list({ limit: ids.length });
    return page.runs.every((run) => ids.includes(run.id) && run.status === status);
  }, 20);

/** `script({ run, turn })` gives each reply; undefined leaves the call open. */
export async function serveModel(script) {
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray().catch(() => [])).toString();
    const delta = await script({ run: /<<(.*?)>>/.exec(body)?.[1], turn: body.split('"role":"assistant"').length - 1 });
    if (!delta) return;
    const chunks = [
      { choices: [{ delta, finish_reason: delta.tool_calls ? "tool_calls" : "stop" }] },
      { choices: [], usage: { prompt_tokens: 100, completion_tokens: 10 } },
    ];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("")}data: [DONE]\n\n`);
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 2048 }), "listening");
  return server;
}

/** Calls `measure` with a function that makes a cluster on new topics, and ends all that was started. */
export async function withKafka(scratch, measure) {
  if (lacksKafka()) return SKIPPED;
  const broker = await anyBroker();
  const closers = [() => broker.close()];
  try {
    return await measure((script, role) => newCluster(scratch, broker.brokers, script, closers, role));
  } finally {
    for (const close of closers.reverse()) await close();
  }
}

async function newCluster(scratch, brokers, script, closers, role) {
  const prefix = newPrefix();
  const data = join(scratch, prefix, "data");
  const workspace = join(scratch, prefix, "workspace");
  mkdirSync(workspace, { recursive: true });
  writeFileSync(join(workspace, "page.txt"), "x".repeat(1024));
  const agent = {
    instructions: "Do the job.",
    tools: ["read_file", "ask_user"],
    turns: 1000,
    stall: "2h",
    timeout: "2h",
    ...role,
  };
  const team = buildTeam({ name: "bench", model: "openai/scripted", lead: "agent", roles: { agent } });
  const model = await serveModel(script);
  const runs = await openKafkaRuns({ brokers, prefix, data, env: process.env, maxBacklog: 100_000 });
  closers.push(
    () => model.close().closeAllConnections(),
    () => runs.close(),
  );
  const env = {
    ...process.env,
    OPENAI_BASE_URL: `http://127.0.0.1:${model.address().port}/v1`,
    OPENAI_API_KEY: "scripted",
  };

  function worker(...flags) {
    const args = [ARTEL, "worker", "--kafka", brokers, "--prefix", prefix, "--data", data, "--port", "0", ...flags];
    const child = spawn(process.execPath, args, { cwd: scratch, env, stdio: ["ignore", "ignore", "pipe"] });
    const exited = once(child, "exit");
    const lines = [];
    createInterface(child.stderr).on("line", (line) =>
      line[0] === "{" ? lines.push(JSON.parse(line)) : console.error(line),
    );
    const logged = (message) => lines.filter(({ msg }) => msg === message);
    const stop = (signal) => child.kill(signal) && exited;
    closers.push(() => stop("SIGKILL"));
    /** Reads its Prometheus metrics. */
    const metrics = async () => {
      await until(() => logged("serving probes").length);
      const text = await (await fetch(`http://127.0.0.1:${logged("serving probes")[0].port}/metrics`)).text();
      const pairs = text.split("\n").map((line) => line.split(" "));
      return Object.fromEntries(pairs.map(([name, value]) => [name, Number(value)]));
    };
    return { pid: child.pid, logged, stop, metrics };
  }

  const start = (run) =>
    runs.submit({ type: "start", id: randomUUID(), run, request: `<<${run}>>`, constraints: [], team, workspace });
  return { runs, brokers, prefix, worker, start: (ids) => eachOf(ids, start) };
}

/** Resolves once every worker has its share of the partitions. */
export function untilBalanced(workers) {
  const hasShare = async (worker) =>
    (await worker.metrics()).artel_worker_partitions >= Math.floor(PARTITIONS / workers.length);
  return until(async () => (await Promise.all(workers.map(hasShare))).every(Boolean), 200);
}
