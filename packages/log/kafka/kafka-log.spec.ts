import { describe, expect, onTestFinished, test } from "vitest";
import { lacksKafka } from "../../../test/kafka/broker.mjs";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { knowledgeLogContract } from "../../playbooks/knowledge-log.fixture.ts";
import { describeLogContract } from "../contract.fixture.ts";
import { FencedWriter, toJson } from "./driver/index.ts";
import { useBroker } from "./kafka.fixture.ts";
import { KafkaStore } from "./kafka-store.ts";
import { KafkaKnowledgeLog } from "./knowledge-log.ts";

describe.skipIf(lacksKafka())("on a real broker", () => {
  const newTopics = useBroker();

  describeLogContract("Kafka", async () => {
    const { settings, takeOver } = await newTopics();
    const store = new KafkaStore(settings, { data: scratchFolder() });
    onTestFinished(() => store.close());
    return { store, takeOver: () => takeOver() };
  });

  // To a reader, a commit whose markers are still on their way is an open transaction.
  test("catching up waits for the marker of the run's own records, and not for ever", async () => {
    const { settings, layout, newLink } = await newTopics();
    const store = new KafkaStore(settings, { data: scratchFolder() });
    onTestFinished(() => store.close());
    const place = layout.place("events");
    const writer = await FencedWriter.open(newLink(), `${layout.prefix}.writer-0`, place.topic);
    const event = { v: 1, run: "r", seq: 1, at: "2026-01-01T00:00:00.000Z", type: "run.recovered", data: {} };
    await writer.send(place, [{ key: "r", value: toJson(event) }]);
    await store.catchUp("r");
    expect([...store.read("r")]).toEqual([]);

    const read = store.catchUp("r").then(() => [...store.read("r")]);
    await store.catchUp("another");
    await new Promise((resolve) => setTimeout(resolve, 200));
    await writer.commit();
    expect(await read).toEqual([event]);
  });

  describe("the knowledge log", () => {
    knowledgeLogContract(async () => {
      const { settings, layout } = await newTopics();
      return () => new KafkaKnowledgeLog(settings, async () => layout);
    });
  });
});
