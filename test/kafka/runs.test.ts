import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { asAdmin } from "../../packages/log/kafka/driver/admin.fixture.ts";
import type { Signal } from "../../schemas/signals.ts";
import { canRun, needs } from "../support/needs.ts";
import { byTurn, call, freePort, hang, jsonLines, type Script, say, scene, until } from "../support/scene.ts";
import { lacksKafka } from "./broker.mjs";
import { clusterOf, eventsOf, sharedBroker } from "./cluster.ts";

const asking = byTurn(call("ask_user", { question: "Which one?" }), say("Done."));
const codeOf = (result: PromiseSettledResult<unknown>) =>
  result.status === "rejected" ? result.reason.code : "accepted";

describe.skipIf(lacksKafka())("runs on Kafka", () => {
  const broker = sharedBroker();
  const setUp = async (agent: Script, team = {}) => {
    const world = await scene({ roles: { agent: { tools: ["ask_user"] } }, ...team }, { agent });
    return { world, ...(await clusterOf(world, broker.brokers)) };
  };

  test("a run is readable on every gateway before any worker is up, and the first start of an id wins", async () => {
    const { runs, gateway, start, worker, reaches } = await setUp(say("Done."));
    const gateways = [runs, await gateway()];
    const ids = Array.from({ length: 10 }, (_, n) => `r${n}`);
    const winners = new Map<string, string>();
    for (const id of ids) {
      const results = await Promise.allSettled(gateways.map((each, n) => each.submit(start(id, `Brief ${n}.`))));
      expect(results.map(codeOf).sort()).toEqual(["accepted", "conflict"]);
      winners.set(id, `Brief ${results.map(codeOf).indexOf("accepted")}.`);
      for (const each of gateways)
        expect(await each.summary(id)).toMatchObject({ status: "running", request: winners.get(id) });
      await runs.submit(start(id, winners.get(id)));
    }
    const first = await runs.list({ limit: 6 });
    const second = await runs.list({ limit: 6, cursor: first.next });
    expect([...first.runs, ...second.runs].map(({ id }) => id)).toEqual(ids.toReversed());
    expect(second.next).toBeUndefined();
    await expect(runs.fork({ from: "r0", at: 1, id: "early" })).rejects.toThrow(/No worker has taken run r0 up/);

    worker();
    for (const id of ids) expect((await reaches(id, "completed")).request).toBe(winners.get(id));
  });

  test("refusals reach the caller, and of two replies at once one is taken", async () => {
    const { runs, gateway, start, worker, reaches, events } = await setUp(asking);
    const other = await gateway();
    worker();
    await expect(runs.submit({ type: "cancel", id: "c0", run: "nobody" })).rejects.toMatchObject({ code: "not_found" });
    await expect(runs.submit({ ...start("r1"), run: "../up" })).rejects.toMatchObject({ code: "invalid_request" });
    await runs.submit(start("r1"));
    const question = (await reaches("r1", "waiting")).questions[0]?.id as string;
    const reply = (text: string, to = question) =>
      ({ type: "reply", id: randomUUID(), run: "r1", question: to, reply: { text } }) as const;
    await expect(runs.submit(reply("A", "no-such"))).rejects.toThrow(/no open question/);
    await expect(runs.delete("r1")).rejects.toThrow(/has not ended/);

    const codes = (await Promise.allSettled([runs.submit(reply("A")), other.submit(reply("B"))])).map(codeOf);
    expect(codes.toSorted()).toEqual(["accepted", "not_found"]);
    expect((await runs.summary("r1")).questions).toEqual([]);
    const log = await events("r1", { follow: true });
    const taken = log.filter(({ type }) => type === "person.replied");
    expect(taken).toMatchObject([{ data: { reply: { text: "AB"[codes.indexOf("accepted")] } } }]);
    expect(log.at(-1)?.type).toBe("run.completed");
    await expect(runs.submit({ type: "cancel", id: "c1", run: "r1" })).rejects.toMatchObject({ code: "conflict" });
  });

  test("a fork waits until it is resumed, and a deleted id can be used again", async () => {
    const { world, runs, gateway, start, worker, reaches, events } = await setUp(say("Done."));
    const first = worker();
    await runs.submit(start("parent"));
    await reaches("parent", "completed");
    await runs.fork({ from: "parent", at: 2, id: "child" });
    await expect(runs.fork({ from: "parent", at: 2, id: "child" })).rejects.toMatchObject({ code: "conflict" });
    expect((await events("child")).map(({ seq }) => seq)).toEqual([1, 2, 3]);
    await runs.delete("parent");
    await expect(runs.summary("parent")).rejects.toMatchObject({ code: "not_found" });
    await until(
      () =>
        runs.store.projection.runCount === 1 && runs.list({ limit: 9 }).then((page) => page.runs[0]?.id === "child"),
    );
    await first.kill("SIGTERM");

    worker();
    await runs.submit(start("parent", "Something else."));
    await reaches("parent", "completed");
    expect([(await events("child")).length, world.requests().length]).toEqual([3, 2]);
    await runs.submit({ type: "resume", id: randomUUID(), run: "child" });
    await reaches("child", "completed");
    const fresh = await gateway();
    expect(await eventsOf(fresh, "parent")).toEqual(await events("parent"));
    expect(await fresh.list({ limit: 9 })).toEqual(await runs.list({ limit: 9 }));
  });

  test.runIf(needs("kcat", canRun("kcat", "-V")))(
    "megabytes pass both ways, and kcat reads the events as JSON",
    async () => {
      const request = "Вопрос. ".repeat(150_000);
      const output = "Ответ. ".repeat(200_000).trim();
      const roles = { agent: { contextTokens: 4_000_000 } };
      const { runs, start, worker, reaches, events, address } = await setUp(say(output), { roles });
      worker();
      await runs.submit(start("big", request));
      expect((await runs.summary("big")).request === request).toBe(true);
      expect((await reaches("big", "completed")).output === output).toBe(true);

      const args = ["-C", "-e", "-q", "-b", address.brokers, "-t", `${address.prefix}.events`];
      const read = jsonLines(execFileSync("kcat", args, { encoding: "utf8" }));
      const log = await events("big");
      const large = { data: undefined, payload: expect.objectContaining({ sha256: expect.any(String) }) };
      expect(read).toEqual(
        log.map((event) => (JSON.stringify(event).length > 600_000 ? { ...event, ...large } : event)),
      );
    },
  );

  test.runIf(needs("kcat", canRun("kcat", "-V")))(
    "junk that is compressed, or nests without end, stops neither workers nor gateways",
    async () => {
      const { runs, start, worker, reaches, records, address } = await setUp(say("Done."));
      const produce = (input: string, codec: string, partition: number) => {
        const topic = ["-t", `${address.prefix}.commands`, "-p", String(partition)];
        execFileSync("kcat", ["-P", "-b", address.brokers, ...topic, "-z", codec], { input });
      };
      const { team, ...command } = start("deep");
      const roles = { agent: { ...team.roles.agent, output: "DEEP" } };
      const endless = `${'{"a":'.repeat(20_000)}1${"}".repeat(20_000)}`;
      const deep = JSON.stringify({ v: 1, ...command, team: { ...team, roles } }).replace('"DEEP"', endless);
      for (const partition of [0, 1]) {
        for (const codec of ["snappy", "lz4", "zstd"]) produce("junk ".repeat(100), codec, partition);
        produce(deep, "none", partition);
      }
      worker();
      await runs.submit(start("r1"));
      await reaches("r1", "completed");
      await until(async () => (await records("dead-letters")).length === 8);
      expect((await records("dead-letters")).map(({ reason }) => reason).sort()).toEqual([
        ...Array(6).fill("it is not a JSON object"),
        ...Array(2).fill("it nests more than 512 levels deep"),
      ]);
    },
  );

  test("heartbeats and streaming text reach a gateway", async () => {
    const streaming: Script = {
      respond(response) {
        response.writeHead(200, { "content-type": "text/event-stream" });
        response.write(`data: ${JSON.stringify({ choices: [{ delta: { content: "Thinking" } }] })}\n\n`);
      },
    };
    const { runs, start, worker } = await setUp(streaming, { heartbeat: "200ms" });
    const signals: Signal[] = [];
    runs.onSignal("r1", (signal) => signals.push(signal));
    worker();
    for (const id of ["r1", "r2"]) await runs.submit(start(id));
    await until(() => new Set(signals.map(({ type }) => type)).size === 2);
    expect(signals.find(({ type }) => type === "text")).toMatchObject({ text: "Thinking" });
    expect(new Set(signals.map(({ run }) => run))).toEqual(new Set(["r1"]));
  });

  test("past the backlog, new runs are refused and other commands are not", async () => {
    const { gateway, start } = await setUp(hang);
    const runs = await gateway({ maxBacklog: 2 });
    for (const id of ["r1", "r2"]) await runs.submit(start(id));
    await expect(runs.submit(start("r3"))).rejects.toMatchObject({ code: "overloaded" });
    await runs.submit({ type: "cancel", id: "c", run: "r1" });
  });

  test("a projection is made again when it is damaged, on `rebuild`, and for new topics of the same name", async () => {
    const { world, runs, gateway, start, worker, reaches, flags, address } = await setUp(say("Done."));
    const working = worker();
    await runs.submit(start("r1"));
    const summary = await reaches("r1", "completed");
    await Promise.all([runs.close(), working.kill("SIGTERM")]);
    writeFileSync(join(world.data, "kafka", address.prefix, "runs-0.db"), "Not a database. ".repeat(100));
    const mended = await gateway();
    expect(await mended.summary("r1")).toEqual(summary);
    const { stdout, stderr } = await world.artel(["rebuild", ...flags, "--json"]);
    expect([JSON.parse(stdout), stderr]).toEqual([{ runs: 1 }, expect.stringMatching(/live gateway holds .*runs-0/)]);
    await mended.close();
    const away = ["--kafka", `127.0.0.1:${await freePort()}`, "--prefix", address.prefix];
    const projection = () => readFileSync(join(world.data, "kafka", address.prefix, "runs-0.db"));
    const before = projection();
    await world.artel(["rebuild", ...away], 1);
    expect(projection().equals(before)).toBe(true);

    await asAdmin(address.brokers, async (admin) => {
      const own = async () => (await admin.listTopics()).filter((topic) => topic.startsWith(address.prefix));
      await admin.deleteTopics({ topics: await own() });
      await until(async () => (await own()).length === 0);
    });
    expect((await (await gateway()).list({ limit: 9 })).runs).toEqual([]);
  });
});

test("`rebuild` makes the embedded projections again", async () => {
  const world = await scene({}, { agent: say("Done.") });
  await world.run();
  const before = (await world.artel(["runs", "--json"])).stdout;
  expect((await world.artel(["rebuild"])).stdout).toMatch(/list of 1 run\./);
  expect((await world.artel(["runs", "--json"])).stdout).toBe(before);
});
