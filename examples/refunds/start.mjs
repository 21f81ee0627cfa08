// `npm run refunds`: starts each process of the system, and starts it again when it dies.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const { KAFKA_BROKERS, PAYMENT_KEY = randomBytes(16).toString("hex"), ...inherited } = process.env;
const { GATEWAY_PORT = "8080", SHOP_PORT = "8081", LEDGER_PORT = "8082", KAFKA_PORT = "9092" } = inherited;
const data = resolve(inherited.REFUNDS_DATA ?? ".cache/refunds");
const [gateway, shop, ledger] = [GATEWAY_PORT, SHOP_PORT, LEDGER_PORT].map((port) => `http://127.0.0.1:${port}`);

const artel = (command, ...flags) => [
  here("../../dist/services/cli/main.js"),
  ...[command, "--kafka", KAFKA_BROKERS ?? `127.0.0.1:${KAFKA_PORT}`, "--prefix", inherited.KAFKA_PREFIX ?? "refunds"],
  ...["--teams", here("teams"), "--data", data, "--workspaces", join(data, "workspaces"), ...flags],
];

const PROCESSES = {
  ...(!KAFKA_BROKERS && { kafka: [[here("../../infra/kafka/start.mjs")], { KAFKA_DATA: join(data, "kafka") }] }),
  ledger: [[here("ledger.mjs")], { PORT: LEDGER_PORT, LEDGER_FILE: join(data, "ledger.jsonl"), PAYMENT_KEY }],
  gateway: [artel("gateway", "--port", GATEWAY_PORT), {}],
  worker: [artel("worker"), { SHOP_URL: shop, LEDGER_URL: ledger }],
  payments: [artel("worker", "--queue", "payments"), { LEDGER_URL: ledger, PAYMENT_KEY }],
  shop: [[here("shop.mjs")], { PORT: SHOP_PORT, ARTEL_SERVER: gateway }],
};

const stopping = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stopping.abort());

function keepUp(name) {
  if (stopping.signal.aborted) return;
  const [args, own] = PROCESSES[name];
  const env = { ARTEL_LOG_LEVEL: "error", ...inherited, ...own };
  const child = spawn(process.execPath, args, { env, stdio: ["ignore", "ignore", "inherit"], signal: stopping.signal });
  child.on("error", () => {}).on("exit", () => setTimeout(keepUp, 1000, name));
  console.log(`${name} is process ${child.pid}`);
}

mkdirSync(data, { recursive: true });
for (const name of Object.keys(PROCESSES)) keepUp(name);

const isUp = (url) =>
  fetch(url).then(
    ({ ok }) => ok,
    () => false,
  );
const waiting = setInterval(async () => {
  if (!(await isUp(`${gateway}/readyz`)) || !(await isUp(`${shop}/acme/orders/1`))) return;
  clearInterval(waiting);
  console.log(`
Ready. The console is at ${gateway}. Kill any process, and ask for a refund:
  curl ${shop}/acme/orders/17/refund -d 'The teapot came cracked.'
  curl ${shop}/acme/orders/17/parcel -d '{"grams": 900}'
  curl ${shop}/acme/orders/17/refund
  curl ${ledger}/entries
Or chat at ${shop}/acme/orders/19/chat`);
}, 1000).unref();
