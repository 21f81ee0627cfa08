// `npm run test:chaos`. ARTEL_CHAOS_SEED repeats an order of faults.
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { asAdmin } from "../../packages/log/kafka/driver/admin.fixture.ts";
import { startGateway } from "../e2e/gateway.fixture.ts";
import { ownBrokers } from "../kafka/broker.mjs";
import { clusterOf } from "../kafka/cluster.ts";
import { byTurn, call, httpError, say, scene, scratchFolder, shellTool, until } from "../support/scene.ts";

const SEED = Number(process.env.ARTEL_CHAOS_SEED || Date.now() % 1_000_000);
const RUNS = 1000;
const OUTAGE_MS = 30_000;
const FROZEN_MS = 12_000;
const ANSWER_MS = 5000;
const PATIENCE_MS = 600_000;

test(`three brokers: no run is lost, no log forks, and the ledger balances (seed ${SEED})`, async () => {
  const brokers = await ownBrokers(3);
  for (const broker of brokers) onTestFinished(() => broker.close());
  const addresses = brokers.map((broker) => broker.brokers).join(",");

  // Each run refunds through a service that takes keys, and then pays through one that takes none.
  const ledger = join(scratchFolder(), "ledger");
  appendFileSync(ledger, "");
  const lines = () => readFileSync(ledger, "utf8").split("\n").slice(0, -1);
  const booking = (what: string) => `echo "$(basename "$PWD") ${what}" >> "${ledger}"; sleep 0.2`;
  const tools = {
    refund: shellTool(booking("refund $ARTEL_IDEMPOTENCY_KEY"), { effect: "idempotent" }),
    pay: shellTool(booking("pay")),
  };
  const plan = [
    { id: "refund", role: "clerk" },
    { id: "pay", tool: "pay", needs: ["refund"] },
  ];
  let isAway = false;
  const world = await scene(
    { plan, roles: { clerk: { tools: ["refund"] } }, tools },
    { clerk: () => (isAway ? httpError(503) : sleep(200, byTurn(call("refund"), say("Refunded.")))) },
  );
  const cluster = await clusterOf(world, addresses, { ARTEL_KAFKA_PARTITIONS: "6" });
  await cluster.runs.close();
  const partitions = () =>
    asAdmin(addresses, async (admin) => (await admin.fetchTopicMetadata()).topics.flatMap((topic) => topic.partitions));
  const isWhole = async () => (await partitions()).every(({ isr }) => isr.length === 3);

  const newWorker = () => cluster.worker("--max-runs", "20");
  const newGateway = () => startGateway(world, { command: ["gateway", ...cluster.flags], env: cluster.env });
  const workers = [newWorker(), newWorker()];
  const gateways = [await newGateway(), await newGateway()];

  /** As a client would: the same request again, to any gateway, until one accepts it. */
  async function submit(order: number) {
    let tries = order;
    const send = async () => {
      const sent = gateways[tries++ % gateways.length]?.start("", { id: undefined }, { "idempotency-key": `${order}` });
      const response = await Promise.race([sent?.catch(() => undefined), sleep(ANSWER_MS)]);
      if (!response || response.status === 503) return undefined;
      expect(response.status).toBe(202);
      return ((await response.json()) as { id: string }).id;
    };
    return until(send, PATIENCE_MS);
  }
  async function freeze({ child }: { child: { kill(signal: NodeJS.Signals): unknown } }) {
    child.kill("SIGSTOP");
    await sleep(FROZEN_MS);
    child.kill("SIGCONT");
  }
  const faults: Record<string, () => Promise<unknown>> = {
    "kill a worker": async () =>
      workers
        .shift()
        ?.kill()
        .then(() => workers.push(newWorker())),
    "freeze a worker": () => freeze(workers[0]),
    "kill a gateway": async () =>
      gateways
        .shift()
        ?.process.kill()
        .then(async () => gateways.push(await newGateway())),
    "freeze a gateway": () => freeze(gateways[0].process),
    async "take the model away"() {
      isAway = true;
      await sleep(OUTAGE_MS);
      isAway = false;
    },
  };
  for (const [index, broker] of brokers.entries())
    faults[`kill broker ${index + 1}`] = async () => {
      await until(() => sleep(500).then(isWhole), PATIENCE_MS);
      await broker.stop("SIGKILL");
      await sleep(FROZEN_MS);
      await broker.start();
    };

  const names = Object.keys(faults);
  const [order] = fc.sample(fc.shuffledSubarray(names, { minLength: names.length }), { seed: SEED, numRuns: 1 });
  const ids: string[] = [];
  const submitUpTo = async (count: number) => {
    while (ids.length < count) ids.push(await submit(ids.length));
  };
  for (const [index, name] of order.entries()) {
    // Each fault strikes while runs are being submitted and paid.
    const booked = lines().length;
    const striking = until(() => lines().length >= booked + 20, PATIENCE_MS).then(faults[name]);
    await Promise.all([submitUpTo(((index + 1) * RUNS) / names.length), striking]);
    console.log(`${name}: ${ids.length} runs started, ${lines().length} bookings`);
  }
  const runs = await cluster.gateway();
  const listed = async () => (await runs.list({ limit: 2 * RUNS })).runs;
  await until(
    () => sleep(1000).then(async () => (await listed()).every(({ status }) => status !== "running")),
    PATIENCE_MS,
  );

  const logs = await cluster.logs();
  expect([new Set(ids).size, logs.size, await isWhole()]).toEqual([RUNS, RUNS, true]);
  const bookings = lines().map((line) => line.split(" "));
  const keys = new Set<string>();
  let asked = 0;
  for (const id of ids) {
    const log = logs.get(id) ?? [];
    expect(log.map(({ seq }) => seq)).toEqual(log.map((_, index) => index + 1));
    const own = (tool: string) => bookings.filter(([folder, what]) => folder.startsWith(id) && what === tool);
    const refunds = new Set(own("refund").map(([, , key]) => key));
    expect(refunds.size, id).toBe(1);
    keys.add([...refunds].join());
    const { status, questions } = await runs.summary(id);
    if (status === "waiting") {
      asked++;
      expect(questions[0]?.text).toContain("may or may not have taken effect");
      expect(own("pay").length, id).toBeLessThanOrEqual(1);
    } else expect([id, status, own("pay").length]).toEqual([id, "completed", 1]);
  }
  expect(keys.size).toBe(RUNS);
  const count = (type: string) => [...logs.values()].filter((log) => log.some((event) => event.type === type)).length;
  const recovered = count("run.recovered");
  const parked = count("model.awaited");
  expect(recovered, "the faults must have struck runs at work").toBeGreaterThan(0);
  expect(parked, "the outage must have struck runs at work").toBeGreaterThan(0);
  console.log(`${recovered} runs were taken over, ${parked} waited for the model, and ${asked} ask a person.`);
});
