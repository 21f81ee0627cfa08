import { describe, expect, onTestFinished, test, vi } from "vitest";
import { lacksKafka } from "../../../../test/kafka/broker.mjs";
import { until } from "../../../../test/support/scratch.ts";
import { story } from "../../../core/story.fixture.ts";
import { QueueWorker } from "../../../hosting/queue/queue-worker.ts";
import { plainSend, toJson } from "../driver/index.ts";
import { useBroker } from "../kafka.fixture.ts";
import { openQueue } from "../layout.ts";
import { QueuePartition } from "./queue-partition.ts";
import { requestRecord } from "./records.ts";

describe.skipIf(lacksKafka())("a queue's partition on a real broker", () => {
  const newTopics = useBroker();

  test("keeps a request while its event may still come, and not for ever", async () => {
    const { link, newLink, layout } = await newTopics();
    await openQueue(link, layout, "bank");
    const send = plainSend(link);
    const place = layout.ofQueue("queue", "bank", 0);
    const [started] = story({ plan: [{ id: "ok", ask: "Go on?" }] }).log;
    await send(layout.place("events", 0), [{ key: "r", value: toJson(started) }]);
    await send(place, [requestRecord("r", 2, [[0, 1]])]);
    const onRunFailure = vi.fn();
    const release = vi.fn(async () => {});
    const group = { id: `${layout.prefix}.bank`, topic: place.topic, partitions: [0] };
    const parts = { reads: newLink(), layout, group, queue: "bank", onRunFailure };
    const taken = new QueuePartition(0, parts, new QueueWorker({ queue: "bank", ports: { tools: { release } } }));
    taken.follow().catch(() => {});
    onTestFinished(() => taken.close());
    onTestFinished(() => void vi.useRealTimers());
    await until(() => taken.progress === 0);

    /** The worker looks for idle runs after each page of requests. */
    async function progressAfter(minutes: number) {
      vi.setSystemTime(Date.now() + minutes * 60_000);
      for (let page = 0; page < 20; page++) await send(place, [{ key: "junk", value: null }]);
      return taken.progress;
    }
    expect(await progressAfter(5)).toBe(0);
    await until(() => progressAfter(15));
    expect([release.mock.calls.length, onRunFailure.mock.calls]).toEqual([1, []]);
  });
});
