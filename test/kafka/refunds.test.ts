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
const PATIENCE_MS = 180_000;
/** Eleven of these days leave time for a parcel to get through a gateway that is starting again. */
const DAY_SECONDS = 5;

const priceOf = ({ tenant, order }) => PRICES[tenant] + 10 * order;
const runOf = ({ tenant, order }) => `refund.${tenant}.${order}`;
const isDue = ({ tenant, order }) => order % 4 !== (tenant === "acme" ? 0 : 2);
const parcelOf = ({ order }) =>
  ["never", "at once", "after the reminder", "at once", "at once"][order % ORDERS_PER_KILL];
const isPaid = (each) => isDue(each) && parcelOf(each) !== "never";

/** What `npm run refunds` starts, as it ships. */
async function startExample(brokers: string, settings = {}) {
  const [GATEWAY_PORT, SHOP_PORT, LEDGER_PORT] = (await Promise.all([0, 1, 2].map(freePort))).map(String);
  const env = {
    ...{ PATH: process.env.PATH, REFUNDS_DATA: scratchFolder(), GATEWAY_PORT, SHOP_PORT, LEDGER_PORT },
    ...{ KAFKA_BROKERS: brokers, KAFKA_PREFIX: newPrefix(), ARTEL_KAFKA_PARTITIONS: "2", ...settings },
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
  // As a carrier repeats its webhook. If the answer to the first was lost, the run may have ended by the second.
  const deliver = ({ tenant, order }) =>
    fetch(`${shop}/${tenant}/orders/${order}/parcel`, { method: "POST", body: '{"grams":900}' }).then(
      ({ status }) => status === 202 || status === 409,
      () => false,
    );
  return {
    ...{ artel, pids, shop },
    entries: async (book = "refunds") =>
      (await ask(`http://127.0.0.1:${LEDGER_PORT}/entries`)).filter((entry) => entry.book === book),
    parcel: (each) => until(() => deliver(each), PATIENCE_MS),
    /** With a message it asks for a refund, and without one it asks what came of that. */
    refund: ({ tenant, order }, message?: string) => ask(`${shop}/${tenant}/orders/${order}/refund`, message),
    settled: (id: string) => artel.wait(id, { signal: AbortSignal.timeout(PATIENCE_MS) }),
  };
}

describe.skipIf(lacksKafka())("examples/refunds", () => {
  const broker = sharedBroker();

  test("each process is killed in turn over 15 short days, and the ledger balances", { timeout: 900_000 }, async () => {
    const { artel, pids, entries, refund, parcel } = await startExample(broker.brokers, {
      DAY_SECONDS: String(DAY_SECONDS),
    });
    const orders: { tenant: string; order: number }[] = [];
    const lateParcels: Promise<unknown>[] = [];
    const booksOf = async (book: string) => (await entries(book)).map(runOf).sort();
    const afterReminder = (each) => until(async () => (await booksOf("reminders")).includes(runOf(each)), PATIENCE_MS);

    for (const [round, name] of PROCESSES.entries()) {
      const ids = Array.from({ length: ORDERS_PER_KILL }, (_, index) => round * ORDERS_PER_KILL + index + 1);
      const batch = ids.flatMap((order) => Object.keys(PRICES).map((tenant) => ({ tenant, order })));
      orders.push(...batch);
      const asking = (async () => {
        for (const each of batch) {
          const message = isDue(each) ? "It came cracked." : "I dropped it.";
          await refund(each, message);
          await refund(each, message);
          if (parcelOf(each) === "at once") await parcel(each);
          if (parcelOf(each) === "after the reminder") lateParcels.push(afterReminder(each).then(() => parcel(each)));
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

    await Promise.all(lateParcels);

    const effects = [];
    for (const each of orders) {
      await until(async () => !["running", "waiting"].includes((await refund(each)).status), PATIENCE_MS);
      const status = parcelOf(each) === "never" ? "failed" : "completed";
      expect(await refund(each), runOf(each)).toEqual({ status, refundedCents: isPaid(each) ? priceOf(each) : 0 });
      effects.push(...(await artel.show(runOf(each))).effects);
    }
    const runsWhere = (...parcels: string[]) =>
      orders
        .filter((each) => parcels.includes(parcelOf(each)))
        .map(runOf)
        .sort();
    expect(await booksOf("labels")).toEqual(orders.map(runOf).sort());
    expect(await booksOf("cancellations")).toEqual(runsWhere("never"));
    expect(effects.filter(({ compensated }) => compensated)).toHaveLength(runsWhere("never").length);
    // A kill may hold up any parcel past the third day.
    const reminded = await booksOf("reminders");
    expect(reminded).toEqual([...new Set(reminded)]);
    expect(reminded).toEqual(expect.arrayContaining(runsWhere("never", "after the reminder")));
    const booked = await entries();
    const lines = booked.map(({ tenant, order, cents }) => `${tenant} ${order} ${cents}`);
    const due = orders.filter(isPaid).map((each) => `${each.tenant} ${each.order} ${priceOf(each)}`);
    expect(lines.sort()).toEqual(due.sort());
    expect(lines).toEqual(expect.arrayContaining(["acme 17 2170", "globex 17 3170"]));
    const payments = effects.filter(({ tool }) => tool === "refund");
    expect(payments.map(({ key, args, outcome }) => `${key} ${args.cents} ${outcome}`).sort()).toEqual(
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
      expect.arrayContaining([
        "refund refused",
        "check_amount failed",
        expect.stringContaining("service answered 502"),
      ]),
    );
  });

  test("rework, forks and large sums pay an order once at most", { timeout: 600_000 }, async () => {
    const { artel, shop, entries, refund, parcel, settled } = await startExample(broker.brokers);
    const small = { tenant: "acme", order: 17 };
    const large = { tenant: "globex", order: 1000 };
    for (const each of [small, large]) {
      await refund(each, "It came smashed.");
      await parcel(each);
    }
    const id = runOf(small);
    await settled(id);

    await artel.rework(id, "decide", "Look again.");
    expect(await settled(id)).toMatchObject({ status: "completed", questions: [] });
    await artel.fork(id, { at: 1, id: "fork" });
    await artel.resume("fork");
    await artel.send("fork", "parcel", { grams: 900 });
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
    expect([(await entries("labels")).length, await entries("cancellations")]).toEqual([2, []]);

    for (const path of ["acme/orders/017", "acme/orders/1.7", "acme.1/orders/7", "constructor/orders/17"])
      expect((await fetch(`${shop}/${path}/refund`, { method: "POST", body: "Cracked." })).status, path).toBe(404);
  });
});
