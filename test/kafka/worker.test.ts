import { randomUUID } from "node:crypto";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sendCommand } from "../../packages/log/kafka/commands.ts";
import { asAdmin } from "../../packages/log/kafka/driver/admin.fixture.ts";
import { Link, plainSend, readSettings } from "../../packages/log/kafka/driver/index.ts";
import { openLayout } from "../../packages/log/kafka/layout.ts";
import { PartitionLog } from "../../packages/log/kafka/partition-log.ts";
import {
  byTurn,
  call,
  freePort,
  hang,
  httpError,
  type Script,
  say,
  scene,
  scratchFolder,
  shellTool,
  until,
} from "../support/scene.ts";
import { lacksKafka } from "./broker.mjs";
import { clusterOf, sharedBroker } from "./cluster.ts";

/** Between them, they lie in both partitions. */
const IDS = ["r1", "r2", "r3", "r4", "r5", "r6"];

describe.skipIf(lacksKafka())("a worker", () => {
  const broker = sharedBroker();
  const setUp = async (agent: Script, team = {}) => {
    const world = await scene({ roles: { agent: { tools: ["ask_user"] } }, ...team }, { agent });
    return { world, ...(await clusterOf(world, broker.brokers)) };
  };

  /** Six runs, each in a `once` call that lasts until `letFinish`. */
  async function midPayment(...workerFlags: string[]) {
    const folder = scratchFolder();
    const pay = shellTool(`touch "${folder}/$$"; while [ ! -e "${folder}/go" ]; do sleep 0.2; done`);
    const cluster = await setUp(byTurn(call("pay"), say("Paid.")), {
      roles: { agent: { tools: ["pay"] } },
      tools: { pay },
    });
    const first = cluster.worker(...workerFlags);
    for (const id of IDS) await cluster.runs.submit(cluster.start(id));
    const pids = () => readdirSync(folder).filter((name) => name !== "go");
    await until(() => pids().length === IDS.length);
    const expectAll = async (outcome: string) => {
      for (const id of IDS) {
        await cluster.reaches(id, "completed");
        expect((await cluster.types(id)).filter((type) => /tool\.(completed|in_doubt)/.test(type))).toEqual([outcome]);
      }
      expect(pids()).toHaveLength(IDS.length);
    };
    return { ...cluster, first, pids, expectAll, letFinish: () => writeFileSync(join(folder, "go"), "") };
  }

  test("on SIGTERM it lets `once` calls finish, and exits 0", async () => {
    const { first, worker, letFinish, expectAll } = await midPayment();
    first.child.kill("SIGTERM");
    await until(() => first.logged("draining").length);
    letFinish();
    expect((await first.done).code).toBe(0);
    worker();
    await expectAll("tool.completed");
  });

  test("while it waits for a `once` call, the other runs of that partition go on", async () => {
    const go = join(scratchFolder(), "go");
    const pay = shellTool(`while [ ! -e "${go}" ]; do sleep 0.2; done`);
    const { runs, start, worker, reaches, types } = await setUp(
      ({ text }) => (text.includes("Pay.") ? byTurn(call("pay"), say("Paid.")) : say("Done.")),
      { roles: { agent: { tools: ["pay"] } }, tools: { pay } },
    );
    const first = worker();
    await runs.submit(start("payer", "Pay."));
    await until(async () => (await types("payer")).includes("tool.started"));
    first.child.kill("SIGTERM");
    await until(() => first.logged("draining").length);
    worker();
    for (const id of IDS) await runs.submit(start(id));
    for (const id of IDS) await reaches(id, "completed");
    expect(await runs.summary("payer")).toMatchObject({ status: "running", live: true });
    writeFileSync(go, "");
    expect((await first.done).code).toBe(0);
    await reaches("payer", "completed");
    expect(await types("payer")).not.toContain("tool.in_doubt");
  });

  test("a run that waits for a model holds no slot, and is not live without a worker", async () => {
    let isAway = true;
    const { runs, start, worker, reaches, types } = await setUp(() => (isAway ? httpError(503) : say("Done.")));
    const only = worker("--max-runs", "1");
    for (const id of IDS) await runs.submit(start(id));
    for (const id of IDS) await until(async () => (await types(id)).includes("model.awaited"));
    await only.kill("SIGTERM");
    await until(async () => !(await runs.summary("r1")).live);
    isAway = false;
    worker("--max-runs", "1");
    for (const id of IDS) await reaches(id, "completed");
  });

  test("past --drain-seconds it ends them, and they are in doubt", async () => {
    const { first, worker, expectAll } = await midPayment("--drain-seconds", "1");
    expect((await first.kill("SIGTERM"))[0]).toBe(0);
    worker();
    await expectAll("tool.in_doubt");
  });

  test("it hands a partition to a new worker only once its `once` calls have finished", async () => {
    const { first, worker, letFinish, expectAll, address } = await midPayment();
    const second = worker();
    await asAdmin(address.brokers, (admin) =>
      until(async () => {
        const [group] = (await admin.describeGroups([`${address.prefix}.workers`])).groups;
        return group?.state === "Stable" && group.members.length === 2;
      }),
    );
    expect(second.logged("took a partition")).toEqual([]);
    letFinish();
    await expectAll("tool.completed");
    await until(() => second.logged("took a partition").length === 1);
    expect([first.logged("took a partition").length, first.logged("released a partition").length]).toEqual([2, 1]);
  });

  test("one that thaws after a takeover ends its tools, and then takes its share again", async () => {
    const { first, worker, pids, expectAll } = await midPayment();
    first.child.kill("SIGSTOP");
    worker();
    await expectAll("tool.in_doubt");
    first.child.kill("SIGCONT");
    await until(() => pids().every((pid) => !isAlive(Number(pid))));
    await until(() => first.logged("took a partition").length === 3);
    expect(first.logged("lost a partition")).toHaveLength(2);
    await expectAll("tool.in_doubt");
  });

  test("at --max-runs it still takes cancels and replies, and a reply goes before queued starts", async () => {
    const asking = byTurn(call("ask_user", { question: "Which?" }), say("Done."));
    const { world, runs, start, worker, reaches, types, events } = await setUp(({ text }) =>
      text.includes("Ask.") ? asking : hang,
    );
    const cancel = (run: string) => runs.submit({ type: "cancel", id: randomUUID(), run });
    const port = await freePort();
    worker("--max-runs", "1", "--port", String(port));
    await runs.submit(start("asker", "Ask."));
    const question = (await reaches("asker", "waiting")).questions[0]?.id as string;
    await runs.submit(start("hog"));
    await until(() => world.requests().length === 2);
    for (const id of IDS) await runs.submit(start(id));
    await cancel("r6");
    await reaches("r6", "cancelled");
    await runs.submit({ type: "reply", id: randomUUID(), run: "asker", question, reply: { text: "This." } });
    await until(async () => (await types("asker")).includes("person.replied"));
    const get = (path: string) => fetch(`http://127.0.0.1:${port}${path}`);
    await until(async () => /working_runs 1\n[\s\S]*queued_runs 6\n/.test(await (await get("/metrics")).text()));
    expect([(await get("/healthz")).status, (await get("/readyz")).status, world.requests().length]).toEqual([
      200, 200, 2,
    ]);

    await cancel("hog");
    expect((await events("asker", { follow: true })).at(-1)?.type).toBe("run.completed");
    await until(() => world.requests().length === 4);
  });

  test("queued runs, and a reply that was only recorded, are done by the next owner", async () => {
    const asking = byTurn(call("ask_user", { question: "Which?" }), say("Done."));
    const agent: Script = ({ text, nth }) => (text.includes("Ask.") ? asking : nth === 1 ? hang : say("Done."));
    const { world, runs, start, worker, reaches, types, address } = await setUp(agent);
    const first = worker("--max-runs", "1");
    await runs.submit(start("asker", "Ask."));
    const question = (await reaches("asker", "waiting")).questions[0]?.id as string;
    for (const id of IDS) await runs.submit(start(id));
    await until(() => world.requests().length === 2);
    await runs.submit({ type: "reply", id: randomUUID(), run: "asker", question, reply: { text: "This." } });
    await until(async () => (await types("asker")).includes("person.replied"));
    await first.kill();
    worker("--max-runs", "2");
    for (const id of ["asker", ...IDS]) await reaches(id, "completed");

    // Kafka's own tools see that no command is left.
    const committed = () =>
      asAdmin(address.brokers, (admin) => admin.fetchOffsets({ groupId: `${address.prefix}.workers` }));
    await until(
      async () => (await committed())[0]?.partitions.reduce((sum, { offset }) => sum + Number(offset), 0) === 8,
    );
  });

  test("a damaged run holds no other up, and can be deleted", async () => {
    const { runs, start, worker, reaches, address, records } = await setUp(say("Done."));
    const reads = new Link(readSettings(address));
    const layout = await openLayout(reads);
    const partition = layout.partitionOf("bad");
    const log = await PartitionLog.open({ reads, layout, partition, onFailure() {}, onDeadLetter() {} });
    const at = new Date().toISOString();
    await (await log.journal("bad")).append({
      events: [{ v: 1, run: "bad", seq: 1, at, type: "run.recovered", data: {} }],
      entry: {
        id: "bad",
        team: "t",
        status: "running",
        title: "",
        startedAt: at,
        updatedAt: at,
        seq: 1,
        openQuestions: 0,
      },
      commands: [],
    });
    await sendCommand(plainSend(reads), layout, { type: "resume", id: "again", run: "bad" });
    for (const each of [log, reads]) each.close();

    const working = worker();
    for (const id of IDS) await runs.submit(start(id));
    for (const id of IDS) await reaches(id, "completed");
    expect(working.output.stderr).toMatch(/"run":"bad","code":"log_damaged"/);
    expect(await records("dead-letters")).toMatchObject([{ reason: expect.stringContaining("damaged") }]);
    await expect(runs.summary("bad")).rejects.toMatchObject({ code: "log_damaged" });
    await runs.delete("bad");
    await until(() => runs.store.projection.runCount === IDS.length);
  });

  test("it waits for a broker that is away, and can be stopped meanwhile", async () => {
    const world = await scene({}, { agent: hang });
    const waiting = world.start(["worker", "--kafka", `127.0.0.1:${await freePort()}`]);
    await until(() => waiting.output.stderr.includes("is unavailable"));
    expect((await waiting.kill("SIGTERM"))[0]).toBe(0);
    expect((await world.artel(["worker", "--kafka", "nonsense"], 2)).stderr).toMatch(/HOST:PORT/);
  });
});

function isAlive(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
