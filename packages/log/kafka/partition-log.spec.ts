import kafkajs from "kafkajs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { Event } from "../../../schemas/events.ts";
import { lacksKafka } from "../../../test/kafka/broker.mjs";
import { until } from "../../../test/support/scratch.ts";
import { teamOf } from "../../core/story.fixture.ts";
import type { Journal } from "../../runtime/index.ts";
import { sendCommand } from "./commands.ts";
import { asAdmin } from "./driver/admin.fixture.ts";
import { FencedWriter, Link, plainSend, readSettings, toJson } from "./driver/index.ts";
import { Session } from "./driver/session.ts";
import { recordsOf, useBroker } from "./kafka.fixture.ts";
import { openLayout } from "./layout.ts";
import type { PartitionLog, TopicDelivery } from "./partition-log.ts";
import { SPAN_GAP } from "./spans.ts";

const AT = "2026-01-01T00:00:00.000Z";

const noted = (run: string, seq: number, text = "Note."): Event => ({
  ...{ v: 1, run, seq, at: AT, type: "task.noted", task: "a" },
  data: { about: "answer", text },
});
const queued = (run: string, seq: number): Event => ({
  ...{ v: 1, run, seq, at: AT, type: "model.requested", task: "a" },
  data: { model: "openai/m", queue: "bank" },
});
const notes = (run: string, from: number, count: number) =>
  Array.from({ length: count }, (_, n) => noted(run, from + n));

function append(journal: Journal, events: Event[], commands: string[] = []) {
  const { run: id = "", seq = 0 } = events.at(-1) ?? {};
  const entry = {
    id,
    team: "t",
    status: "running",
    title: "",
    startedAt: AT,
    updatedAt: AT,
    seq,
    openQuestions: 0,
  } as const;
  return journal.append({ events, entry, commands });
}

async function finish(log: PartitionLog, run: string) {
  await append(await log.journal(run), notes(run, 1, 2));
  await (await log.claim(run)).release({ rests: true });
}

async function take(log: PartitionLog, count: number) {
  const deliveries: TopicDelivery[] = [];
  for await (const delivery of log.commands()) if (deliveries.push(delivery) === count) break;
  return deliveries;
}

const cancel = (run: string) => ({ type: "cancel", id: `cancel ${run}`, run }) as const;

