import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { SqliteStore } from "../../packages/log/sqlite/sqlite-store.ts";
import { openEmbedded } from "../../packages/sdk/embedded.ts";
import { type ArtelOptions, defineTeam, defineTool, openArtel } from "../../packages/sdk/index.ts";
import { fakeClock } from "../../packages/sdk/testing/index.ts";
import { loadTeam } from "../../packages/teams/index.ts";
import { repository } from "../support/repository.ts";
import { ARTEL, freePort, say, scene, scratchFolder, shellTool, until } from "../support/scene.ts";
import { startGateway, TOKEN } from "./gateway.fixture.ts";
import { heldScene } from "./served-teams.fixture.ts";

const DAY_MS = 86_400_000;
const UNDOING = { parameters: { type: "object", properties: { args: {}, result: {} } } };

async function open(options: ArtelOptions) {
  const artel = await openArtel(options);
  onTestFinished(() => artel.close());
  return { ...artel, reaches: (id, status) => until(async () => (await artel.show(id)).status === status) };
}

/** How long after its time each wait ended. */
const latenessOf = (events) =>
  events.flatMap(({ type, task, data }) => {
    const end = type === "wait.began" && events.find((each) => each.type === "task.completed" && each.task === task);
    return end ? Date.parse(end.at) - Date.parse(data.until) : [];
  });

/** A run that waits for a while, and that its process has left by then. */
async function leftWaiting(wait: unknown, team = {}) {
  const world = await scene({ plan: [{ id: "parcel", wait }], ...team }, {});
  const runs = openEmbedded({ data: world.data });
  const brief = { request: "Wait.", constraints: [], team: await loadTeam(world.teamFile), workspace: world.workspace };
  await runs.host.begin({ type: "start", id: "start", run: "r1", ...brief });
  await runs.host.whenReleased("r1");
  const untilMs = Date.parse((await runs.summary("r1")).waits[0].until);
  await runs.close();
  return { ...world, untilMs };
}

describe("the command", () => {
  test("stays for a short wait, and leaves at a long one", async () => {
    const plan = [
      { id: "short", wait: "1s" },
      { id: "long", wait: "61m", needs: ["short"] },
    ];
    const world = await scene({ plan }, {});
    const { waits } = await world.run(3);
    expect(waits.map(({ task }) => task)).toEqual(["long"]);
    expect(latenessOf(await world.events()).map((ms) => ms >= 0)).toEqual([true]);
    expect((await world.resume(3)).waits).toEqual(waits);
  });

  test("that stays hears data from another process", async () => {
    const world = await scene({ plan: [{ id: "parcel", wait: { for: "parcel", timeout: "55s" } }] }, {});
    const owner = world.start(world.runArgs());
    await until(async () => (await world.start(["show", "r1", "--json"]).done).stdout.includes('"for"'));
    await world.artel(["send", "r1", "parcel", "420"]);
    expect(JSON.parse((await owner.done).stdout).output).toBe(420);
  });

  test("`cancel` stays until a slow compensation is made", async () => {
    const plan = [
      { id: "label", tool: "label", compensate: "unlabel" },
      { id: "pause", wait: "3d", needs: ["label"] },
    ];
    const tools = { label: shellTool("touch label"), unlabel: shellTool("sleep 1; rm label", UNDOING) };
    const world = await scene({ plan, tools }, {});
    await world.run(3);
    await world.artel(["cancel", "r1"]);
    expect(existsSync(join(world.workspace, "label"))).toBe(false);
    expect(await world.show()).toMatchObject({ status: "cancelled", effects: [{ compensated: true }, {}] });
  });

  test("`mcp` wakes a run that another process left", async () => {
    const world = await leftWaiting("1s");
    const client = new Client({ name: "test", version: "1" });
    onTestFinished(() => client.close());
    const args = [ARTEL, "mcp", "--teams", world.teams];
    await client.connect(new StdioClientTransport({ command: process.execPath, args, env: world.env }));
    await until(async () => (await world.show()).status === "completed");
  });
});

describe("data that races its timeout", () => {
  test.each([
    [-1, 420],
    [0, null],
  ])("accepted %i ms after it, and found by a server, gives %s", async (afterMs, output) => {
    const world = await leftWaiting({ for: "parcel", timeout: "500ms" });
    const store = new SqliteStore(world.data);
    await store.post({ type: "expire", id: "expire", run: "r1" });
    await store.post({ type: "send", id: "send", run: "r1", name: "parcel", data: 420 }, world.untilMs + afterMs);
    store.close();
    await until(() => Date.now() > world.untilMs);
    expect((await (await startGateway(world)).reaches("completed")).output).toBe(output);
  });

  test("wins exactly where the server accepted it in time, and is kept for the next wait either way", async () => {
    const plan = [
      { id: "soon", wait: { for: "parcel", timeout: "1s" } },
      { id: "later", wait: { for: "parcel" }, needs: ["soon"] },
    ];
    const world = await scene({ plan }, {});
    const gateway = await startGateway(world);
    const race = async (afterMs: number) => {
      const id = `r${afterMs}`;
      await gateway.start(id);
      const { until: time = 0 } = (await gateway.reaches("waiting", id)).waits[0];
      await new Promise((resolve) => setTimeout(resolve, +new Date(time) + afterMs - Date.now()));
      expect((await gateway.post(`/v1/runs/${id}/send`, { name: "parcel", data: 420 })).ok).toBe(true);
      expect((await gateway.reaches("completed", id)).output).toBe(420);
      const events = await world.events(id);
      const dataOf = (wanted: string) => events.find(({ type }) => type === wanted).data;
      const isInTime = dataOf("run.sent").acceptedAt < dataOf("wait.began").until;
      expect(dataOf("task.completed").output).toBe(isInTime ? 420 : null);
    };
    await Promise.all([-300, -20, -5, 0, 20, 300].map(race));
  });
});

