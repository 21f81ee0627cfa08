// A lead has four children in model calls and four in commands. The time runs from starting `artel cancel` in a second
// process until every connection has closed, every command has ended, and the run's own process has exited.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { callsReply, startChatServer } from "./support/chat-server.mjs";
import { atMost, medianOf, timeMs } from "./support/figures.mjs";

const ARTEL = fileURLToPath(new URL("../../dist/services/cli/main.js", import.meta.url));
const EACH = 4;

async function until(condition) {
  for (let polls = 0; !condition(); polls++) {
    if (polls > 6000) throw new Error("It never came to that.");
    await sleep(5);
  }
}

function isAlive(pid) {
  try {
    return (
      process.kill(pid, 0) && !(existsSync(`/proc/${pid}`) && /\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8")))
    );
  } catch {
    return false;
  }
}

async function cancelMs(cwd) {
  let open = 0;
  const server = await startChatServer(({ model }, response) => {
    const children = ["thinker", "builder"].flatMap((role) => Array(EACH).fill(["delegate", { role, task: "Work." }]));
    if (model !== "thinker") return callsReply(model === "builder" ? [["build", {}]] : children);
    open++;
    response.on("close", () => open--);
    return new Promise(() => {});
  });
  const roles = {
    lead: { delegates: ["thinker", "builder"] },
    thinker: { model: "scripted/thinker" },
    builder: { model: "scripted/builder", tools: ["build"], workspace: "shared" },
  };
  const tools = { build: { command: ["sh", "-c", "echo $$ >> pids; exec sleep 60"] } };
  mkdirSync(cwd);
  writeFileSync(join(cwd, "pids"), "");
  writeFileSync(
    join(cwd, "artel.yaml"),
    JSON.stringify({ name: "busy", ...server.team, sandbox: "none", lead: "lead", roles, tools }),
  );
  const artel = (...args) =>
    once(spawn(process.execPath, [ARTEL, ...args, "--data", ".artel"], { cwd, stdio: "ignore" }), "exit");
  const pids = () => readFileSync(join(cwd, "pids"), "utf8").split("\n").filter(Boolean).map(Number);

  const running = artel("run", "Work.", "--id", "busy");
  await until(() => open === EACH && pids().length === EACH);
  return timeMs(() =>
    Promise.all([artel("cancel", "busy"), running, until(() => open === 0 && !pids().some(isAlive))]),
  );
}

export default async function ({ scratch }) {
  return [
    atMost("cancel stops everything", await medianOf(3, (index) => cancelMs(join(scratch, `${index}`))), 1000, "ms"),
  ];
}
