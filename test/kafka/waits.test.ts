import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { startGateway, TOKEN } from "../e2e/gateway.fixture.ts";
import { freePort, say, scene, scratchFolder, shellTool, until } from "../support/scene.ts";
import { lacksKafka } from "./broker.mjs";
import { clusterOf, sharedBroker } from "./cluster.ts";

const ONE_PARTITION = { ARTEL_KAFKA_PARTITIONS: "1" };
const sending = (run: string, data: unknown) => ({
  type: "send" as const,
  id: randomUUID(),
  run,
  name: "parcel",
  data,
});
const untilOf = ({ waits }) => Date.parse(waits[0].until);
const held = (go: string) => `while [ ! -e "${go}" ]; do sleep 0.1; done`;

// The run service of these tests does no chores, so only a worker can wake a run.
describe.skipIf(lacksKafka())("waits on Kafka", () => {
  const broker = sharedBroker();

  test("the next worker wakes the runs of one that was killed, and data wins only if it was accepted in time", async () => {
    const plan = [{ id: "parcel", wait: { for: "parcel", timeout: "8s" } }];
    const { runs, start, worker, reaches, events } = await clusterOf(
      await scene({ plan }, {}),
      broker.brokers,
      ONE_PARTITION,
    );
    const first = worker();
    const ids = ["none", "early", "late"];
    for (const run of ids) await runs.submit(start(run));
    const times = await Promise.all(ids.map(async (run) => untilOf(await reaches(run, "waiting"))));
    await first.kill();
    await runs.submit(sending("early", 420));
    await until(() => Date.now() > Math.max(...times));
    await runs.submit(sending("late", 7));

    const second = worker();
    const ended = await Promise.all(ids.map((run) => reaches(run, "completed")));
    expect(ended.map(({ output }) => output)).toEqual([null, 420, null]);
    expect(Date.parse((await events("none")).at(-1).at)).toBeGreaterThanOrEqual(times[0]);
    expect(second.logged("dead letter")).toEqual([]);
  });

  test("a wait for data times out while another branch is at work", async () => {
    const go = join(scratchFolder(), "go");
    const plan = [
      { id: "busy", tool: "busy" },
      { id: "parcel", wait: { for: "parcel", timeout: "1s" } },
      { id: "release", tool: "release", when: { $from: "parcel", equals: null } },
    ];
    const tools = {
      busy: shellTool(held(go), { effect: "none" }),
      release: shellTool(`touch "${go}"`, { effect: "none" }),
    };
    const { runs, start, worker, reaches } = await clusterOf(await scene({ plan, tools }, {}), broker.brokers);
    worker();
    await runs.submit(start("r"));
    await reaches("r", "completed");
  });

  test("a run that waits outlasts a sweep and a take-over, with its large data and its time", async () => {
    const plan = [
      { id: "pause", wait: "25s" },
      { id: "parcel", wait: { for: "parcel" }, needs: ["pause"] },
    ];
    const world = await scene({ plan }, {});
    const { runs, start, worker, reaches, records } = await clusterOf(world, broker.brokers, ONE_PARTITION);
    const first = worker("--erase-seconds", "2");
    const large = "x".repeat(600_000);
    for (const run of ["kept", "gone"]) await runs.submit(start(run));
    await runs.submit(sending("kept", large));
    await runs.submit({ type: "cancel", id: "cancel", run: "gone" });
    await reaches("gone", "cancelled");
    await runs.delete("gone");
    await until(async () => (await records("events").catch(() => [null])).every((event) => event?.run === "kept"));
    await first.kill("SIGTERM");
    expect((await runs.summary("kept")).status).toBe("waiting");
    worker();
    expect((await reaches("kept", "completed")).output === large).toBe(true);
  });

  test("a child's wait and a compensation each outlast a killed worker", async () => {
    const folder = scratchFolder();
    const [go, calls] = [join(folder, "go"), join(folder, "calls")];
    const tools = {
      label: shellTool(`echo label >> "${calls}"`),
      unlabel: shellTool(`echo unlabel >> "${calls}"; ${held(go)}`, {
        effect: "idempotent",
        parameters: { type: "object", properties: { args: {}, result: {} } },
      }),
      refund: shellTool("exit 1", { effect: "none" }),
    };
    const plan = [
      { id: "label", tool: "label", compensate: "unlabel" },
      { id: "fraud", team: "./fraud.json", needs: ["label"] },
      { id: "refund", tool: "refund", needs: ["fraud"] },
    ];
    const world = await scene({ plan, tools }, {});
    const fraud = { name: "fraud", sandbox: "none", plan: [{ id: "pause", wait: "3s" }] };
    writeFileSync(join(world.teams, "fraud.json"), JSON.stringify(fraud));
    const { runs, start, worker, reaches } = await clusterOf(world, broker.brokers);
    const made = () => (existsSync(calls) ? readFileSync(calls, "utf8").trim().split("\n") : []);
    const first = worker();
    await runs.submit(start("r"));
    await reaches("r", "waiting");
    await first.kill();
    const second = worker();
    await until(() => made().includes("unlabel"));
    await second.kill();
    writeFileSync(go, "");
    worker();
    const { tasks } = await reaches("r", "failed");
    expect(made()).toEqual(["label", "unlabel", "unlabel"]);
    expect(tasks.find(({ id }) => id === "label")).toMatchObject({ compensated: true });
    expect((await runs.summary("r.child-1")).status).toBe("completed");
  });

  test("parents that call a team over A2A leave it the slots of their full worker", async () => {
    const port = await freePort();
    const world = await scene({ name: "fraud" }, { checker: say("Honest.") });
    const agent = { a2a: `http://127.0.0.1:${port}/a2a/fraud`, tokenEnv: "FRAUD_TOKEN" };
    const parent = { name: "team", sandbox: "none", lead: "asker", roles: { asker: { instructions: "Ask.", agent } } };
    writeFileSync(join(world.teams, "parent.json"), JSON.stringify(parent));
    const { flags, env } = await clusterOf(world, broker.brokers);
    const gateway = await startGateway(world, { command: ["gateway", ...flags], env, port });
    const ids = ["a", "b", "c", "d", "e", "f"];
    for (const id of ids) expect((await gateway.start(id)).status).toBe(202);
    world.start(["worker", ...flags, "--max-runs", "2"], { ...env, FRAUD_TOKEN: TOKEN });
    for (const id of ids) expect((await gateway.reaches("completed", id)).output).toBe("Honest.");
  });
});