describe("an open library", () => {
  const mailing = (wait: string, name = "mail", more = {}) => {
    const mails: number[] = [];
    const mail = defineTool({ description: "Mails.", parameters: z.object({}), run: () => mails.push(Date.now()) });
    const plan = [
      { id: "pause", wait },
      { id: "mail", tool: "mail", needs: ["pause"] },
    ];
    return { mails, team: defineTeam({ name, tools: { mail }, plan, ...more }) };
  };

  test("wakes a run that an earlier one began", async () => {
    const data = scratchFolder();
    const { team, mails } = mailing("1s");
    const first = await open({ data, teams: [team] });
    const beforeMs = Date.now();
    await first.start({ team: "mail", id: "r", request: "Mail." });
    await until(async () => (await first.show("r")).status !== "running");
    await first.close();
    await (await open({ data, teams: [team] })).reaches("r", "completed");
    expect(mails.map((atMs) => atMs >= beforeMs + 1000)).toEqual([true]);
  });

  test("goes by its own clock, wakes only its own teams, and is not put off by a notice that nobody sends", async () => {
    const data = scratchFolder();
    const clock = fakeClock();
    const other = mailing("1d", "other");
    const notify = [{ topic: "news", on: ["question"] }];
    const plan = [
      { id: "ok", ask: "Well?" },
      { id: "pause", wait: "3d" },
    ];
    const teams = [mailing("3d").team, defineTeam({ name: "asking", plan, notify })];
    const first = await open({ data, clock, teams: [...teams, other.team] });
    for (const team of ["mail", "asking", "other"]) await first.run({ team, id: team, request: "Go." });
    await first.close();
    const artel = await open({ data, clock, teams });
    clock.advance(3 * DAY_MS - 1);
    expect(
      (await artel.wait("asking", { signal: AbortSignal.timeout(500) }).catch(() => artel.show("asking"))).waits,
    ).toHaveLength(1);
    expect((await artel.show("mail")).status).toBe("waiting");
    clock.advance(1);
    await artel.reaches("mail", "completed");
    await until(async () => (await artel.show("asking")).waits.length === 0);
    expect([(await artel.show("other")).status, other.mails]).toEqual(["waiting", []]);
  });

  test("still finds a run due that a server, which lacks its functions, has met first", async () => {
    const world = await scene({}, { agent: say("Done.") });
    const { team, mails } = mailing("1d");
    const first = await open({ data: world.data, teams: [team], clock: fakeClock({ start: Date.now() - 2 * DAY_MS }) });
    await first.run({ team: "mail", id: "r", request: "Mail." });
    await first.close();
    const gateway = await startGateway(world);
    await until(() => gateway.process.output.stderr.includes("will be tried again"));
    await (await open({ data: world.data, teams: [team] })).reaches("r", "completed");
    expect(mails).toHaveLength(1);
  });
});

test("a server whose one slot went to a parent has it free while that parent's A2A service works", async () => {
  const port = await freePort();
  const far = await heldScene();
  await startGateway(far, { port });
  const agent = { a2a: `http://127.0.0.1:${port}/a2a/team`, tokenEnv: "FAR" };
  const near = await scene({ roles: { far: { model: undefined, agent } } }, { far: say("Unused.") });
  const runs = openEmbedded({ data: near.data, serving: true, maxRuns: 1, env: { FAR: TOKEN } });
  onTestFinished(() => runs.close());
  const brief = { request: "Ask.", constraints: [], team: await loadTeam(near.teamFile), workspace: near.workspace };
  for (const [at, run] of ["a", "b"].entries()) {
    const workspace = scratchFolder();
    await runs.submit({ ...brief, type: "start", id: run, run, workspace });
    await until(() => far.requests().length > at);
  }
  far.release();
  for (const run of ["a", "b"]) await until(async () => (await runs.summary(run)).output === "Done.");
});

test("a run that waits outlasts `retain`, a neighbour's deletion, `git gc` and the loss of its team file", async () => {
  const plan = [
    { id: "edit", tool: "edit" },
    { id: "parcel", wait: { for: "parcel", timeout: "14d" }, needs: ["edit"] },
  ];
  const world = await scene({ plan, tools: { edit: shellTool("echo more >> file-7") }, retain: "1ms" }, {});
  // So many that the snapshot borrows git's own objects at first.
  for (let n = 0; n < 600; n++) world.write(`file-${n}`, `Text ${n}.\n`);
  const git = repository(world.workspace);
  await world.run(3, "kept");
  await world.run(3, "gone");
  await world.artel(["cancel", "gone"]);
  const gateway = await startGateway(world);
  await until(async () => (await gateway.get("/v1/runs/gone")).status === 404);
  await gateway.process.kill("SIGTERM");

  rmSync(world.teamFile);
  for (const name of ["file-7", "file-8"]) writeFileSync(join(world.workspace, name), "Rewritten.\n");
  git("commit", "-qa", "--amend", "-m", "Anew");
  git("reflog", "expire", "--expire=now", "--all");
  git("gc", "-q", "--prune=now");
  const { seq } = (await world.events("kept")).at(-1);
  await world.artel(["fork", "kept", "--at", String(seq), "--id", "copy", "--restore", join(world.root, "copy")]);
  expect([world.read("../copy/file-7"), world.read("../copy/file-8")]).toEqual(["Text 7.\nmore\n", "Text 8.\n"]);
  await world.artel(["send", "kept", "parcel"]);
  expect((await world.resume(0, "kept")).output).toBe(true);
});
