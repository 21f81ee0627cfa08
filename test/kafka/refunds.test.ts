import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { describe, expect, onTestFinished, test } from "vitest";
import { freePort, scratchFolder, until } from "../support/scene.ts";
import { lacksKafka, newPrefix } from "./broker.mjs";
import { sharedBroker } from "./cluster.ts";

const PROCESSES = ["payments", "ledger", "worker", "gateway", "shop"];
const PER_KILL = 12;

describe.skipIf(lacksKafka())("examples/refunds", () => {
  const broker = sharedBroker();

  test("each process is killed in turn, and the ledger balances", { timeout: 600_000 }, async () => {
    const [GATEWAY_PORT, SHOP_PORT, LEDGER_PORT] = (await Promise.all([0, 1, 2].map(freePort))).map(String);
    const env = {
      ...{ PATH: process.env.PATH, REFUNDS_DATA: scratchFolder(), GATEWAY_PORT, SHOP_PORT, LEDGER_PORT },
      ...{ KAFKA_BROKERS: broker.brokers, KAFKA_PREFIX: newPrefix(), ARTEL_KAFKA_PARTITIONS: "2" },
    };
    const system = spawn(process.execPath, ["examples/refunds/start.mjs"], {
      env,
      stdio: ["ignore", "pipe", "ignore"],
    });
    onTestFinished(async () => void (system.kill() && (await once(system, "exit"))));
    const pids = new Map<string, number>();
    createInterface(system.stdout).on("line", (line) => {
      const [, name, pid] = /^(\w+) is process (\d+)$/.exec(line) ?? [];
      if (name) pids.set(name, Number(pid));
    });
    const ask = (port, path: string, body?: string) =>
      until(
        () =>
          fetch(`http://127.0.0.1:${port}${path}`, body ? { method: "POST", body } : {}).then(
            (response) => response.ok && response.json(),
            () => false,
          ),
        60_000,
      );
    const entries = () => ask(LEDGER_PORT, "/entries");
    const isDue = (order: number) => order % 4 !== 0;
    const orders: number[] = [];

    for (const name of PROCESSES) {
      const paid = (await entries()).length;
      const asking = (async () => {
        for (let left = PER_KILL; left > 0; left--) {
          const order = orders.push(orders.length + 1);
          const message = isDue(order) ? "It came cracked." : "I do not like the colour.";
          await ask(SHOP_PORT, `/orders/${order}/refund`, message);
          await ask(SHOP_PORT, `/orders/${order}/refund`, message);
        }
      })();
      await until(async () => (await entries()).length > paid, 60_000);
      if (process.platform === "linux") {
        const hasKey = readFileSync(`/proc/${pids.get(name)}/environ`, "utf8").includes("PAYMENT_KEY");
        expect(hasKey, name).toBe(name === "payments" || name === "ledger");
      }
      process.kill(pids.get(name) as number, "SIGKILL");
      await asking;
    }

    for (const order of orders) {
      const outcome = () => ask(SHOP_PORT, `/orders/${order}/refund`);
      await until(async () => (await outcome()).status !== "running", 60_000);
      expect(await outcome()).toEqual({ status: "completed", refundedCents: isDue(order) ? 2000 + order : 0 });
    }
    const booked = (await entries()).map(({ order, cents }) => [Number(order), cents]).sort(([a], [b]) => a - b);
    expect(booked).toEqual(orders.filter(isDue).map((order) => [order, 2000 + order]));
  });
});
