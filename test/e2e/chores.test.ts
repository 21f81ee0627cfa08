import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { openEmbedded } from "../../packages/sdk/embedded.ts";
import { jsonLines, say, scene, until } from "../support/scene.ts";
import { startReceiver } from "./chores.fixture.ts";
import { startGateway } from "./gateway.fixture.ts";

test("a receiver that is away holds up no run, and later hears of all in order, each under one id", async () => {
  const receiver = await startReceiver();
  const world = await scene({ plan: [{ id: "ok", ask: "Well?", expires: "1s" }], notify: [receiver.target] }, {});
  const first = await startGateway(world, { env: receiver.env });
  await first.start();
  expect((await first.reaches("failed")).error).toMatchObject({
    code: "expired",
    message: expect.stringContaining("expired"),
  });
  await first.process.kill();
  receiver.isUp = true;
  await startGateway(world, { env: receiver.env });
  await until(() => receiver.taken.length === 2);
  expect(receiver.taken).toMatchObject([
    { id: receiver.tries[0], type: "question", run: { status: "waiting", questions: [{ text: "Well?" }] } },
    { type: "ended", run: { status: "failed" } },
  ]);
});

test("without a server, a late approval is refused, and resume goes on", async () => {
  const world = await scene({ plan: [{ id: "ok", ask: "Well?", expires: "1ms" }] }, {});
  const { questions } = await world.run(3);
  expect((await world.artel(["approve", "r1", questions[0].id], 2)).stderr).toContain("expired at");
  expect((await world.resume(1)).error?.code).toBe("expired");
});

test("of the ticks that a stopped server missed, the last is made up, though earlier runs are deleted", async () => {
  const world = await scene(
    { triggers: [{ cron: "* * * * * *", request: "Report." }], retain: "1ms" },
    { agent: say("Done.") },
  );
  const first = await startGateway(world);
  await until(() => world.requests().length >= 2);
  await first.process.kill("SIGTERM");
  world.writeTeam({ triggers: [{ cron: "* * * * * *", request: "Report." }] });
  await sleep(3000);
  const stoppedMs = Date.now();
  const second = await startGateway(world);
  const ticks = async () =>
    (await second.read("/v1/runs")).runs
      .map(({ id }) => Date.parse(id.replace(/.*-(\d{4})(..)(..T..)(..)(..Z).*/, "$1-$2-$3:$4:$5")))
      .filter((ms) => ms > stoppedMs - 2500)
      .sort();
  const [earliest, next] = await until(async () => (await ticks()).length >= 2 && ticks());
  expect([earliest > stoppedMs - 1000, next - earliest]).toEqual([true, 1000]);
});

test("a schedule makes up one tick after a long suspend, and ticks again once a clock that ran ahead is put right", async () => {
  const world = await scene({ triggers: [{ cron: "* * * * * *", request: "Report." }] }, { agent: say("Done.") });
  const offset = join(world.root, "offset");
  const clock = join(world.root, "clock.cjs");
  const read = `Number(require("fs").readFileSync(${JSON.stringify(offset)}, "utf8"))`;
  writeFileSync(clock, `const now = Date.now; Date.now = () => now() + ${read};`);
  const setClock = (ms: number) => {
    writeFileSync(`${offset}.new`, String(ms));
    renameSync(`${offset}.new`, offset);
    return Date.now() + ms;
  };
  setClock(0);
  const gateway = await startGateway(world, { env: { NODE_OPTIONS: `--require ${clock}` } });
  const ticks = async (): Promise<number[]> =>
    (await gateway.read("/v1/runs")).runs.map(({ id }) =>
      Date.parse(id.replace(/.*-(\d{4})(..)(..T..)(..)(..Z).*/, "$1-$2-$3:$4:$5")),
    );
  await until(async () => (await ticks()).length > 0);
  const wokenMs = setClock(3_600_000);
  await until(async () => (await ticks()).some((ms) => ms > wokenMs));
  const rightMs = setClock(0);
  expect((await ticks()).filter((ms) => ms > rightMs + 60_000 && ms < wokenMs - 2000)).toEqual([]);
  await until(async () => (await ticks()).some((ms) => ms > rightMs && ms < wokenMs - 2000));
});