describe.skipIf(lacksKafka())("a partition on a real broker", () => {
  const newTopics = useBroker();

  test("the next owner gets the live runs, and loads a resting one on demand", async () => {
    const { takeOver } = await newTopics();
    const first = await takeOver();
    await append(await first.journal("old"), notes("old", 1, 1));
    for (const wave of [0, 1, 2])
      await Promise.all(Array.from({ length: 400 }, (_, n) => finish(first, `done-${wave}-${n}`)));
    await append(await first.journal("new"), notes("new", 1, 1));

    const second = await takeOver();
    expect(second.leftRuns().sort()).toEqual(["new", "old"]);
    expect((await second.load("done-0-7")).events).toEqual(notes("done-0-7", 1, 2));
    expect((await second.load("old")).events).toEqual(notes("old", 1, 1));
    expect((await second.load("never")).events).toEqual([]);
  });

  test("a takeover does not read the index entries of runs that ended long ago", async () => {
    const { takeOver, link, layout } = await newTopics();
    const first = await takeOver();
    await append(await first.journal("old"), notes("old", 1, 1));
    for (let wave = 0; wave < 6; wave++)
      await Promise.all(Array.from({ length: 400 }, (_, n) => finish(first, `done-${wave}-${n}`)));
    const last = (await recordsOf(link, layout.place("index"))).at(-1);
    expect(last?.offset).toBeGreaterThan(4800);
    expect((last?.offset ?? 0) - JSON.parse(String(last?.value)).liveFrom).toBeLessThan(2500);
  });

  test("finds a run whose events lie far apart, at any distance from the gap and across owners", async () => {
    const { takeOver } = await newTopics();
    let log = await takeOver();
    let slow = await log.journal("slow");
    let busy = await log.journal("busy");
    let busySeq = 1;
    const distances = [
      0,
      ...[-5, -4, -3, -2, -1, 0].map((off) => SPAN_GAP + off),
      3 * SPAN_GAP,
      10,
      SPAN_GAP - 50,
      SPAN_GAP - 50,
    ];
    for (const [at, distance] of distances.entries()) {
      await append(busy, notes("busy", busySeq, distance));
      busySeq += distance;
      await append(slow, [noted("slow", at + 1)]);
      if (at % 4 !== 2) continue;
      log = await takeOver();
      [slow, busy] = await Promise.all([log.journal("slow"), log.journal("busy")]);
      expect([slow.history.length, busy.history.length]).toEqual([at + 1, busySeq - 1]);
    }
  });

  test("a transaction that its writer left open is aborted, and never read", async () => {
    const { takeOver, newLink, layout } = await newTopics();
    await append(await (await takeOver()).journal("r"), notes("r", 1, 1));
    const dying = await FencedWriter.open(newLink(), `${layout.prefix}.writer-0`, layout.place("events").topic);
    await dying.send(layout.place("events"), [{ key: "r", value: toJson(noted("r", 2, "Lost.")) }]);
    await dying.send(layout.place("index"), Array(50).fill({ key: "!checkpoint", value: toJson("Lost.") }));

    const journal = await (await takeOver()).journal("r");
    expect(journal.history).toEqual(notes("r", 1, 1));
    await expect(dying.commit()).rejects.toMatchObject({ code: "fenced" });
    await append(journal, notes("r", 2, 1));
    expect((await (await takeOver()).load("r")).events).toEqual(notes("r", 1, 2));
  });

  test("a turn needs no transaction, and the partition itself refuses it from a former owner", async () => {
    const { takeOver, link, layout } = await newTopics();
    const former = await (await takeOver()).journal("r");
    for (const seq of [1, 2, 3, 4]) await append(former, notes("r", seq, 1));
    const offsets = (await recordsOf(link, layout.place("events"))).map(({ offset }) => offset);
    expect(offsets).toEqual([1, 3, 4, 5]);

    const next = await takeOver();
    await expect(append(former, [noted("r", 5, "Late.")])).rejects.toMatchObject({ code: "fenced" });
    await append(await next.journal("r"), notes("r", 5, 1));
    expect((await (await takeOver()).load("r")).events).toEqual(notes("r", 1, 5));
  });

  test("where a partition takes a former owner's batch, every turn is a transaction", async () => {
    const { takeOver, link, layout } = await newTopics();
    // Without its producer's id, a batch outside a transaction passes whatever its epoch.
    const { leader } = Session.prototype;
    const lax = vi.spyOn(Session.prototype, "leader").mockImplementation(async function (this: Session, ...place) {
      const broker = await leader.apply(this, place);
      const produce: typeof broker.produce = (request) =>
        broker.produce(request.transactionalId ? request : { acks: request.acks, topicData: request.topicData });
      return Object.assign(Object.create(broker), { produce });
    });
    onTestFinished(() => lax.mockRestore());
    const former = await (await takeOver()).journal("r");
    for (const seq of [1, 2, 3]) await append(former, notes("r", seq, 1));
    await takeOver();
    await expect(append(former, [noted("r", 4, "Late.")])).rejects.toMatchObject({ code: "fenced" });
    expect((await recordsOf(link, layout.place("events"))).map(({ offset }) => offset)).toEqual([1, 3, 5]);
  });

  test("a queue that could not be opened gets its request as soon as it can", async () => {
    const { takeOver, address, link, layout } = await newTopics();
    const place = layout.ofQueue("queue", "bank", 0);
    const configEntries = [{ name: "cleanup.policy", value: "compact" }];
    const topics = [{ topic: place.topic, numPartitions: 1, configEntries }];
    await asAdmin(address.brokers, (admin) => admin.createTopics({ topics, waitForLeaders: false }));
    await append(await (await takeOver()).journal("r"), [queued("r", 1)]);
    expect(await recordsOf(link, place)).toEqual([]);

    const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name: place.topic, configEntries: [] }];
    await asAdmin(address.brokers, (admin) => admin.alterConfigs({ validateOnly: false, resources }));
    const request = await until(async () => (await recordsOf(link, place))[0]);
    expect(JSON.parse(String(request.value))).toMatchObject({ run: "r", spans: [[1, 2]] });
  });

  test("each call through a queue gets its request, with a transaction or without", async () => {
    const { takeOver, link, layout } = await newTopics();
    const journal = await (await takeOver()).journal("r");
    for (const seq of [1, 2, 3]) await append(journal, [queued("r", seq)]);
    const requests = await recordsOf(link, layout.ofQueue("queue", "bank", 0));
    expect(requests.map(({ value }) => JSON.parse(String(value)))).toMatchObject([
      { run: "r", seq: 1, spans: [[1, 2]] },
      { run: "r", seq: 2, spans: [[1, 2]] },
      { run: "r", seq: 3, spans: [[1, 4]] },
    ]);
  });

  test("if a queue refuses a request, no event of that commit is stored, of any run", async () => {
    const { takeOver, address, link, layout } = await newTopics();
    const log = await takeOver();
    const asking = await log.journal("r");
    const other = await log.journal("other");
    await Promise.all([append(asking, [queued("r", 1)]), append(other, notes("other", 1, 1))]);
    const place = layout.ofQueue("queue", "bank", 0);
    const configEntries = [{ name: "max.message.bytes", value: "1" }];
    const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name: place.topic, configEntries }];
    await asAdmin(address.brokers, (admin) => admin.alterConfigs({ validateOnly: false, resources }));
    await until(() => plainSend(link)(place, [{ key: "junk", value: null }]).then(() => false, Boolean));
    const ends = await Promise.allSettled([append(asking, [queued("r", 2)]), append(other, notes("other", 2, 1))]);
    expect(ends.map(({ status }) => status)).toEqual(["rejected", "rejected"]);
    const next = await takeOver();
    expect([(await next.load("r")).events.length, (await next.load("other")).events.length]).toEqual([1, 1]);
  });

  test("a former owner that writes all through a takeover stores nothing that the next has not read", async () => {
    const { takeOver } = await newTopics();
    let journal = await (await takeOver()).journal("r");
    await append(journal, notes("r", 1, 1));
    for (let round = 0, seq = 1; round < 10; round++) {
      const former = journal;
      const writing = (async () => {
        for (; ; seq++) await append(former, notes("r", seq + 1, 1));
      })().catch((error) => error.code);
      journal = await (await takeOver()).journal("r");
      expect(await writing).toBe("fenced");
      expect(journal.history).toHaveLength(seq);
    }
  });

  test("a writer that has not committed for long has the coordinator check it again", async () => {
    const { takeOver, link, layout } = await newTopics();
    const journal = await (await takeOver()).journal("r");
    await append(journal, notes("r", 1, 1));
    vi.setSystemTime(Date.now() + 120_000);
    onTestFinished(() => void vi.useRealTimers());
    for (const seq of [2, 3, 4]) await append(journal, notes("r", seq, 1));
    expect((await recordsOf(link, layout.place("events"))).map(({ offset }) => offset)).toEqual([1, 3, 5, 6]);
  });

  test("the next owner gets exactly the commands that no batch has settled", async () => {
    const { takeOver, link, layout } = await newTopics();
    for (const run of ["a", "b", "c", "d"]) await sendCommand(plainSend(link), layout, cancel(run));
    const first = await takeOver();
    await take(first, 4);
    for (const run of ["c", "a"]) await append(await first.journal(run), notes(run, 1, 1), [`cancel ${run}`]);
    await sendCommand(plainSend(link), layout, cancel("e"));
    expect((await take(await takeOver(), 3)).map(({ command }) => command.run)).toEqual(["b", "d", "e"]);
  });

  test("junk goes to the dead letters once, with its reason, and blocks nothing", async () => {
    const { takeOver, link, layout } = await newTopics(2);
    const [here, there] = [0, 1].map((p) => [..."abcdef"].find((run) => layout.partitionOf(run) === p)) as [
      string,
      string,
    ];
    const lost = { key: "k", offsets: [99], sha256: "" };
    const start = { v: 1, type: "start", id: "s", run: here, request: "Go.", constraints: [], workspace: "/w" };
    const team = teamOf({ lead: "a", roles: { a: {} } });
    const junk: [Buffer | null, RegExp][] = [
      [Buffer.from([0xff, 0, 1]), /not a JSON object/],
      [null, /not a JSON object/],
      [Buffer.from("[".repeat(200_000) + "]".repeat(200_000)), /not a JSON object/],
      [toJson({ v: 2, ...cancel(here) }), /format/],
      [toJson({ v: 1, ...cancel("../up") }), /run: use up to 128/],
      [toJson({ v: 1, ...cancel(there) }), /belongs in partition 1/],
      [toJson({ v: 1, ...cancel(here), payload: lost }), /payload is missing/],
      [toJson({ v: 1, type: "fork", id: "f", run: here, events: [7] }), /do not make a run/],
      [toJson({ ...start, team: { ...team, lead: "nobody" } }), /Unknown role "nobody"/],
      [toJson({ ...start, team: { ...team, lead: undefined } }), /needs either "lead"/],
    ];
    await plainSend(link)(
      layout.place("commands"),
      junk.map(([value]) => ({ key: null, value })),
    );
    await sendCommand(plainSend(link), layout, cancel(here));
    for (const _ of ["first owner", "second owner"]) {
      const log = await takeOver();
      expect((await take(log, 1))[0]?.command).toEqual(cancel(here));
      await log.flushed();
    }
    const letters = (await recordsOf(link, layout.place("dead-letters"))).map(({ value }) => JSON.parse(String(value)));
    expect(letters).toMatchObject(
      junk.map(([, why], offset) => ({ v: 1, partition: 0, offset, reason: expect.stringMatching(why) })),
    );
  });

  test("reads an index that Kafka has compacted, where an erased run has left no payload", async () => {
    const { takeOver, link, layout, address } = await newTopics();
    const eager = {
      "cleanup.policy": "compact",
      "segment.ms": "50",
      "min.cleanable.dirty.ratio": "0",
      "delete.retention.ms": "1",
    };
    const configEntries = Object.entries(eager).map(([name, value]) => ({ name, value }));
    const resources = (["index", "payloads"] as const).map((name) => ({
      type: 2,
      name: layout.place(name).topic,
      configEntries,
    }));
    await asAdmin(address.brokers, (admin) => admin.alterConfigs({ validateOnly: false, resources }));
    const first = await takeOver();
    await append(await first.journal("gone"), [noted("gone", 1, "x".repeat(600_000))]);
    await sendCommand(plainSend(link), layout, { type: "delete", id: "d", run: "gone" });
    const [{ command }] = await take(first, 1);
    await (await first.claim(command.run)).erase(command.id, undefined, async () => {});
    await append(await first.journal("live"), notes("live", 1, 1));

    let count = 0;
    const has = async (name: "index" | "payloads", isIt: (record: { key: string; value: unknown }) => boolean) =>
      (await recordsOf(link, layout.place(name))).some(isIt);
    await until(async () => {
      // Kafka compacts only the segments that newer records have closed.
      await finish(await takeOver(), `done-${count++}`);
      await plainSend(link)(layout.place("payloads"), [{ key: "filler", value: toJson(count) }]);
      const isOfGone = ({ key, value }: { key: string; value: unknown }) => key.startsWith("gone") && value !== null;
      return !(await has("index", isOfGone)) && !(await has("payloads", isOfGone));
    }, 100_000);

    const last = await takeOver();
    expect(last.leftRuns()).toEqual(["live"]);
    expect((await last.load("gone")).events).toEqual([]);
    for (let n = 0; n < count; n++) expect((await last.load(`done-${n}`)).events).toHaveLength(2);
  });

  test("refuses an index of a newer format", async () => {
    const { takeOver, link, layout } = await newTopics();
    await plainSend(link)(layout.place("index"), [{ key: "!checkpoint", value: toJson({ v: 2 }) }]);
    await expect(takeOver()).rejects.toMatchObject({ code: "log_too_new" });
  });

  test("refuses a changed partition count, unless told to go on with the first ones", async () => {
    const { address, layout } = await newTopics(2);
    const open = (env: Record<string, string>) => {
      const link = new Link(readSettings({ ...address, env }));
      return openLayout(link).finally(() => link.close());
    };
    await expect(open({ ARTEL_KAFKA_PARTITIONS: "3" })).rejects.toThrow(/asks for 3 partitions.*spread over 2/);
    const topicPartitions = (["commands", "events"] as const).map((name) => ({
      topic: layout.place(name).topic,
      count: 4,
    }));
    await asAdmin(address.brokers, (admin) => admin.createPartitions({ topicPartitions }));
    const refusal = await until(() =>
      open({}).then(
        () => undefined,
        (error) => error,
      ),
    );
    expect(refusal.message).toMatch(/has 4 partitions.*ARTEL_KAFKA_PARTITIONS=2/);
    expect((await open({ ARTEL_KAFKA_PARTITIONS: "2" })).partitions).toEqual([0, 1]);
  });

  test("services that start at once on new topics agree on them", async () => {
    const { address } = await newTopics();
    const links = ["2", "2", "2"].map(
      (count) =>
        new Link(readSettings({ ...address, prefix: `${address.prefix}-new`, env: { ARTEL_KAFKA_PARTITIONS: count } })),
    );
    const layouts = await Promise.all(links.map((link) => openLayout(link).finally(() => link.close())));
    expect(new Set(layouts.map(({ id }) => id)).size).toBe(1);
  });
});
