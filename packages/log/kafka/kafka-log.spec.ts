import { describe, onTestFinished } from "vitest";
import { lacksKafka } from "../../../test/kafka/broker.mjs";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { libraryLogContract } from "../../playbooks/library-log.fixture.ts";
import { Replica } from "../../sdk/kafka/replica.ts";
import { describeLogContract } from "../contract.fixture.ts";
import { KafkaLibraryLog } from "./index.ts";
import { useBroker } from "./kafka.fixture.ts";

describe.skipIf(lacksKafka())("on a real broker", () => {
  const newTopics = useBroker();

  describeLogContract("Kafka", async () => {
    const { settings, takeOver } = await newTopics();
    let log = await takeOver();
    const replica = new Replica(settings, scratchFolder(), () => {});
    onTestFinished(() => replica.close());
    return {
      journal: (run) => log.journal(run),
      async takeOver() {
        log = await takeOver();
      },
      async read(run) {
        await replica.catchUp(run);
        return [...replica.projection.events(run)];
      },
    };
  });

  describe("the library's log", () => {
    libraryLogContract(async () => {
      const { settings, layout } = await newTopics();
      return () => new KafkaLibraryLog(settings, async () => layout);
    });
  });
});
