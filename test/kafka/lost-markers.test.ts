import { describe, onTestFinished, test } from "vitest";
import { Link, readSettings } from "../../packages/log/kafka/driver/index.ts";
import { openLayout, openQueue } from "../../packages/log/kafka/layout.ts";
import { byTurn, call, say, scene, shellTool } from "../support/scene.ts";
import { lacksKafka, ownBroker } from "./broker.mjs";
import { clusterOf } from "./cluster.ts";

describe.skipIf(lacksKafka({ own: true }))("a commit whose markers the broker has lost", () => {
  test("holds up neither the partition's next owner nor its queues", async () => {
    // Then it takes a transaction that its coordinator does not know of, and so will never end.
    const broker = await ownBroker({ properties: { "transaction.partition.verification.enable": false } });
    onTestFinished(() => broker.close());
    const team = { roles: { clerk: { tools: ["pay"] } }, tools: { pay: shellTool("echo paid", { queue: "bank" }) } };
    const world = await scene(team, { clerk: byTurn(call("pay"), say("Paid.")) });
    const cluster = await clusterOf(world, broker.brokers, { ARTEL_KAFKA_PARTITIONS: "1" });
    const link = new Link(readSettings(cluster.address));
    onTestFinished(() => link.close());
    const layout = await openLayout(link);
    await openQueue(link, layout, "bank");

    const transactionalId = `${layout.prefix}.writer-0`;
    const places = [layout.place("index", 0), layout.place("payloads", 0), layout.ofQueue("queue", "bank", 0)];
    await link.call(async (session) => {
      const coordinator = await session.coordinator("transaction", transactionalId, layout.place("events").topic);
      const producer = await coordinator.initProducerId({ transactionalId, transactionTimeout: 60_000 });
      for (const { topic, partition } of places) {
        const partitions = [{ partition, firstSequence: 0, messages: [{ key: "gone", value: null }] }];
        const leader = await session.leader(topic, partition);
        await leader.produce({ ...producer, transactionalId, acks: -1, topicData: [{ topic, partitions }] });
      }
    });

    cluster.worker();
    cluster.worker("--queue", "bank");
    await cluster.runs.submit(cluster.start("r1"));
    await cluster.reaches("r1", "completed");
  });
});
