import { describe, expect, onTestFinished, test } from "vitest";
import { lacksKafka } from "../../../test/kafka/broker.mjs";
import { asAdmin } from "./driver/admin.fixture.ts";
import { describeTopic, Link } from "./driver/index.ts";
import { useBroker } from "./kafka.fixture.ts";
import { openLayout } from "./layout.ts";
import { keptForEver } from "./topic-safety.ts";

test("most of a topic's replicas must have a record before it is acknowledged", () => {
  const faults = (inSync: string) => keptForEver({ replicas: 3, config: { "min.insync.replicas": inSync } });
  expect([faults("1"), faults("2")]).toEqual([[{ setting: "min.insync.replicas", needed: 2 }], []]);
});

describe.skipIf(lacksKafka())("a topic made by hand", () => {
  const newTopics = useBroker();
  const endless = { "retention.ms": "-1" };

  async function openWith(name: string, config: Record<string, string>) {
    const { settings, address } = await newTopics();
    const prefix = `${settings.prefix}-hand`;
    const configEntries = Object.entries(config).map(([name, value]) => ({ name, value }));
    const topics = [{ topic: `${prefix}.${name}`, numPartitions: 1, configEntries }];
    await asAdmin(address.brokers, (admin) => admin.createTopics({ topics, waitForLeaders: false }));
    const link = new Link({ ...settings, prefix });
    onTestFinished(() => link.close());
    return openLayout(link);
  }

  test.each([
    ["events", {}, "retention.ms=604800000 and needs -1"],
    ["events", { ...endless, "retention.bytes": "1000000" }, "retention.bytes"],
    ["events", { ...endless, "cleanup.policy": "compact" }, "cleanup.policy"],
    ["events", { ...endless, "unclean.leader.election.enable": "true" }, "unclean"],
    ["commands", { "retention.ms": "60000" }, "retention.ms"],
    ["index", { "cleanup.policy": "compact,delete" }, "retention.ms"],
    ["payloads", { ...endless, "max.message.bytes": "100000" }, "max.message.bytes"],
    ["library", { "cleanup.policy": "compact" }, "delete.retention.ms"],
    ["meta", {}, "retention.ms"],
  ])("%s with %j is refused", async (name, config, fault) => {
    await expect(openWith(name, config)).rejects.toThrow(`.${name} has ${fault}`);
  });

  test.each([
    ["events", endless],
    ["commands", { "retention.ms": "2592000000" }],
    ["index", { "cleanup.policy": "compact" }],
  ])("%s with %j is used", async (name, config) => {
    expect((await openWith(name, config)).partitions).toEqual([0]);
  });

  test("a commands topic of an earlier release comes to be timed by the broker, and keeps its settings", async () => {
    const { settings, address } = await newTopics();
    const topic = `${settings.prefix}-old.commands`;
    const topics = [{ topic, numPartitions: 1, configEntries: [{ name: "retention.ms", value: "-1" }] }];
    await asAdmin(address.brokers, (admin) => admin.createTopics({ topics, waitForLeaders: false }));
    const link = new Link({ ...settings, prefix: `${settings.prefix}-old` });
    onTestFinished(() => link.close());
    await openLayout(link);
    await expect
      .poll(async () => (await describeTopic(link, topic)).config, { timeout: 30_000 })
      .toMatchObject({ "message.timestamp.type": "LogAppendTime", "retention.ms": "-1" });
  });
});
