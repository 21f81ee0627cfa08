// Each workload gets a fresh store, server and worker. The model server, which has no latency, runs in this process.
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loopReply } from "../support/agent-loop.mjs";
import { startChatServer } from "../support/chat-server.mjs";
import { folderBytes, timeMs } from "../support/figures.mjs";
import { freePorts, startServer } from "./servers.mjs";

const QUIET = { DO_NOT_TRACK: "1", LANGSMITH_TRACING: "false", RESTATE_LOGGING: "ERROR" };
const WARM_UP_TURNS = 20;
const CRASH_TURN = 25;

const statusKb = (pid, file, field) =>
  Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/${file}`, "utf8"))[1]);

/** Peak resident memory. PostgreSQL's many processes share theirs, so there it is their proportional sets, now. */
function memoryMb({ pid }) {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
  if (children.length === 0) return statusKb(pid, "status", "VmHWM") / 1024;
  return [pid, ...children].reduce((sum, each) => sum + statusKb(each, "smaps_rollup", "Pss"), 0) / 1024;
}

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

async function onStage(system, play, reply = loopReply) {
  const root = mkdtempSync(join(tmpdir(), "artel-peers-"));
  const model = await startChatServer(reply);
  const settings = { system, data: join(root, "data"), baseUrl: model.baseUrl, ports: await freePorts(4) };
  mkdirSync(settings.data);
  const server = await startServer(settings);
  let worker;
  const startWorker = (isRestart) => {
    const options = { cwd: root, env: { ...process.env, ...QUIET }, stdio: ["ignore", "ignore", "inherit", "ipc"] };
    worker = fork(new URL("worker.mjs", import.meta.url), [JSON.stringify({ ...settings, isRestart })], options);
  };
  const runMs = async (ids, turns) => worker.send({ ids, turns }) && (await answer(worker)).ms;
  try {
    startWorker(false);
    await answer(worker);
    await runMs(["warm"], WARM_UP_TURNS);
    return await play({ settings, server, worker, runMs, startWorker });
  } finally {
    await stop(worker, "SIGKILL");
    await stop(server, "SIGINT");
    model.close();
    rmSync(root, { recursive: true, force: true });
  }
}

const growthMb = (system, turns) =>
  onStage(system, async ({ settings, runMs }) => {
    const before = storedBytes(settings);
    await runMs(["long"], turns);
    return (storedBytes(settings) - before) / 1e6;
  });

/** The worker is killed in a model call in the middle of a run, and started again at once. Any server stays up. */
function recoveryMs(system) {
  let onHeldCall = () => {};
  const heldCall = () =>
    new Promise((resolve) => {
      onHeldCall = resolve;
    });
  const reply = (body) => (body.messages.length < 2 * CRASH_TURN ? loopReply(body) : new Promise(() => onHeldCall()));
  const play = async ({ worker, startWorker }) => {
    worker.send({ ids: ["crash"], turns: 100 });
    await heldCall();
    return timeMs(async () => {
      await stop(worker, "SIGKILL");
      startWorker(true);
      await heldCall();
    });
  };
  return onStage(system, play, reply);
}

export const WORKLOADS = {
  one: (system) => onStage(system, async ({ runMs }) => ({ turnMs: (await runMs(["one"], 100)) / 100 })),
  many: (system) =>
    onStage(system, async ({ runMs, worker, server }) => {
      const ms = await runMs(
        Array.from({ length: 200 }, (_, index) => `run${index}`),
        10,
      );
      return { turnsPerSecond: 2_000_000 / ms, memoryMb: memoryMb(worker) + (server ? memoryMb(server) : 0) };
    }),
  // Kafka's folder is mostly index files of fixed size.
  disk: async (system) =>
    system === "kafka" ? {} : { shortMb: await growthMb(system, 50), longMb: await growthMb(system, 500) },
  // The floors cannot recover. Temporal waits for an activity's timeout, and Kafka for a session's.
  crash: async (system) =>
    ["memory", "sqlite", "temporal", "kafka"].includes(system) ? {} : { recoveryMs: await recoveryMs(system) },
};
