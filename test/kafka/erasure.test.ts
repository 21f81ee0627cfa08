import { describe, expect, onTestFinished, test } from "vitest";
import { asAdmin } from "../../packages/log/kafka/driver/admin.fixture.ts";
import { readEverything } from "../../packages/log/kafka/driver/consumer.fixture.ts";
import { edgeOf, isOutOfRange, Link, plainSend, readSettings } from "../../packages/log/kafka/driver/index.ts";
import { recordsOf } from "../../packages/log/kafka/kafka.fixture.ts";
import { openLayout, openQueue } from "../../packages/log/kafka/layout.ts";
import { lastCheckpoint, type SweepState } from "../../packages/log/kafka/run-index.ts";
import { startGateway } from "../e2e/gateway.fixture.ts";
import { killedAtGit } from "../support/fatal-git.ts";
import { repository } from "../support/repository.ts";
import { byTurn, call, say, scene, scratchFolder, shellTool, until } from "../support/scene.ts";
import { filesWith } from "../support/traces-of.ts";
import { lacksKafka } from "./broker.mjs";
import { clusterOf, eventsOf, sharedBroker } from "./cluster.ts";

const MARKER = "zqxsecretmarker";
const ASKING = {
  plan: [
    { id: "ask", ask: "Go on?" },
    { id: "work", role: "agent", needs: ["ask"] },
  ],
};

