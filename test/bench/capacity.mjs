// What one partition, one worker and one gateway carry. Each is a real process, and all share this machine with the
// broker and the scripted model, so the figures that count are processor time and memory for each turn and agent.
// First 1,000 agents work at real size. Then 200 work at full speed, all in one partition.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Broker, freePort } from "../../infra/kafka/broker.mjs";
import { missingForKafka } from "../../infra/kafka/jars.mjs";
import { loopReply, loopRequest } from "./support/agent-loop.mjs";
import { startChatServer } from "./support/chat-server.mjs";
import { timeMs } from "./support/figures.mjs";
import { named, SKIPPED, until } from "./support/kafka.mjs";
import { cpuMs, memoryMb } from "./support/processes.mjs";
import { realSizeModel } from "./support/real-size.mjs";

const ARTEL = fileURLToPath(new URL("../../dist/services/cli/main.js", import.meta.url));
const LOOP = new URL("support/agent-loop.mjs", import.meta.url);
const AGENTS = 1000;
const STARTS_AT_ONCE = 50;
const SERVICES = ["a worker", "a gateway", "the broker"];

async function withServices({ scratch, broker, partitions, reply }, measure) {
  const prefix = `of${partitions}`;
  const cwd = join(scratch, prefix);
  const model = await startChatServer(reply);
  mkdirSync(join(cwd, "teams"), { recursive: true });
  const team = `export default await (await import("${LOOP}")).loopTeam("${model.baseUrl}");`;
  writeFileSync(join(cwd, "teams", "loop.team.mjs"), team);
  const env = { ...process.env, ARTEL_KAFKA_PARTITIONS: `${partitions}`, ARTEL_LOG_LEVEL: "error" };
  const common = ["--kafka", broker.address, "--prefix", prefix, "--teams", "teams"];
  const serve = (...args) =>
    spawn(process.execPath, [ARTEL, ...args, ...common], { cwd, env, stdio: ["ignore", 2, 2] });
  const url = `http://127.0.0.1:${await freePort()}`;
  const children = [serve("worker", "--max-runs", `${AGENTS}`), serve("gateway", "--port", new URL(url).port)];
  async function start(ids, turns) {
    const left = ids.values();
    const takeTurns = async () => {
      for (const id of left) {
        const body = JSON.stringify({ id, team: "loop", request: loopRequest(turns, id) });
        const response = await fetch(`${url}/v1/runs`, {
          method: "POST",
          headers: { "content-type": "application/json" },
          body,
        });
        const said = await response.text();
        if (!response.ok) throw new Error(said);
      }
    };
    await Promise.all(Array.from({ length: STARTS_AT_ONCE }, takeTurns));
  }
  try {
    await until(async () => (await fetch(`${url}/readyz`).catch(() => {}))?.ok, 200);
    return await measure(start, [...children.map(({ pid }) => pid), broker.process.pid]);
  } finally {
    await Promise.all(children.map((child) => child.kill("SIGKILL") && once(child, "exit")));
    model.close();
  }
}

const cpuRows = (when, cpusMs) =>
  SERVICES.map((service, index) => ({
    measure: `${when}: CPU of ${service}`,
    value: cpusMs[index],
    unit: "ms a turn",
  }));

function atRealSize(setting) {
  const { reply, measure } = realSizeModel(AGENTS);
  return withServices({ ...setting, partitions: 12, reply }, async (start, pids) => {
    await start(named("real", AGENTS), 100_000);
    const { cpusMs, delayMs } = await measure(pids);
    return [
      ...cpuRows("1,000 agents at real size", cpusMs),
      { measure: "the same: delay of a turn, 99th percentile", value: delayMs, unit: "ms" },
      { measure: "the same: peak memory of the worker", value: memoryMb(pids[0]), unit: "MB" },
    ];
  });
}

function atFullSpeed(setting) {
  const runs = 200;
  const turns = 50;
  let calls = 0;
  const reply = (body) => ++calls && loopReply(body);
  return withServices({ ...setting, partitions: 1, reply }, async (start, pids) => {
    const work = (stem) => {
      const goal = calls + runs * (turns + 1);
      return start(named(stem, runs), turns).then(() => until(() => calls >= goal));
    };
    await work("warm");
    const before = pids.map(cpuMs);
    const ms = await timeMs(() => work("timed"));
    const cpusMs = pids.map((pid, index) => (cpuMs(pid) - before[index]) / (runs * turns));
    const startsMs = await timeMs(() => start(named("short", AGENTS), 0));
    return [
      { measure: "one partition at full speed", value: (1000 * runs * turns) / ms, unit: "turns/s" },
      ...cpuRows("the same", cpusMs),
      { measure: "starts that one gateway takes", value: (1000 * AGENTS) / startsMs, unit: "a second" },
    ];
  });
}

export default async function ({ scratch }) {
  if (missingForKafka()) return SKIPPED;
  const broker = new Broker({ folder: join(scratch, "broker"), port: await freePort() });
  await broker.start();
  try {
    return [...(await atRealSize({ scratch, broker })), ...(await atFullSpeed({ scratch, broker }))];
  } finally {
    await broker.stop("SIGKILL");
  }
}
