// ARTEL_CHAOS_ROUNDS=10 repeats the faults, each round with 500 more runs. ARTEL_CHAOS_SEED tries another order of faults.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { SILENCE_MS } from "../../packages/runtime/effects/queue.ts";
import type { KafkaRuns } from "../../packages/sdk/kafka.ts";
import { byTurn, call, say, scene, scratchFolder, shellTool, until } from "../support/scene.ts";
import { lacksKafka, ownBroker } from "./broker.mjs";
import { clusterOf, eventsOf } from "./cluster.ts";

type Cluster = Awaited<ReturnType<typeof clusterOf>>;

const ROUNDS = Number(process.env.ARTEL_CHAOS_ROUNDS || 1);
const SEED = Number(process.env.ARTEL_CHAOS_SEED || 583_122);
const RUNS_PER_ROUND = 500;
const FAULTS = [
  ...(["kill", "freeze", "add", "remove", "restart the broker", "kill the broker"] as const),
  ...(["kill a queue's worker", "freeze a queue's worker"] as const),
];
const PATIENCE_MS = 240_000;

async function listOf(runs: KafkaRuns) {
  return (await runs.list({ limit: ROUNDS * RUNS_PER_ROUND + 1 })).runs;
}

/** A hang seldom comes again, so its one report must say enough. */
async function whatIsStuck({ runs, logs }: Cluster, workers: { output: { stderr: string } }[]) {
  const all = await logs();
  const running = (await listOf(runs)).filter(({ status }) => status === "running");
  const tails = running.slice(0, 3).flatMap(({ id }) => all.get(id)?.slice(-6) ?? [{ id }]);
  return [
    `The gateway is ready: ${runs.store.isReady}. Still running: ${running.map(({ id }) => id)}`,
    ...tails.map((event) => JSON.stringify(event).slice(0, 400)),
    ...workers.map(({ output }) => output.stderr.slice(-2000)),
  ].join("\n");
}

