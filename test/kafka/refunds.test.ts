import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { describe, expect, onTestFinished, test } from "vitest";
import { openArtel } from "../../packages/sdk/index.ts";
import { freePort, scratchFolder, until } from "../support/scene.ts";
import { lacksKafka, newPrefix } from "./broker.mjs";
import { sharedBroker } from "./cluster.ts";

const PROCESSES = ["payments", "ledger", "worker", "gateway", "shop"];
const PRICES = { acme: 2000, globex: 3000 };
const ORDERS_PER_KILL = 5;
const PATIENCE_MS = 120_000;

const priceOf = ({ tenant, order }) => PRICES[tenant] + 10 * order;
const runOf = ({ tenant, order }) => `refund.${tenant}.${order}`;
const isDue = ({ tenant, order }) => order % 4 !== (tenant === "acme" ? 0 : 2);

/** What `npm run refunds` starts, as it ships. */
async function startExample(brokers: string) {
  const [GATEWAY_PORT, SHOP_PORT, LEDGER_PORT] = (await Promise.all([0, 1, 2].map(freePort))).map(String);
  const env = {
    ...{ PATH: process.env.PATH, REFUNDS_DATA: scratchFolder(), GATEWAY_PORT, SHOP_PORT, LEDGER_PORT },
    ...{ KAFKA_BROKERS: brokers, KAFKA_PREFIX: newPrefix(), ARTEL_KAFKA_PARTITIONS: "2" },
  };
  const system = spawn(process.execPath, ["examples/refunds/start.mjs"], { env, stdio: ["ignore", "pipe", "ignore"] });
  onTestFinished(async () => void (system.kill() && (await once(system, "exit"))));
  const pids = new Map<string, number>();
  let isReady = false;
  createInterface(system.stdout).on("line", (line) => {
    const [, name, pid] = /^(\w+) is process (\d+)$/.exec(line) ?? [];
    if (name) pids.set(name, Number(pid));
    isReady ||= line.startsWith("Ready.");
  });
  await until(() => isReady, PATIENCE_MS);

  const artel = await openArtel({ server: `http://127.0.0.1:${GATEWAY_PORT}` });
  onTestFinished(() => artel.close());
  const ask = (url: string, body?: string) =>
    until(
      () =>
        fetch(url, body ? { method: "POST", body } : {}).then(
          (response) => response.ok && response.json(),
          () => false,
        ),
      PATIENCE_MS,
    );
  const shop = `http://127.0.0.1:${SHOP_PORT}`;
  return {
    ...{ artel, pids, shop },
    entries: () => ask(`http://127.0.0.1:${LEDGER_PORT}/entries`),
    /** With a message it asks for a refund, and without one it asks what came of that. */
    refund: ({ tenant, order }, message?: string) => ask(`${shop}/${tenant}/orders/${order}/refund`, message),
    settled: (id: string) => artel.wait(id, { signal: AbortSignal.timeout(PATIENCE_MS) }),
  };
}

describe.skipIf(lacksKafka())("examples/refunds", () => {
  const broker = sharedBroker();

  test("each process is killed in turn, and the ledger balances", { timeout: 600_000 }, async () => {
    const { artel, pids, entries, refund, settled } = await startExample(broker.brokers);
    const orders: { tenant: string; order: number }[] = [];

    for (const [round, name] of PROCESSES.entries()) {
      const ids = Array.from({ length: ORDERS_PER_KILL }, (_, index) => round * ORDERS_PER_KILL + index + 1);
      const batch = ids.flatMap((order) => Object.keys(PRICES).map((tenant) => ({ tenant, order })));
      orders.push(...batch);
      const asking = (async () => {
        for (const each of batch) {
          const message = isDue(each) ? "It came cracked." : "I do not like the colour.";
          await refund(each, message);
          await refund(each, message);
        }
      })();
      await until(async () => (await entries()).some(({ order }) => ids.includes(Number(order))), PATIENCE_MS);
      if (process.platform === "linux") {
        const hasKey = readFileSync(`/proc/${pids.get(name)}/environ`, "utf8").includes("PAYMENT_KEY");
        expect(hasKey, name).toBe(name === "payments" || name === "ledger");
      }
      process.kill(pids.get(name) as number, "SIGKILL");
      await asking;
    }

    const effects = [];
    for (const each of orders) {
      const summary = await settled(runOf(each));
      expect(await refund(each)).toEqual({ status: "completed", refundedCents: isDue(each) ? priceOf(each) : 0 });
      effects.push(...summary.effects);
    }
    const booked = await entries();
    const lines = booked.map(({ tenant, order, cents }) => `${tenant} ${order} ${cents}`);
    const due = orders.filter(isDue).map((each) => `${each.tenant} ${each.order} ${priceOf(each)}`);
    expect(lines.sort()).toEqual(due.sort());
    expect(lines).toEqual(expect.arrayContaining(["acme 17 2170", "globex 17 3170"]));
    expect(effects.map(({ key, args, outcome }) => `${key} ${args.cents} ${outcome}`).sort()).toEqual(
      booked.map(({ key, cents }) => `${key} ${cents} done`).sort(),
    );

    // The model and the bank did misbehave.
    const mishaps: string[] = [];
    for (const { tenant, order } of booked.slice(-6)) {
      for await (const { type, data } of artel.events(runOf({ tenant, order }))) {
        if (type === "tool.completed") mishaps.push(`${data.tool} ${data.status}`);
        if (type === "tool.retrying") mishaps.push(data.reason);
      }
    }
    expect(mishaps).toEqual(
      expect.arrayContaining(["refund refused", "check_amount failed", expect.stringContaining("bank answered 502")]),
    );
  });

  test("rework, forks and large sums pay an order once at most", { timeout: 600_000 }, async () => {
    const { artel, shop, entries, refund, settled } = await startExample(broker.brokers);
    const small = { tenant: "acme", order: 17 };
    const large = { tenant: "globex", order: 1000 };
    for (const each of [small, large]) await refund(each, "It came smashed.");
    const id = runOf(small);
    await settled(id);

    await artel.rework(id, "decide", "Look again.");
    expect(await settled(id)).toMatchObject({ status: "completed", questions: [] });
    await artel.fork(id, { at: 1, id: "fork" });
    await artel.resume("fork");
    expect(await settled("fork")).toMatchObject({ status: "completed", questions: [] });

    await artel.rework(id, "decide", "Pay only half.");
    const { error, effects } = await settled(id);
    expect(error?.message).toContain("has been paid, with 2170 cents");
    expect(effects.at(-1)).toMatchObject({ key: id, args: { cents: 1085 }, outcome: "not_done" });
    expect(await refund(small)).toEqual({ status: "failed", refundedCents: 2170 });

    const { questions } = await settled(runOf(large));
    expect(await entries()).toMatchObject([{ key: id, cents: 2170 }]);
    await artel.approve(runOf(large), questions[0].id);
    await settled(runOf(large));
    expect(await entries()).toMatchObject([{ key: id }, { key: runOf(large), cents: 13_000 }]);

    for (const path of ["acme/orders/017", "acme/orders/1.7", "acme.1/orders/7", "constructor/orders/17"])
      expect((await fetch(`${shop}/${path}/refund`, { method: "POST", body: "Cracked." })).status, path).toBe(404);
  });
});
