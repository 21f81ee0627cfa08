// What a shop's customers and its operator wait for, over HTTP: under `serve`, and on Kafka with a gateway and a worker.
// - A ticket is one chat message. The provider takes 20 calls at once, and each lasts 200 ms. A tenant works at 100 runs at once.
// - The first word is timed from sending a message to reading its first text, with a model that replies at once.
// - A resume is timed from starting `artel resume --all` until the last of the failed runs has completed.
import { execFile, spawn } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { anyBroker, lacksKafka, newPrefix } from "../kafka/broker.mjs";
import { startChatServer, textReply } from "./support/chat-server.mjs";
import { atMost, median, medianOf, timeMs } from "./support/figures.mjs";
import { eachOf, named, SKIPPED, until } from "./support/kafka.mjs";
import { ARTEL, startServer } from "./support/server.mjs";

const CALL_MS = 200;
const BACKLOG = 2000;
const MESSAGES = 1000;
const RESUMED = Number(process.env.RESUMED_RUNS ?? 10_000);
const ANSWER = "Here is a polite answer of a usual length, which goes on for some words. ".repeat(3);
const HEADERS = { "content-type": "application/json", authorization: "Bearer bench" };

async function chat({ url }, team, id, message) {
  const messages = [
    { id: `m${message}`, role: "user", parts: [{ type: "text", text: `Message ${message}: where is it?` }] },
  ];
  const body = JSON.stringify({ id, messages, context: { tenant: "small" } });
  const startMs = performance.now();
  const response = await fetch(`${url}/v1/chat/${team}`, { method: "POST", headers: HEADERS, body });
  let firstWordMs;
  for await (const text of response.body.pipeThrough(new TextDecoderStream()))
    if (text.includes("text-delta")) firstWordMs ??= performance.now() - startMs;
  if (firstWordMs === undefined) throw new Error(`${id} got no reply.`);
  return { firstWordMs, wholeMs: performance.now() - startMs };
}

const startAll = (server, team, ids, tenant) =>
  eachOf(ids, async (id) => {
    while ((await server.post("/v1/runs", { team, id, request: "Go.", context: { tenant } })) === 429) await sleep(100);
  });

async function hasAny({ url }, query) {
  const page = await (await fetch(`${url}/v1/runs?limit=1&${query}`, { headers: HEADERS })).json();
  return page.runs.length > 0;
}

const drained = (server, tenant) =>
  until(async () => !(await hasAny(server, `status=running&context.tenant=${tenant}`)), 50);

async function chatRows(server, limitMs) {
  const firstWord = (id, message) => chat(server, "quick", id, message).then(({ firstWordMs }) => firstWordMs);
  for (let n = 0; n < 300; n++) await firstWord(`warm-${n % 30}`, n);
  const ofFirst = await medianOf(100, (n) => firstWord(`chat-${n}`, 1));
  const ofSecond = await medianOf(100, (n) => firstWord(`chat-${n}`, 2));
  const times = [];
  for (let n = 1; n <= MESSAGES; n++) times.push((await chat(server, "quick", "long", n)).wholeMs);
  return [
    atMost("the first word of a chat's first reply", ofFirst, limitMs, "ms"),
    atMost("the first word of its second", ofSecond, limitMs, "ms"),
    atMost("message 1,000 against message 10, medians of 11", median(times.slice(-11)) / median(times.slice(4, 15)), 2),
  ];
}

async function ticketRows(server, model) {
  const ticket = (name) => medianOf(9, async (n) => (await chat(server, "slow", `${name}-${n}`, 1)).wholeMs);
  const aloneMs = await ticket("alone");
  // The model waits until all of the backlog is in.
  model.held = startAll(server, "slow", named("backlog", BACKLOG), "large");
  await model.held;
  const behindMs = await ticket("behind");
  if (!(await hasAny(server, "status=running&context.tenant=large"))) throw new Error("The backlog was gone too soon.");
  await drained(server, "large");
  return [
    { measure: "a ticket alone", value: aloneMs, unit: "ms" },
    atMost("a ticket behind another tenant's 2,000 runs", behindMs, Math.round(2 * aloneMs + CALL_MS), "ms"),
  ];
}

async function resumeRows(server, model) {
  async function resumeMs(count) {
    const tenant = `of-${count}`;
    model.isDown = true;
    await startAll(server, "quick", named(tenant, count), tenant);
    await drained(server, tenant);
    model.isDown = false;
    const filter = ["--error", "model_error", "--context", `tenant=${tenant}`];
    const command = [ARTEL, "resume", "--all", ...filter, "--yes", "--server", server.url];
    const ms = await timeMs(async () => {
      await promisify(execFile)(process.execPath, command, { env: { ARTEL_TOKEN: "bench" } });
      await drained(server, tenant);
    });
    if (await hasAny(server, "status=failed")) throw new Error("A run was not resumed.");
    return ms;
  }
  const [fewMs, manyMs] = [await resumeMs(RESUMED / 10), await resumeMs(RESUMED)];
  return [
    { measure: `resuming ${RESUMED} runs`, value: manyMs / 1000, unit: "s" },
    atMost("against a tenth of them", manyMs / fewMs, 12),
  ];
}

async function measure(log, server, model, limitMs) {
  try {
    await until(async () => (await fetch(`${server.url}/readyz`)).ok, 200);
    const rows = [
      ...(await chatRows(server, limitMs)),
      ...(await ticketRows(server, model)),
      ...(await resumeRows(server, model)),
    ];
    return rows.map((row) => ({ ...row, measure: `${log}: ${row.measure}` }));
  } finally {
    await server.stop("SIGKILL");
  }
}

async function onKafka(scratch, model) {
  if (lacksKafka()) return SKIPPED;
  const broker = await anyBroker();
  const flags = ["--kafka", broker.brokers, "--prefix", newPrefix(), "--data", "kafka"];
  const env = { ARTEL_LOG_LEVEL: "fatal" };
  const worker = spawn(process.execPath, [ARTEL, "worker", ...flags], { cwd: scratch, env, stdio: "inherit" });
  try {
    return await measure("Kafka", await startServer(["gateway", ...flags, "--teams", "teams"], scratch), model, 60);
  } finally {
    worker.kill("SIGKILL");
    await broker.close();
  }
}

export default async ({ scratch }) => {
  const model = { isDown: false };
  const service = await startChatServer(async (body, response) => {
    if (model.isDown) return void response.writeHead(400).end();
    await model.held;
    if (body.model === "slow") await sleep(CALL_MS);
    return textReply(ANSWER);
  });
  mkdirSync(join(scratch, "teams"));
  for (const name of ["quick", "slow"]) {
    const providers = { [name]: { api: "openai-chat", baseUrl: service.baseUrl, concurrency: 20 } };
    const roles = { clerk: { instructions: "Help the customer.", contextTokens: 8000 } };
    const team = {
      name,
      model: `${name}/${name}`,
      providers,
      tenant: { by: "tenant", runs: 100 },
      lead: "clerk",
      roles,
    };
    writeFileSync(join(scratch, "teams", `${name}.yaml`), JSON.stringify(team));
  }
  const embedded = await startServer(["serve", "--teams", "teams", "--data", "data"], scratch);
  return [...(await measure("SQLite", embedded, model, 20)), ...(await onKafka(scratch, model))];
};
