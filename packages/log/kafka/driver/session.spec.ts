import { createRequire } from "node:module";
import { describe, expect, test, vi } from "vitest";
import { lacksKafka } from "../../../../test/kafka/broker.mjs";
import { useBroker } from "../kafka.fixture.ts";

const queue = createRequire(import.meta.url)("kafkajs/src/network/requestQueue/index.js").prototype;

describe.skipIf(lacksKafka())("on a real broker", () => {
  const newTopics = useBroker();

  test("an idle connection sets no timer, and kafkajs stays as it is for others", async () => {
    await newTopics();
    const check = vi.spyOn(queue, "checkPendingRequests");
    await new Promise((resolve) => setTimeout(resolve, 100));
    expect(check).not.toHaveBeenCalled();
    expect(String(queue.scheduleCheckPendingRequests)).toContain("throttledUntil");
  });
});