describe.skipIf(lacksKafka())("on Kafka", () => {
  const broker = sharedBroker();

  test("a deleted run leaves every topic and gateway, though a worker is killed midway, and a waiting run loses nothing", async () => {
    // No model is called, since the attachment that makes a payload would not fit its context.
    const world = await scene({ plan: ASKING.plan.slice(0, 1) }, { agent: say("Done.") });
    const cluster = await clusterOf(world, broker.brokers, { ARTEL_KAFKA_PARTITIONS: "1" });
    const { runs, start, reaches, events, gateway, address } = cluster;
    const link = new Link(readSettings(address));
    onTestFinished(() => link.close());
    const layout = await openLayout(link);
    // The cut can come in the middle of a reading.
    const sweep = async (): Promise<SweepState | undefined> =>
      lastCheckpoint(link, layout.place("index"), await edgeOf(link, layout.place("index"), "stable")).then(
        (checkpoint) => checkpoint.sweep,
        (error) => (isOutOfRange(error) ? sweep() : Promise.reject(error)),
      );
    // As the first release made them.
    const configEntries = [{ name: "cleanup.policy", value: "compact" }];
    const resources = (["index", "payloads"] as const).map((name) => ({
      type: 2,
      name: layout.place(name).topic,
      configEntries,
    }));
    await asAdmin(broker.brokers, (admin) => admin.alterConfigs({ validateOnly: false, resources }));
    await openQueue(link, layout, "bank");
    const passing = [layout.place("dead-letters"), layout.place("signals"), layout.ofQueue("answers", "bank")];
    for (const place of passing) await plainSend(link)(place, [{ key: "doomed", value: Buffer.from(MARKER) }]);

    const first = cluster.worker("--erase-seconds", "6");
    const large = [{ name: "large.txt", text: "x".repeat(600_000) }];
    await runs.submit({ ...start("waits", "Patient words."), attachments: large });
    await runs.submit({ ...start("doomed", `Say ${MARKER}.`), attachments: large });
    const [{ id: question }] = (await reaches("waits", "waiting")).questions;
    await runs.submit({ type: "cancel", id: "cancel", run: "doomed" });
    await reaches("doomed", "cancelled");
    const before = await events("waits");
    const elsewhere = scratchFolder();
    const away = await gateway({ data: elsewhere });
    await away.summary("doomed");
    await away.close();
    expect(filesWith(elsewhere, MARKER)).not.toEqual([]);

    await runs.delete("doomed");
    await until(async () => (await sweep())?.marks);
    await first.kill();
    cluster.worker("--erase-seconds", "2");
    await until(async () => !(await sweep())?.marks && (await edgeOf(link, layout.place("events"), "start")));
    await until(async () => (await Promise.all(passing.map((place) => edgeOf(link, place, "start")))).every(Boolean));

    const problems: unknown[] = [];
    for (const data of [elsewhere, scratchFolder()]) {
      const late = await gateway({ data, onProblem: (error) => problems.push(error) });
      expect(await eventsOf(late, "waits")).toEqual(before);
      expect((await late.list({ limit: 9 })).runs).toMatchObject([{ id: "waits", status: "waiting" }]);
      expect((await late.list({ limit: 9, q: "patient" })).runs).toHaveLength(1);
      expect(filesWith(data, MARKER)).toEqual([]);
    }
    expect(problems).toEqual([]);
    expect(await events("waits")).toEqual(before);
    expect(filesWith(world.data, MARKER)).toEqual([]);
    await runs.submit({ type: "reply", id: "reply", run: "waits", question, reply: { text: "Yes." } });
    await reaches("waits", "completed");
    expect(await recordsOf(link, layout.place("dead-letters"))).toEqual([]);
    const everything = await readEverything(broker.brokers, address.prefix);
    expect([MARKER, "doomed", "Patient words."].map((text) => everything.includes(text))).toEqual([false, false, true]);
  });

  test("a waiting run is imported, and goes on", async () => {
    const world = await scene(ASKING, { agent: say("Done.") });
    await world.run(3);
    const { flags, env, worker } = await clusterOf(world, broker.brokers, { ARTEL_KAFKA_PARTITIONS: "1" });
    worker();
    const { post, reaches } = await startGateway(world, { command: ["gateway", ...flags], env });
    const body = { events: await world.events() };
    expect([(await post("/v1/runs/import", body)).status, (await post("/v1/runs/import", body)).status]).toEqual([
      201, 409,
    ]);
    // As any fork, it asks anew once it is resumed.
    await post("/v1/runs/r1/resume", {});
    const { questions } = await reaches("waiting");
    await post(`/v1/runs/r1/questions/${questions[0]?.id}`, { text: "Yes." });
    expect((await reaches("completed")).output).toBe("Done.");
  });

  test("a delete whose worker is killed among the run's files is finished by the next worker", async () => {
    const agent = byTurn(call("write_file", { path: "note.txt", content: MARKER }), say("Done."));
    const world = await scene({ roles: { agent: { tools: ["write_file"] } } }, { agent });
    const { runs, start, reaches, flags, env, worker } = await clusterOf(world, broker.brokers);
    const first = world.start(["worker", ...flags], { ...env, ...killedAtGit("rev-list") });
    const command = start("r1");
    repository(command.workspace);
    await runs.submit(command);
    await reaches("r1", "completed");
    await runs.delete("r1");
    await first.done;
    expect(first.child.signalCode).toBe("SIGKILL");
    const left = () => [world.workspace, world.data].flatMap((folder) => filesWith(folder, MARKER));
    expect(filesWith(world.workspace, MARKER)).not.toEqual([]);
    worker();
    await until(() => left().length === 0);
  });

  test("a queue's worker keeps nothing of a deleted run, nor does one that was killed before the delete", async () => {
    const tools = { note: shellTool(`echo ${MARKER} > note.txt`, { queue: "bank" }) };
    const world = await scene({ plan: [{ id: "note", tool: "note" }], tools }, {});
    const { runs, start, reaches, flags, env, worker } = await clusterOf(world, broker.brokers);
    const machine = scratchFolder();
    const volume = scratchFolder();
    const bank = () => {
      const own = ["--queue", "bank", "--teams", world.teams, "--workspaces", machine];
      return world.start(["worker", ...flags, ...own], { ...env, ARTEL_DATA: `${machine}/data`, TMPDIR: machine });
    };
    const complete = async (run: string) => {
      await runs.submit({ ...start(run), workspace: volume });
      await reaches(run, "completed");
    };
    worker();
    const first = bank();
    await complete("r1");
    await complete("r2");
    expect(filesWith(machine, MARKER)).toHaveLength(2);
    await runs.delete("r1");
    await until(() => filesWith(machine, MARKER).length === 1);
    await first.kill();
    await runs.delete("r2");
    bank();
    await until(() => filesWith(machine, MARKER).length === 0);
  });
});
