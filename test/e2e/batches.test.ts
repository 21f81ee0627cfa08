import { describe, expect, test } from "vitest";
import { batchTeam, startBatchService } from "../support/batch-service.ts";
import { say, scene, until } from "../support/scene.ts";
import { startGateway } from "./gateway.fixture.ts";

const ITEMS = ["a", "b", "c"];

describe.each(["anthropic", "openai-responses"])("batches on %s", (api) => {
  async function setUp() {
    const service = await startBatchService();
    return { service, world: await scene(batchTeam(api, service.url), { agent: say("Unused.") }) };
  }

  test("run stays for a quick batch, tries an expired call again, and has the batches deleted", async () => {
    const { service, world } = await setUp();
    Object.assign(service, { hasEnded: true, expires: new Set("b") });
    expect(await world.run()).toMatchObject({ output: ITEMS, usage: { batchedCalls: 3 } });
    expect(service.items()).toEqual(["a", "b", "b", "c"]);
    expect(service.deleted).toEqual(expect.arrayContaining(["b1", "b2"]));
    expect((await world.artel(["show"])).stdout).toContain("3 calls batched");
    expect((await world.artel(["why", "r1", "audit.2"])).stdout).toContain("model call fail");
  });

  test("a batch whose id was lost in a crash is found in the list", async () => {
    const { service, world } = await setUp();
    service.answers = false;
    const first = await startGateway(world);
    await first.start();
    await until(() => service.batches.length);
    await first.process.kill();
    const second = await startGateway(world);
    expect((await second.reaches("waiting")).waits).toHaveLength(3);
    service.hasEnded = true;
    expect([(await second.reaches("completed")).output, service.items()]).toEqual([ITEMS, ITEMS]);
  });

  test("if the list cannot be read, it is sent again only with a person's word", async () => {
    const { service, world } = await setUp();
    Object.assign(service, { answers: false, lists: false });
    const crashing = world.start(world.runArgs());
    await until(() => service.batches.length);
    await crashing.kill();
    Object.assign(service, { answers: true, hasEnded: true });
    const { questions } = await world.resume(3);
    expect([questions.length, service.items()]).toEqual([1, ITEMS]);
    await world.artel(["approve", "r1", questions[0].id]);
    expect((await world.resume()).output).toEqual(ITEMS);
  });
});

test("an evaluation waits for its batch", async () => {
  const service = await startBatchService();
  service.hasEnded = true;
  const world = await scene(batchTeam("anthropic", service.url), { agent: say("Unused.") });
  world.write(
    "cases.json",
    JSON.stringify({
      cases: ["one", "two"].map((name) => ({ name, request: "Audit.", expect: { status: "completed" } })),
    }),
  );
  await world.artel(["eval", "cases.json", "-t", world.teamFile]);
  expect(service.items()).toHaveLength(6);
});

test("fork, rework and cancel name the batch whose calls are still paid for", async () => {
  const service = await startBatchService();
  const world = await scene(batchTeam("anthropic", service.url), { agent: say("Unused.") });
  const gateway = await startGateway(world);
  await gateway.start();
  await gateway.reaches("waiting");
  await gateway.process.kill();
  const at = String((await world.events()).length);
  const told = async (...args: string[]) => (await world.artel(args)).stderr;
  expect(await told("fork", "r1", "--at", at, "--id", "r2")).toMatch(/3 model calls in the batch b1.*paid for/);
  expect(await told("rework", "r1", "audit", "Again.")).toMatch(/3 model calls in the batch b1.*paid for/);
  expect(await told("cancel", "r1")).toMatch(/3 model calls in the batch b1.*paid for/);
});
