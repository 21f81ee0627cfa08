import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Link, readSettings } from "../../packages/log/kafka/driver/index.ts";
import { recordsOf } from "../../packages/log/kafka/kafka.fixture.ts";
import { openLayout } from "../../packages/log/kafka/layout.ts";
import { openArtel } from "../../packages/sdk/index.ts";
import { chatAt } from "../e2e/chat.fixture.ts";
import { startGateway, TOKEN } from "../e2e/gateway.fixture.ts";
import { gate, pen } from "../support/held-replies.ts";
import { byTurn, call, inOrder, type Script, say, scene, until } from "../support/scene.ts";
import { lacksKafka } from "./broker.mjs";
import { clusterOf, sharedBroker } from "./cluster.ts";

const ofTenant = (tenant: string) => ({ request: `For ${tenant}.`, context: { tenant } });
const LIBRARY = new URL("../../dist/packages/sdk/index.js", import.meta.url);
const ZOD = new URL("../../node_modules/zod/index.js", import.meta.url);

describe.skipIf(lacksKafka())("customers on Kafka", () => {
  const broker = sharedBroker();

  async function setUp(team: object, agent: Script) {
    const world = await scene(team, { agent });
    const cluster = await clusterOf(world, broker.brokers);
    const gateway = (name: string, ...flags: string[]) =>
      startGateway(world, {
        command: ["gateway", ...cluster.flags, "--data", join(world.root, name), ...flags],
        env: cluster.env,
      });
    return { ...cluster, service: cluster.gateway, world, gateway };
  }

  test("any gateway serves any chat, and a reply outlives its worker", async () => {
    const { reply, write, drop, end } = pen();
    const { gateway, worker } = await setUp({}, inOrder(reply, reply, say("By post.")));
    const [one, other] = [await gateway("one"), await gateway("other")];
    const first = worker();
    const reading = await chatAt(one.url).send("m1", "When?");
    await write("On Mon");
    await until(() => reading.text() === "On Mon");
    const joined = await chatAt(other.url).rejoin();
    await first.kill();
    drop();
    worker();
    await write("By Friday.");
    await until(() => joined.text() === "By Friday.");
    end();
    expect([await reading.done, await joined.done]).toEqual(["By Friday.", "By Friday."]);

    const asked = [one, other].map(({ url }) => chatAt(url).ask("m2", "And how?"));
    expect(await Promise.all(asked)).toEqual(["By post.", "By post."]);
    const artel = await openArtel({ server: other.url, token: TOKEN });
    onTestFinished(() => artel.close());
    const pieces: string[] = [];
    for await (const piece of artel.stream("c1")) pieces.push(piece);
    expect([pieces.join(""), (await artel.show("c1")).messages.length]).toEqual(["By post.", 2]);
  });

  test("a tenant's backlog holds up no other, and only the largest is refused when the system is full", async () => {
    const held = gate();
    const agent = ({ text }) => (text.includes("For acme.") ? held.before(say("Done.")) : say("Done."));
    const { world, gateway, service, worker, ...cluster } = await setUp(
      { tenant: { by: "tenant", runs: 2, tokens: 110, per: "1d" } },
      agent,
    );
    const { start, reaches } = await gateway("one");
    const small = await service({ maxBacklog: 6 });
    const submit = (id: string, tenant: string) => small.submit({ ...cluster.start(id), ...ofTenant(tenant) });
    const accepted = ["a1", "a2", "a3", "a4", "a5", "a6"];
    for (const id of accepted) await submit(id, "acme");
    await expect(submit("a7", "acme")).rejects.toMatchObject({ code: "overloaded" });
    await submit("g1", "globex");
    worker();
    await reaches("completed", "g1");
    await until(() => world.requests().length === 3);
    expect((await (await start("g2", ofTenant("globex"))).json()).error.code).toBe("over_budget");
    held.open();
    for (const id of accepted) await reaches("completed", id);
  });

  test("redacted text reaches no topic, and in a rolling deploy a run waits for the tool that it recorded", async () => {
    const agent = byTurn(call("ask_user", { question: "Which card?" }), call("pay", { amount: 5 }), say("Paid."));
    const { world, gateway, worker, address, types } = await setUp({}, agent);
    const deploy = (parameter: string) =>
      writeFileSync(
        join(world.teams, "desk.team.mjs"),
        `import { defineTeam, defineTool } from "${LIBRARY}";
        import { z } from "${ZOD}";
        const parameters = z.object({ ${parameter}: z.number() });
        const pay = defineTool({ description: "Pays.", parameters, queue: "bank", run: () => "${parameter} to 41110003" });
        export default defineTeam({
          name: "team", model: "openai/agent", lead: "agent", tools: { pay }, roles: { agent: { tools: ["pay", "ask_user"] } },
          redact: (text) => text.replace(/4111\\d+/g, "[card]"),
        });`,
      );
    const bank = () =>
      worker("--teams", world.teams, "--queue", "bank", "--workspaces", join(world.root, "workspaces"));
    rmSync(world.teamFile);
    deploy("amount");
    const chat = chatAt((await gateway("one")).url);
    worker("--teams", world.teams);
    expect(await chat.ask("m1", "Refund 41110001.")).toBe("Which card?");

    deploy("cents");
    const changed = bank();
    const reading = await chat.send("m2", "It is 41110002.");
    await until(async () => (await types("c1")).includes("call.undelivered"), 60_000);
    await changed.kill("SIGTERM");
    deploy("amount");
    bank();
    await reading.done;
    await until(async () => (await types("c1")).includes("run.completed"), 60_000);
    expect(world.requests().at(-1)?.text).toMatch(/Refund \[card\].*It is \[card\].*amount to \[card\]/s);

    const link = new Link(readSettings(address));
    onTestFinished(() => link.close());
    const layout = await openLayout(link);
    const partition = layout.partitionOf("c1");
    const places = [
      ...(["commands", "events", "index"] as const).map((name) => layout.place(name, partition)),
      ...(["queue", "answers"] as const).map((name) => layout.ofQueue(name, "bank", partition)),
    ];
    for (const place of places) {
      const text = (await recordsOf(link, place)).map(({ value }) => String(value)).join("\n");
      expect(text, place.topic).not.toMatch(/^$|411100/);
    }
  });
});
