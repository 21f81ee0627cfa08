// Each workload gets a fresh store, server and worker. The model server runs in this process.
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loopReply } from "../support/agent-loop.mjs";
import { callsReply, startChatServer } from "../support/chat-server.mjs";
import { folderBytes, medianOf, timeMs } from "../support/figures.mjs";
import { memoryMb } from "../support/processes.mjs";
import { realSizeModel } from "../support/real-size.mjs";
import { freePorts, startServer } from "./servers.mjs";

const QUIET = { DO_NOT_TRACK: "1", LANGSMITH_TRACING: "false", RESTATE_LOGGING: "ERROR" };
const WARM_UP_TURNS = 20;
const CRASH_TURN = 25;
const REAL_AGENTS = 1000;
const LARGE_BYTES = 100_000;

const sum = (values) => values.reduce((all, each) => all + each, 0);
const ids = (count) => Array.from({ length: count }, (_, index) => `run${index}`);

/** A PostgreSQL folder is mostly its write-ahead log, which is of fixed size. */
const storedBytes = ({ system, data }) => folderBytes(system === "dbos" ? join(data, "base") : data);

async function answer(worker) {
  const [message] = await Promise.race([once(worker, "message"), once(worker, "exit")]);
  if (typeof message !== "object" || message === null) throw new Error("A worker exited.");
  return message;
}

async function stop(child, signal) {
  if (child?.kill(signal)) await once(child, "exit");
}

async function onStage(system, play, { reply = loopReply, read, streams } = {}) {
  const root = mkdtempSync(join(tmpdir(), "artel-peers-"));
  const { baseUrl, close } = await startChatServer(reply, read);
  const settings = { system, data: join(root, "data"), model: { baseUrl, streams }, ports: await freePorts(4) };
  mkdirSync(settings.data);
  const server = await startServer(settings);
  let worker;
  const startWorker = (isRestart) => {
    const options = { cwd: root, env: { ...process.env, ...QUIET }, stdio: ["ignore", "ignore", "inherit", "ipc"] };
    worker = fork(new URL("worker.mjs", import.meta.url), [JSON.stringify({ ...settings, isRestart })], options);
  };
  const runMs = async (ids, turns) => worker.send({ ids, turns }) && (await answer(worker)).ms;
  const begin = (ids, turns) => worker.send({ ids, turns });
  const restart = () => stop(worker, "SIGKILL").then(() => startWorker(true));
  try {
    startWorker(false);
    const pids = server ? [worker.pid, server.pid] : [worker.pid];
    await answer(worker);
    await runMs(["warm"], WARM_UP_TURNS);
    return await play({ settings, pids, runMs, begin, restart });
  } finally {
    await stop(worker, "SIGKILL");
    await stop(server, "SIGINT");
    close();
    rmSync(root, { recursive: true, force: true });
  }
}

const growthMb = (system, turns) =>
  onStage(system, async ({ settings, runMs }) => {
    const before = storedBytes(settings);
    await runMs(["long"], turns);
    return (storedBytes(settings) - before) / 1e6;
  });

/** The worker is killed in the model call of that turn, and started again at once. Any server stays up. */
function recoveryMs(system, turn, kills) {
  let onHeldCall = () => {};
  const heldCall = () => new Promise((resolve) => (onHeldCall = resolve));
  let calls = -(WARM_UP_TURNS + 1);
  function reply(body) {
    if (calls++ >= turn) return new Promise(() => onHeldCall());
    return body.messages ? loopReply(body) : callsReply([["fetch_page", { page: calls, reason: "x".repeat(180) }]]);
  }
  // To parse a long conversation would take the model server longer than the recovery that is measured.
  const read = (chunks) =>
    sum(chunks.map(({ length }) => length)) > LARGE_BYTES ? { stream: true } : JSON.parse(Buffer.concat(chunks));
  const play = async ({ begin, restart }) => {
    begin(["crash"], 100_000);
    await heldCall();
    return medianOf(kills, () => timeMs(() => restart().then(heldCall)));
  };
  return onStage(system, play, { reply, read });
}

function atRealSize(system) {
  const { reply, measure } = realSizeModel(REAL_AGENTS);
  const play = async ({ begin, pids }) => {
    begin(ids(REAL_AGENTS), 100_000);
    const { cpusMs, delayMs } = await measure(pids);
    return { realCpuMs: sum(cpusMs), realDelayMs: delayMs, realMb: sum(pids.map(memoryMb)) };
  };
  return onStage(system, play, { reply, streams: true });
}

export const WORKLOADS = {
  one: (system) => onStage(system, async ({ runMs }) => ({ turnMs: (await runMs(["one"], 100)) / 100 })),
  many: (system) =>
    onStage(system, async ({ runMs, pids }) => ({
      turnsPerSecond: 2_000_000 / (await runMs(ids(200), 10)),
      memoryMb: sum(pids.map(memoryMb)),
    })),
  // Past the compiler's warm-up. The slowest would each take minutes.
  steady: (system) =>
    ["temporal", "langgraph", "pi"].includes(system)
      ? {}
      : onStage(system, async ({ runMs }) => ({ steadyPerSecond: 10_000_000 / (await runMs(ids(200), 50)) })),
  // Kafka's folder is mostly index files of fixed size.
  disk: async (system) =>
    system === "kafka" ? {} : { shortMb: await growthMb(system, 50), longMb: await growthMb(system, 500) },
  // The floors cannot recover. Temporal waits for an activity's timeout, and Kafka for a session's.
  crash: async (system) =>
    ["memory", "sqlite", "temporal", "kafka"].includes(system)
      ? {}
      : { recoveryMs: await recoveryMs(system, CRASH_TURN, 1) },
  long: async (system) =>
    system === "artel"
      ? { after500Ms: await recoveryMs(system, 500, 5), after5000Ms: await recoveryMs(system, 5000, 5) }
      : {},
  real: async (system) => (["memory", "artel", "restate"].includes(system) ? atRealSize(system) : {}),
};
