import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { gzipSync } from "node:zlib";
import { compressFrameSync } from "lz4-napi";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { anyBroker, lacksKafka, newPrefix } from "../../../../test/kafka/broker.mjs";
import { canRun, needs } from "../../../../test/support/needs.ts";
import { asAdmin } from "./admin.fixture.ts";
import { MAX_UNPACKED_BYTES, unpack } from "./codecs.ts";
import { fetchPage, Link, leadersOf, plainSend, readSettings } from "./index.ts";

const snappy = createRequire(import.meta.url)("snappyjs");

/** Each block of four bytes stands for 128 KiB of zeros. */
function zstdZeros(blocks: number) {
  const body = Array.from({ length: blocks }, (_, at) => [at === blocks - 1 ? 3 : 2, 0, 0x10, 0]);
  return Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x38, ...body.flat()]);
}

test("a batch that would unpack beyond the limit is refused", async () => {
  const huge = Buffer.alloc(MAX_UNPACKED_BYTES + 1);
  const packed = {
    GZIP: gzipSync(huge, { level: 1 }),
    Snappy: snappy.compress(huge),
    LZ4: compressFrameSync(huge),
    ZSTD: zstdZeros(513),
  };
  for (const [name, batch] of Object.entries(packed))
    await expect(unpack(name as keyof typeof packed, batch)).rejects.toThrow(`${MAX_UNPACKED_BYTES}`);
});

describe.runIf(!lacksKafka() && needs("kcat", canRun("kcat", "-V")))("another producer's topic", () => {
  let broker: Awaited<ReturnType<typeof anyBroker>>;
  beforeAll(async () => {
    broker = await anyBroker();
  });
  afterAll(() => broker?.close());
  const lines = Array.from({ length: 3000 }, (_, n) => `Order ${n} für ${"a customer ".repeat(10)}`);

  async function newTopic(codec: string) {
    const topic = newPrefix();
    const topics = [{ topic, numPartitions: 1, configEntries: [{ name: "compression.type", value: codec }] }];
    await asAdmin(broker.brokers, (admin) => admin.createTopics({ topics, waitForLeaders: false }));
    const link = new Link(readSettings({ brokers: broker.brokers, prefix: topic, env: {} }));
    onTestFinished(() => link.close());
    await leadersOf(link, topic);
    const place = { topic, partition: 0 };
    const read = async (offset = 0) => (await fetchPage(link, { ...place, offset })).records;
    return { link, place, read };
  }

  test.each(["gzip", "snappy", "lz4", "zstd"])("is read in %s from librdkafka", async (codec) => {
    const { place, read } = await newTopic("producer");
    execFileSync("kcat", ["-P", "-b", broker.brokers, "-t", place.topic, "-z", codec], { input: lines.join("\n") });
    expect((await read()).map(({ value }) => String(value))).toEqual(lines);
  });

  // The broker packs them, with the code of Java's clients.
  test.each(["gzip", "snappy", "lz4", "zstd"])("is read in %s from Java", async (codec) => {
    const { link, place, read } = await newTopic(codec);
    const records = lines.map((line) => ({ key: null, value: Buffer.from(line) }));
    await plainSend(link)(place, records);
    expect((await read()).map(({ value }) => String(value))).toEqual(lines);
  });

  test("comes in several pages where one fetch would unpack beyond the limit", async () => {
    const { link, place, read } = await newTopic("lz4");
    await plainSend(link)(place, Array(90).fill({ key: null, value: Buffer.alloc(800_000) }));
    const first = await read();
    expect([first.length, (await read(first.length)).length]).toEqual([84, 6]);
  });
});