describe.skipIf(lacksKafka({ own: true }))("chaos", () => {
  test(`no run is lost, forked or paid twice (seed ${SEED})`, { timeout: ROUNDS * 900_000 }, async () => {
    const broker = await ownBroker();
    onTestFinished(() => broker.close());
    const ledger = join(scratchFolder(), "ledger");
    const payments = () => (existsSync(ledger) ? readFileSync(ledger, "utf8").split("\n").slice(0, -1) : []);
    const pay = shellTool(`echo "$ARTEL_IDEMPOTENCY_KEY" >> "${ledger}"; sleep 0.2`);
    const script = byTurn(call("pay"), call("wire"), say("Paid."));
    const world = await scene(
      { roles: { clerk: { tools: ["pay", "wire"] } }, tools: { pay, wire: { ...pay, queue: "bank" } } },
      { clerk: () => sleep(200, script) },
    );
    const cluster = await clusterOf(world, broker.brokers, { ARTEL_KAFKA_PARTITIONS: "6" });
    const { runs } = cluster;
    const newWorker = () => cluster.worker("--max-runs", "20");
    const workers = [newWorker(), newWorker()];
    const newTeller = () => cluster.worker("--queue", "bank", "--max-runs", "20");
    const tellers = [newTeller(), newTeller()];
    const ids: string[] = [];

    /** As a client would: the same id again, until it is accepted. */
    const submit = async (count: number) => {
      for (let left = count; left > 0; left--) {
        const id = `r${ids.length}`;
        const isAccepted = () =>
          runs.submit(cluster.start(id)).then(
            () => true,
            (error) => (error.code === "unavailable" ? false : Promise.reject(error)),
          );
        await until(isAccepted, PATIENCE_MS);
        ids.push(id);
      }
    };
    const shareOf = (worker: (typeof workers)[number]) =>
      worker.logged("took a partition").map(({ partition }) => partition);
    /** The oldest worker, once it has had work to lose. */
    const victim = async (among = workers) => {
      const worker = among.shift() as (typeof workers)[number];
      await until(() => shareOf(worker).length > 0, PATIENCE_MS);
      return worker;
    };
    const restart = async (signal: string) => {
      await broker.stop(signal);
      await expect(runs.submit(cluster.start("refused"))).rejects.toMatchObject({ code: "unavailable" });
      await broker.start();
    };
    const inflict: Record<(typeof FAULTS)[number], () => Promise<unknown>> = {
      kill: async () => (await victim()).kill("SIGKILL").then(() => workers.push(newWorker())),
      async freeze() {
        const frozen = await victim();
        const taken = () => workers.flatMap(shareOf).length;
        const before = taken();
        frozen.child.kill("SIGSTOP");
        workers.push(newWorker());
        await until(() => taken() > before, PATIENCE_MS);
        frozen.child.kill("SIGCONT");
        workers.push(frozen);
      },
      "kill a queue's worker": async () =>
        (await victim(tellers)).kill("SIGKILL").then(() => tellers.push(newTeller())),
      async "freeze a queue's worker"() {
        const frozen = await victim(tellers);
        frozen.child.kill("SIGSTOP");
        // Until its claims have been given up for lost.
        await sleep(SILENCE_MS + 2000);
        frozen.child.kill("SIGCONT");
        tellers.push(frozen);
      },
      add: async () => workers.push(newWorker()),
      async remove() {
        while (workers.length > 1) expect((await (await victim()).kill("SIGTERM"))[0]).toBe(0);
        workers.push(newWorker());
      },
      "restart the broker": () => restart("SIGTERM"),
      "kill the broker": () => restart("SIGKILL"),
    };

    const orders = fc.shuffledSubarray([...FAULTS], { minLength: FAULTS.length });
    for (const [at, fault] of fc.sample(orders, { seed: SEED, numRuns: ROUNDS }).flat().entries()) {
      // Each fault strikes while runs are being submitted and paid.
      const paid = payments().length;
      const submitting = submit(Math.round(((at + 1) * RUNS_PER_ROUND) / FAULTS.length) - ids.length);
      await Promise.all([submitting, until(() => payments().length >= paid + 20, PATIENCE_MS).then(inflict[fault])]);
    }
    const isDone = async () => runs.store.isReady && (await listOf(runs)).every(({ status }) => status !== "running");
    await until(() => sleep(500).then(isDone), PATIENCE_MS).catch(async () =>
      expect.fail(await whatIsStuck(cluster, [...workers, ...tellers])),
    );
    for (const { child } of [...workers, ...tellers]) expect(child.exitCode).toBeNull();

    const logs = await cluster.logs();
    expect(ids.filter((id) => logs.get(id)?.at(-1)?.type !== "run.completed")).toEqual([]);
    expect(ids).toHaveLength(ROUNDS * RUNS_PER_ROUND);
    const paid = new Set(payments());
    expect(paid.size).toBe(payments().length);
    const started = new Set<string>();
    for (const log of logs.values()) {
      expect(log.map(({ seq }) => seq)).toEqual(log.map((_, index) => index + 1));
      expect(log.filter(({ type }) => type === "model.replied")).toHaveLength(3);
      for (const { type, data } of log) {
        if (type !== "tool.started") continue;
        started.add(data.key);
        const isCompleted = log.some((event) => event.type === "tool.completed" && event.data.call === data.call);
        if (isCompleted) expect(paid.has(data.key), data.key).toBe(true);
      }
    }
    expect([...paid].filter((key) => !started.has(key))).toEqual([]);
    const recovered = [...logs.values()].filter((log) => log.some(({ type }) => type === "run.recovered"));
    expect(recovered.length, "the faults must have struck runs at work").toBeGreaterThan(0);

    const data = scratchFolder();
    await world.artel(["rebuild", ...cluster.flags, "--data", data]);
    const rebuilt = await cluster.gateway({ data });
    expect(await listOf(rebuilt)).toEqual(await listOf(runs));
    for (const id of ids) {
      expect(await rebuilt.summary(id)).toEqual(await runs.summary(id));
      expect(await eventsOf(runs, id)).toEqual(logs.get(id));
    }
  });
});