/** A yearly schedule. `miss` makes its last tick one that the servers have missed, and waits until it is made up. */
async function yearly(name = "team") {
  const world = await scene({ name, triggers: [{ cron: "0 0 1 1 *", request: "Report." }] }, { agent: say("Done.") });
  const [gateway] = await Promise.all([startGateway(world), startGateway(world)]);
  const folder = join(world.data, "triggers");
  const hash = await until(() => existsSync(folder) && readdirSync(folder).find((name) => !name.includes(".")));
  const miss = async () => {
    writeFileSync(join(folder, hash), "1");
    await until(() => Number(readFileSync(join(folder, hash), "utf8")) > 1);
  };
  const ids = async () => (await gateway.read("/v1/runs")).runs.map(({ id }) => id).sort();
  const log = async (id: string) => jsonLines(await (await gateway.get(`/v1/runs/${id}/log`)).text());
  return { world, gateway, miss, ids, log, id: `team-${new Date().getUTCFullYear()}0101T000000Z-${hash}` };
}

test("a tick has one run of its own, though a start, a fork and an import have taken its ids", async () => {
  const { gateway, miss, ids, log, id } = await yearly();
  await gateway.start(id, { request: "Report." });
  await gateway.reaches("completed", id);
  await gateway.post(`/v1/runs/${id}/fork`, { at: 1, id: `${id}-2` });
  const [first] = await log(id);
  const events = [{ ...first, run: `${id}-3`, data: { ...first.data, command: "trigger 1" } }];
  expect((await gateway.post("/v1/runs/import", { events })).status).toBe(201);
  await gateway.start(`${id}-4`, { request: "Something else." });
  await miss();
  await miss();
  expect(await ids()).toEqual([id, `${id}-2`, `${id}-3`, `${id}-4`, `${id}-5`]);
  expect((await gateway.reaches("completed", `${id}-5`)).request).toBe("Report.");
});

test("a tick whose stored run has no mark of its trigger is not run again", async () => {
  const { world, gateway, miss, ids, log, id } = await yearly();
  await gateway.start("r1");
  const { team, workspace } = (await log("r1"))[0].data;
  const runs = openEmbedded({ data: world.data, env: world.env });
  const brief = { request: "Report.", constraints: [] };
  await runs.submit({ type: "start", id: randomUUID(), run: id, ...brief, team, workspace, fresh: true });
  await runs.close();
  await miss();
  expect(await ids()).toEqual(["r1", id]);
});

test("a team whose name is not ASCII has its ticks too", async () => {
  const { miss, ids } = await yearly("Rückgabe");
  await miss();
  expect(await ids()).toEqual([expect.stringMatching(/^Rxckgabe-/)]);
});

test("mistakes are named: in a schedule, a target and a missing secret", async () => {
  const triggers = [
    { cron: "61 * * * *", request: "A." },
    { cron: "0 9 * * 1", timezone: "Mars/Base", request: "A." },
    { cron: "0 9 * * 1" },
  ];
  const world = await scene({ triggers, notify: [{ url: "http://127.0.0.1:9/" }] }, { agent: say("") });
  const { stderr } = await world.artel(["check", "-t", world.teamFile], 2);
  expect(stderr.match(/triggers\[\d\]|notify\[0\]/g)).toHaveLength(4);
  world.writeTeam({ notify: [{ url: "http://127.0.0.1:9/", secretEnv: "NO_SECRET" }] });
  expect((await world.artel(["serve", "--teams", world.teams, "--port", "0"], 2)).stderr).toContain("NO_SECRET");
});
