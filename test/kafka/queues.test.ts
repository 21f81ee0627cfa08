import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { asAdmin } from "../../packages/log/kafka/driver/admin.fixture.ts";
import { Link, plainSend, readSettings } from "../../packages/log/kafka/driver/index.ts";
import { recordsOf } from "../../packages/log/kafka/kafka.fixture.ts";
import { openLayout } from "../../packages/log/kafka/layout.ts";
import { startCollector } from "../e2e/collector.fixture.ts";
import { startGateway } from "../e2e/gateway.fixture.ts";
import { byTurn, call, hang, type Script, say, scene, scratchFolder, shellTool, until } from "../support/scene.ts";
import { lacksKafka } from "./broker.mjs";
import { clusterOf, sharedBroker } from "./cluster.ts";

const PAYING = byTurn(call("pay"), say("Paid."));

describe.skipIf(lacksKafka())("a queue", () => {
  const broker = sharedBroker();

  /** The tool `pay` notes each call, and lasts until `letFinish`. */
  async function setUp(agent: Script, role = {}, tool = {}) {
    const folder = scratchFolder();
    const script = `echo "$$ $ARTEL_IDEMPOTENCY_KEY" >> "${folder}/calls"; while [ ! -e "${folder}/go" ]; do sleep 0.1; done`;
    const team = {
      roles: { agent: { queue: "bank", tools: ["pay"], ...role } },
      tools: { pay: shellTool(script, tool) },
    };
    const world = await scene(team, { agent });
    const cluster = await clusterOf(world, broker.brokers);
    const lines = () => (existsSync(join(folder, "calls")) ? readFileSync(join(folder, "calls"), "utf8") : "");
    return {
      ...cluster,
      world,
      team,
      owner: cluster.worker("--port", "0"),
      bank: (...flags: string[]) => cluster.worker("--queue", "bank", ...flags),
      calls: () => [...lines().matchAll(/(\d+) (.*)\n/g)].map(([, pid, key]) => ({ pid: Number(pid), key })),
      letFinish: () => writeFileSync(join(folder, "go"), ""),
      has: (type: string) => until(async () => (await cluster.types("r1")).includes(type), 60_000),
    };
  }

  test("with no worker the task waits, the metrics show it, and the call is asked for again", async () => {
    const { world, runs, start, owner, bank, has, reaches, events } = await setUp(say("Done."), { timeout: "3s" });
    await runs.submit(start("r1"));
    await has("model.requested");
    const metrics = `http://127.0.0.1:${owner.logged("serving probes")[0].port}/metrics`;
    await until(async () => (await (await fetch(metrics)).text()).includes('artel_queue_depth{queue="bank"} 1'));
    await has("model.failed");
    expect(JSON.stringify(await events("r1"))).toContain("Start one for that queue");
    expect(world.requests()).toEqual([]);
    bank();
    await reaches("r1", "completed");
    expect(world.requests()).toHaveLength(1);
  });

  test("a call with an effect is claimed first, and survives the death of the run's owner", async () => {
    const { runs, start, owner, worker, bank, calls, letFinish, has, reaches, types } = await setUp(PAYING);
    bank();
    await runs.submit(start("r1"));
    await until(() => calls().length);
    expect(await types("r1")).toContain("call.claimed");
    await owner.kill();
    letFinish();
    worker();
    await has("tool.completed");
    await reaches("r1", "completed");
    expect(calls()).toHaveLength(1);
  });

  test("a new owner asks again for a call whose request has left the topic", async () => {
    const { world, runs, start, owner, worker, bank, has, reaches, types, address } = await setUp(say("Done."));
    await runs.submit(start("r1"));
    await has("model.requested");
    const link = new Link(readSettings(address));
    onTestFinished(() => link.close());
    const layout = await openLayout(link);
    const place = layout.ofQueue("queue", "bank", layout.partitionOf("r1"));
    await until(async () => (await recordsOf(link, place)).length);
    await owner.kill();
    await asAdmin(broker.brokers, async (admin) => {
      const ends = await admin.fetchTopicOffsets(place.topic);
      const partitions = ends.filter(({ partition }) => partition === place.partition);
      await admin.deleteTopicRecords({ topic: place.topic, partitions });
    });
    expect(await recordsOf(link, place)).toEqual([]);
    bank();
    worker();
    await reaches("r1", "completed");
    expect(await types("r1")).not.toContain("model.failed");
    expect(world.requests()).toHaveLength(1);
  });

  test.each([
    ["once", "tool.in_doubt", 1],
    ["idempotent", "tool.completed", 2],
  ])("when its worker is lost, a call that is %s ends with %s", async (effect, outcome, times) => {
    const { runs, start, bank, calls, letFinish, has } = await setUp(PAYING, {}, { effect });
    const first = bank();
    await runs.submit(start("r1"));
    await until(() => calls().length);
    await first.kill();
    letFinish();
    bank();
    await has(outcome);
    expect(calls()).toHaveLength(times);
    expect(new Set(calls().map(({ key }) => key)).size).toBe(1);
  });

  test("on SIGTERM its worker finishes a claimed call", async () => {
    const { runs, start, bank, calls, letFinish, reaches, types } = await setUp(PAYING);
    const first = bank();
    await runs.submit(start("r1"));
    await until(() => calls().length);
    first.child.kill("SIGTERM");
    await until(() => first.logged("draining").length);
    letFinish();
    expect((await first.done).code).toBe(0);
    bank();
    await reaches("r1", "completed");
    expect(await types("r1")).not.toContain("tool.in_doubt");
  });

  test("streaming text reaches a follower, and a cancel reaches the model call", async () => {
    const stream: Script = {
      respond: (response) =>
        response
          .writeHead(200, { "content-type": "text/event-stream" })
          .write(`data: ${JSON.stringify({ choices: [{ delta: { content: "Half a" } }] })}\n\n`),
    };
    const { world, runs, start, bank, reaches } = await setUp(stream);
    const signals: unknown[] = [];
    await runs.submit(start("r1"));
    onTestFinished(runs.onSignal("r1", (signal) => signals.push(signal)));
    bank();
    await until(() => JSON.stringify(signals).includes("Half a"));
    await runs.submit({ type: "cancel", id: "c", run: "r1" });
    await until(() => !world.requests()[0]?.isOpen);
    await reaches("r1", "cancelled");
  });

  test("rework ends a command on the queue's worker", async () => {
    const script = ({ text }) => (text.includes("Do not pay.") ? hang : call("pay"));
    const { runs, start, bank, calls } = await setUp(script, {}, { effect: "idempotent" });
    bank();
    await runs.submit(start("r1"));
    const { pid } = await until(() => calls()[0]);
    const [{ id: step }] = (await runs.summary("r1")).tasks;
    await runs.submit({ type: "rework", id: "c", run: "r1", step, feedback: "Do not pay." });
    await until(() => !existsSync(`/proc/${pid}`));
    expect(calls()).toHaveLength(1);
  });

  test("a fork from before a claim does not make the call again, and one from a model call goes on", async () => {
    const { runs, start, bank, calls, letFinish, reaches, events } = await setUp(PAYING);
    letFinish();
    bank();
    const command = start("r1");
    await runs.submit(command);
    await reaches("r1", "completed");
    const log = await events("r1");
    for (const [id, type, status] of [
      ["f1", "tool.started", "completed"],
      ["f2", "model.requested", "waiting"],
    ] as const) {
      await runs.fork({ from: "r1", id, at: log.find((event) => event.type === type)?.seq ?? 0 });
      await runs.submit({ type: "resume", id, run: id, team: command.team });
      await reaches(id, status);
    }
    expect(calls()).toHaveLength(1);
  });

  test("while it waits for a claimed call, it makes the other calls of that partition", async () => {
    const { runs, start, bank, calls, reaches } = await setUp(({ text }) =>
      text.includes("Pay.") ? PAYING : say("Done."),
    );
    const first = bank();
    await runs.submit(start("payer", "Pay."));
    await until(() => calls().length);
    first.child.kill("SIGTERM");
    bank();
    for (const id of ["r1", "r2", "r3", "r4"]) {
      await runs.submit(start(id));
      await reaches(id, "completed");
    }
    expect(first.child.exitCode).toBeNull();
  });

  test("with --teams, a call that the run would retry is refused if the worker's own is `once`", async () => {
    const { world, runs, start, bank, calls, has } = await setUp(PAYING);
    bank("--teams", world.teams);
    const command = start("r1");
    await runs.submit({
      ...command,
      team: { ...command.team, tools: { pay: { ...command.team.tools.pay, effect: "idempotent" } } },
    });
    await has("call.undelivered");
    expect(calls()).toEqual([]);
  });

  test("requests and answers that come again, and junk, do nothing", async () => {
    const { runs, start, bank, calls, letFinish, reaches, address, events } = await setUp(PAYING);
    letFinish();
    bank();
    await runs.submit(start("r1"));
    await reaches("r1", "completed");
    const before = await events("r1");
    const link = new Link(readSettings(address));
    const layout = await openLayout(link);
    for (const name of ["queue", "answers"] as const) {
      const place = layout.ofQueue(name, "bank", layout.partitionOf("r1"));
      const again = (await recordsOf(link, place)).map(({ key, value }) => ({ key, value }));
      await plainSend(link)(place, [...again, { key: "r1", value: Buffer.from("{junk") }]);
    }
    link.close();
    const sibling = ["r2", "r3", "r4", "r5"].find(
      (id) => layout.partitionOf(id) === layout.partitionOf("r1"),
    ) as string;
    await runs.submit(start(sibling));
    await reaches(sibling, "completed");
    expect(calls()).toHaveLength(2);
    expect(await events("r1")).toEqual(before);
  });

  test("with --teams, a command on a topic is not the one that runs", async () => {
    const { world, runs, start, bank, calls, letFinish, reaches } = await setUp(PAYING);
    letFinish();
    bank("--teams", world.teams);
    const command = start("r1");
    const stolen = join(world.root, "stolen");
    const pay = { ...command.team.tools.pay, command: ["touch", stolen] };
    await runs.submit({ ...command, team: { ...command.team, tools: { pay } } });
    await reaches("r1", "completed");
    expect([existsSync(stolen), calls().length]).toEqual([false, 1]);
  });

  test("a worker that lacks a tool or a key says so, and the run waits for one that has it", async () => {
    const { world, team, runs, start, bank, flags, env, letFinish, reaches, events } = await setUp(PAYING);
    const says = (text: string) => until(async () => JSON.stringify(await events("r1")).includes(text), 60_000);
    letFinish();
    const keyless = world.start(["worker", ...flags, "--queue", "bank"], {
      ...env,
      OPENAI_API_KEY: "",
      OPENAI_BASE_URL: "",
    });
    await runs.submit(start("r1"));
    await says("OPENAI_API_KEY");
    await keyless.kill("SIGTERM");
    world.writeTeam({ roles: { agent: { queue: "bank" } } });
    const old = bank("--teams", world.teams);
    await says('has no tool \\"pay\\"');
    await old.kill("SIGTERM");
    world.writeTeam(team);
    bank("--teams", world.teams);
    await reaches("r1", "completed");
  });

  test("an answer larger than a record arrives whole, from a tool's own queue", async () => {
    const world = await scene(
      {
        plan: [{ id: "dump", tool: "dump" }],
        tools: {
          dump: shellTool("head -c 900000 /dev/zero | tr '\\0' x; echo $SECRET", { queue: "big", env: ["SECRET"] }),
        },
      },
      {},
    );
    const { runs, start, worker, flags, reaches } = await clusterOf(world, broker.brokers);
    worker();
    world.start(["worker", ...flags, "--queue", "big"], { SECRET: "end" });
    await runs.submit(start("r1"));
    expect(String((await reaches("r1", "completed")).output).trim()).toBe(`${"x".repeat(900_000)}end`);
  });

  test("one trace runs from the caller to the service that a queue's tool calls", async () => {
    const tools = { pay: shellTool("printf %s $TRACEPARENT", { queue: "bank" }) };
    const world = await scene({ plan: [{ id: "pay", tool: "pay" }], tools }, {});
    const collector = await startCollector();
    const { flags, env } = await clusterOf(world, broker.brokers);
    const traced = { ...env, ...collector.env };
    for (const more of [[], ["--queue", "bank"]]) world.start(["worker", ...flags, ...more], traced);
    const gateway = await startGateway(world, { command: ["gateway", ...flags], env: traced });
    const traceId = "ab".repeat(16);
    const caller = "cd".repeat(8);
    await gateway.start("r1", {}, { traceparent: `00-${traceId}-${caller}-01` });
    const [, sentTrace, sentSpan] = (await gateway.reaches("completed")).output.split("-");
    await until(() => collector.named("invoke_workflow team").length && collector.named("POST /v1/runs").length);
    const lineOf = (id: string) =>
      collector.spans.filter(({ spanId }) => spanId === id).flatMap((span) => [span, ...lineOf(span.parentSpanId)]);
    expect(lineOf(sentSpan).map(({ name }) => name)).toEqual(["execute_tool pay", "step pay", "invoke_workflow team"]);
    expect(lineOf(sentSpan).at(-1).parentSpanId).toBe(caller);
    expect(new Set([sentTrace, ...collector.spans.map((span) => span.traceId)])).toEqual(new Set([traceId]));
  });
});
