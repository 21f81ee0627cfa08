import { expect, test } from "vitest";
import { gate } from "../support/held-replies.ts";
import { say, scene, until } from "../support/scene.ts";
import { startCollector } from "./collector.fixture.ts";
import { startGateway } from "./gateway.fixture.ts";

const ofTenant = (tenant: string) => ({ request: `For ${tenant}.`, context: { tenant } });

test("a tenant's backlog holds up no other, and goes on in its bound after a crash", async () => {
  const held = gate();
  const agent = ({ text }) => (text.includes("For acme.") ? held.before(say("Done.")) : say("Done."));
  const world = await scene({ tenant: { by: "tenant", runs: 2 } }, { agent });
  const open = () => world.requests().filter(({ isOpen }) => isOpen).length;
  const first = await startGateway(world);
  const ids = ["a0", "a1", "a2", "a3", "a4", "a5"];
  for (const id of ids) await first.start(id, ofTenant("acme"));
  expect((await first.start("none")).status).toBe(400);
  expect((await first.start("empty", { context: { tenant: "" } })).status).toBe(400);
  await until(() => open() === 2);
  await first.process.kill();
  await until(() => open() === 0);

  const second = await startGateway(world);
  await until(() => open() === 2);
  await second.start("g", ofTenant("globex"));
  await second.reaches("completed", "g");
  expect((await second.post("/v1/runs/a5/cancel")).ok).toBe(true);
  await second.reaches("cancelled", "a5");
  expect(open()).toBe(2);
  held.open();
  for (const id of ids.slice(0, -1)) await second.reaches("completed", id);
});

test("a budget counts what deleted runs spent, lets a repeat through, and can be raised", async () => {
  const world = await scene({ tenant: { by: "tenant", tokens: 200, per: "1d" } }, { agent: say("Done.") });
  const gateway = await startGateway(world);
  for (const id of ["a1", "a2"]) {
    await gateway.start(id, ofTenant("acme"));
    await gateway.reaches("completed", id);
  }
  await gateway.send("DELETE", "/v1/runs/a1");
  const refused = await gateway.start("a3", ofTenant("acme"));
  expect([refused.status, (await refused.json()).error.code]).toEqual([429, "over_budget"]);
  expect(Number(refused.headers.get("retry-after"))).toBeGreaterThan(23 * 3600);
  expect((await gateway.post("/v1/runs/a2/say", { text: "More." })).status).toBe(429);
  expect((await gateway.start("a2", ofTenant("acme"))).status).toBe(202);
  expect((await gateway.start("g", ofTenant("globex"))).status).toBe(202);
  expect((await world.artel([...world.runArgs("a4"), "--context", "tenant=acme"], 1)).stderr).toContain("budget");

  world.writeTeam({ tenant: { by: "tenant", tokens: 2000, per: "1d" } });
  await until(async () => (await gateway.post("/v1/runs/a2/say", { text: "More." })).ok);
});

test("traces, metrics and sums carry the tenant", async () => {
  const prices = { "openai/agent": { input: 1000, output: 0 } };
  const world = await scene({ tenant: { by: "tenant" }, prices }, { agent: say("Done.") });
  const collector = await startCollector();
  const gateway = await startGateway(world, { env: collector.env });
  for (const [id, tenant] of Object.entries({ a1: "acme", a2: "acme", g: "globex" })) {
    await gateway.start(id, ofTenant(tenant));
    await gateway.reaches("completed", id);
  }
  await gateway.post("/v1/runs/a1/fork", { at: (await world.events("a1")).length, id: "fork" });
  expect(await (await gateway.get("/metrics")).text()).toContain(
    'artel_runs_started_total{team="team",tenant="acme"} 2',
  );
  await gateway.process.kill("SIGTERM");

  const spans = collector.spans.filter(({ attributes }) => attributes["gen_ai.conversation.id"] === "g");
  expect(new Set(spans.map(({ attributes }) => attributes["artel.tenant"]))).toEqual(new Set(["globex"]));
  expect(JSON.stringify(collector.metrics.get("gen_ai.client.inference.usage.input_tokens"))).toContain("globex");
  expect(JSON.parse((await world.artel(["runs", "--sum-by", "tenant", "--json"])).stdout)).toEqual([
    { value: "acme", runs: 3, inputTokens: 200, outputTokens: 20, cost: 0.2 },
    { value: "globex", runs: 1, inputTokens: 100, outputTokens: 10, cost: 0.1 },
  ]);
});
