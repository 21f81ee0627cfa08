import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { asAdmin } from "../../packages/log/kafka/driver/admin.fixture.ts";
import { Link, plainSend, readSettings } from "../../packages/log/kafka/driver/index.ts";
import { recordsOf } from "../../packages/log/kafka/kafka.fixture.ts";
import { startReceiver } from "../e2e/chores.fixture.ts";
import { startGateway } from "../e2e/gateway.fixture.ts";
import { byTurn, call, say, scene, shellTool, until } from "../support/scene.ts";
import { lacksKafka, newPrefix } from "./broker.mjs";
import { clusterOf, sharedBroker } from "./cluster.ts";

const ORDERS = 12;

describe.skipIf(lacksKafka())("chores on Kafka", () => {
  const broker = sharedBroker();

  test("two gateways that are killed at random start one run for each record and each tick, and expire, announce and delete them", {
    timeout: 300_000,
  }, async () => {
    const prefix = newPrefix();
    const receiver = await startReceiver();
    const orders = `${prefix}-orders`;
    const news = `${prefix}-news`;
    receiver.isUp = true;
    await asAdmin(broker.brokers, (admin) =>
      admin.createTopics({ topics: [orders, news].map((topic) => ({ topic, numPartitions: 2 })) }),
    );
    const team = {
      roles: { agent: { tools: ["pay"] } },
      tools: { pay: shellTool("echo Paid.", { approval: { expires: "1s" } }) },
      triggers: [{ topic: orders }, { cron: "*/3 * * * * *", request: "Report." }],
      notify: [receiver.target, { topic: news, on: ["ended"] }],
      retain: "20s",
    };
    const world = await scene(team, { agent: byTurn(call("pay"), ({ latest }) => say(latest)) });
    const { flags, env, worker, address, records, runs } = await clusterOf(world, broker.brokers, {}, prefix);
    const link = new Link(readSettings(address));
    onTestFinished(() => link.close());
    const order = (partition: number, value: Buffer) =>
      plainSend(link)({ topic: orders, partition }, [{ key: "", value }]);
    const newGateway = () => startGateway(world, { command: ["gateway", ...flags], env: { ...env, ...receiver.env } });
    worker();
    const gateways = await Promise.all([newGateway(), newGateway()]);
    await order(0, Buffer.from([0xff, 0xfe]));
    for (let n = 0; n < ORDERS; n++) {
      await order(n % 2, Buffer.from(`Order ${n}.`));
      if (n % 4 !== 3) continue;
      await sleep(((n * 0.618) % 1) * 1500);
      await gateways.shift()?.process.kill();
      gateways.push(await newGateway());
    }

    const ended = () => new Map(receiver.taken.filter(({ type }) => type === "ended").map(({ id, run }) => [id, run]));
    const ofOrders = () => [...ended().values()].filter(({ request }) => request.startsWith("Order"));
    await until(() => ofOrders().length >= ORDERS, 120_000);
    const isGone = ({ id }) =>
      runs.summary(id).then(
        () => false,
        ({ code }) => code === "not_found",
      );
    await until(() => isGone(ofOrders()[0]), 120_000);
    expect(
      ofOrders()
        .map(({ request }) => request)
        .sort(),
    ).toEqual(Array.from({ length: ORDERS }, (_, n) => `Order ${n}.`).sort());
    expect(ofOrders().filter(({ output }) => !output.includes("expired"))).toEqual([]);
    const ticks = [...ended().values()].filter(({ request }) => request === "Report.").map(({ id }) => id);
    expect([ticks.length > 1, new Set(ticks).size]).toEqual([true, ticks.length]);
    const announced = (
      await Promise.all([0, 1].map((partition) => recordsOf(link, { topic: news, partition })))
    ).flat();
    expect(announced.map(({ key }) => key)).toContain(ofOrders()[0].id);
    expect(await records("dead-letters")).toContainEqual(
      expect.objectContaining({ topic: orders, reason: expect.stringContaining("UTF-8") }),
    );
  });

  test("a record whose id a caller has taken gets its run, also while no worker is up", async () => {
    const prefix = newPrefix();
    const topic = `${prefix}-orders`;
    const world = await scene({ triggers: [{ topic }] }, { agent: say("Done.") });
    const { flags, env, address } = await clusterOf(world, broker.brokers, {}, prefix);
    const link = new Link(readSettings(address));
    onTestFinished(() => link.close());
    await asAdmin(broker.brokers, (admin) => admin.createTopics({ topics: [{ topic, numPartitions: 1 }] }));
    const gateway = await startGateway(world, { command: ["gateway", ...flags], env });
    const hash = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 12);
    const id = `team-0-${hash(`${hash(`team\0${topic}\0\0\0\0`)} 0\0Order.\0`)}`;
    expect((await gateway.start(id, { request: "Order." })).status).toBe(202);
    await plainSend(link)(
      { topic, partition: 0 },
      ["Order.", "Next."].map((text) => ({ key: "", value: Buffer.from(text) })),
    );
    const ids = async () => (await gateway.read("/v1/runs")).runs.map((run) => run.id).sort();
    await until(async () => (await ids()).some((each) => each.startsWith("team-1-")));
    expect(await ids()).toEqual([id, `${id}-2`, expect.any(String)]);
  });
});
