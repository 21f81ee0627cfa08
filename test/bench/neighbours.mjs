// A new `serve` for each case. A neighbouring run takes turn after turn, and /healthz is asked every 10 ms: first for 3 s
// on their own, then while another run does its worst. A turn is the time from a model's reply to the next request.
// Memory is the server's peak while the other run works, against its resident size before any run. Linux only.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { callsReply, startChatServer, textReply } from "./support/chat-server.mjs";
import { atMost } from "./support/figures.mjs";

const ARTEL = fileURLToPath(new URL("../../dist/services/cli/main.js", import.meta.url));
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const title = (index) => ({ title: `An ordinary title that goes on for quite a long while, number ${index}!` });
const CASES = {
  "20 calls against a pattern that backtracks": () => callsReply(times(20, (index) => ["post", title(index)])),
  "a reply nested 10,000 deep": () => textReply("[".repeat(10_000) + "]".repeat(10_000)),
  "100,000 <think> tags": () => textReply(`Well. ${"<think>".repeat(100_000)}`),
  "20,000 objects under uniqueItems": () => callsReply([["post", { items: times(20_000, (id) => ({ id })) }]]),
  "250 searches": () =>
    callsReply(times(250, (index) => ["search_files", { pattern: `a{0,${index}}b`, path: "small" }])),
  "100 pages of a 19 MB file": () =>
    callsReply(times(100, (index) => ["read_file", { path: "big", offset: index * 190_000 }])),
};
const properties = {
  title: { type: "string", pattern: "^([A-Za-z0-9]+ ?)+$" },
  items: { type: "array", uniqueItems: true },
};
const post = { description: "Posts.", command: ["true"], effect: "none", parameters: { type: "object", properties } };

async function meet(folder, files, worst) {
  let repliedMs = 0;
  let slowestTurn = 0;
  let slowestProbe = 0;
  const model = await startChatServer(async ({ model, messages }) => {
    if (model === "bad") return messages.some(({ role }) => role === "assistant") ? textReply("Done.") : worst();
    if (repliedMs) slowestTurn = Math.max(slowestTurn, performance.now() - repliedMs);
    await sleep(40);
    repliedMs = performance.now();
    return callsReply([["read_file", { path: "small", offset: messages.length % 5 }]]);
  });
  mkdirSync(folder);
  for (const name of ["good", "bad"]) {
    const role = {
      model: `scripted/${name}`,
      tools: ["post", "read_file", "search_files"],
      turns: 1000,
      contextTokens: 5e6,
    };
    const team = { name, ...model.team, sandbox: "none", files, lead: "a", roles: { a: role }, tools: { post } };
    writeFileSync(join(folder, `${name}.json`), JSON.stringify(team));
  }
  const server = spawn(process.execPath, [ARTEL, "serve", "--teams", ".", "--port", "0", "--json"], {
    cwd: folder,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const { url } = JSON.parse(await once(server.stdout, "data"));
  const megabytes = (field) =>
    Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))[1]) / 1024;
  const start = (id) =>
    fetch(`${url}/v1/runs`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ id, team: id, request: "Go." }),
    });
  async function watchUntil(ended) {
    let isOver = false;
    void ended.then(() => {
      isOver = true;
    });
    slowestTurn = 0;
    slowestProbe = 0;
    while (!isOver) {
      const askedMs = performance.now();
      await (await fetch(`${url}/healthz`)).text();
      slowestProbe = Math.max(slowestProbe, performance.now() - askedMs);
      await sleep(10);
    }
    return [slowestProbe, slowestTurn];
  }
  await sleep(1000);
  const idle = megabytes("VmRSS");
  await start("good");
  await sleep(1000);
  const alone = await watchUntil(sleep(3000));
  const beside = await watchUntil(
    start("bad").then(async () => {
      while ((await (await fetch(`${url}/v1/runs/bad`)).json()).status === "running") await sleep(200);
    }),
  );
  const peak = megabytes("VmHWM");
  const { status } = await (await fetch(`${url}/v1/runs/bad`)).json();
  server.kill("SIGKILL");
  model.close();
  if (status !== "completed") throw new Error(`The other run is ${status}.`);
  return { probe: beside[0] - alone[0], turn: beside[1] - alone[1], memory: peak / idle };
}

export default async function ({ scratch }) {
  const files = join(scratch, "files");
  mkdirSync(files);
  writeFileSync(join(files, "small"), "aaab\n\n");
  writeFileSync(join(files, "big"), `${"word ".repeat(19)}\n`.repeat(198_000));
  const rows = [];
  for (const [index, [name, worst]] of Object.entries(CASES).entries()) {
    const { probe, turn, memory } = await meet(join(scratch, String(index)), files, worst);
    rows.push(
      atMost(`${name}: added to the slowest /healthz`, probe, 250, "ms"),
      atMost("added to the neighbour's slowest turn", turn, 250, "ms"),
      atMost("memory, to the idle server's", memory, 2),
    );
  }
  return rows;
}
