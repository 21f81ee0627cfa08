import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openArtel } from "../../packages/sdk/index.ts";
import { startIssuer } from "../support/issuer.ts";
import { jsonLines, scene } from "../support/scene.ts";
import { startGateway, TOKEN } from "./gateway.fixture.ts";
import { addTeam, PARCEL, returnScene } from "./returns.fixture.ts";

const LONGEST = "r".repeat(128);

test.each(["in a folder", "on a server"])(
  "%s, a child run's id reaches its part and no more",
  async (where) => {
    const world = await returnScene([{ id: "cool", wait: "3d", needs: ["fraud"] }]);
    const gateway = where === "on a server" ? await startGateway(world) : undefined;
    const env = gateway ? { ARTEL_SERVER: gateway.url, ARTEL_TOKEN: TOKEN } : {};
    const artel = (args: string[], exit = 0) => world.artel(args, exit, env);
    const json = async (args: string[], exit = 0) => JSON.parse((await artel([...args, "--json"], exit)).stdout);
    const child = `${LONGEST}.child-1`;
    const { stderr } = await artel(world.runArgs(LONGEST), 3);
    expect(stderr).toContain(`[fraud] began its child run ${child}\n`);
    expect(stderr).toMatch(/^Step fraud waits for parcel, until 2\S+, in its child run r+\.child-1\.$/m);

    const shown = (await artel(["show"])).stdout;
    expect(shown).toMatch(/^fraud +\(team fraud: r+\.child-1\) +waiting.*\ncool +\(wait 3d\) +pending/m);
    expect(shown).toMatch(/2 model calls[\s\S]*^clerk +1 +1 +100 .*\n\(team fraud\) +1 +1 +100 /m);
    expect((await artel(["show", child])).stdout).toContain(`It is a step of run ${LONGEST}: artel show ${LONGEST}\n`);
    expect((await artel(["runs", "--team", "fraud"])).stdout).toMatch(
      /^RUN.*\nr+\.child-1 +fraud +waiting +for parcel, until 2.*Look for fraud\.\n$/,
    );
    expect((await json(["why", LONGEST, "cool"])).verdict).toMatch(
      /waits for fraud\. fraud\.parcel is waiting for parcel/,
    );
    expect(await json(["why", child, "parcel"])).toMatchObject({ run: child, task: "parcel", parent: LONGEST });
    expect((await artel(["why", child, "triage"], 2)).stderr).toContain("look, mark, parcel");
    const events = jsonLines((await artel(["log", child, "--type", "task.started"])).stdout);
    expect(events.map(({ run, task }) => [run, task])).toEqual(["look", "mark", "parcel"].map((task) => [child, task]));
    expect((await json(["changes", child])).files).toEqual([{ path: "inner.txt", change: "added" }]);
    expect(await json(["replay", child])).toEqual(await json(["show", child]));
    expect((await artel(["replay", child, "--until", "2"], 2)).stderr).toContain("had not begun by event 2");

    const refused = async (...args: string[]) =>
      expect((await artel(args, 2)).stderr, args[0]).toContain(`is the step "fraud" of run ${LONGEST}`);
    await refused("cancel", child);
    await refused("say", child, "Hello.");
    await refused("rework", child, "look", "Again.");
    await refused("resume", child, "-t", join(world.teams, "fraud.json"));
    await refused("fork", child, "--at", "3", "--id", "f1");
    await refused("trace", child);

    await artel(["send", child, "parcel"]);
    expect(await json(["resume", child], 3)).toMatchObject({ id: LONGEST, waits: [{ task: "cool" }] });
    // It has ended, though its holder has not.
    expect(jsonLines((await artel(["log", child, "--follow"])).stdout).at(-1)).toMatchObject({
      type: "task.completed",
    });

    await artel(["cancel", LONGEST]);
    await refused("undo", child);
    await refused("delete", child);
    const folder = gateway ? join(gateway.workspaces, LONGEST) : world.workspace;
    expect(["outer.txt", "inner.txt"].map((name) => existsSync(join(folder, name)))).toEqual([true, true]);
  },
  240_000,
);

test("the list has each child after its holder, at any size of page, and counts a question once", async () => {
  const world = await scene({ plan: [{ id: "all", each: [1, 2, 3], team: "./desk.json" }] }, {});
  addTeam(world, "desk", { plan: [{ id: "ok", ask: "Go on?" }] });
  addTeam(world, "lone", PARCEL);
  const gateway = await startGateway(world);
  for (const [id, team] of [
    ["r2.child-2", "lone"],
    ["r1", "team"],
    ["r2", "team"],
  ]) {
    await gateway.start(id, { team });
    await gateway.reaches("waiting", id);
  }
  const list = async (query: string) => {
    const runs = [];
    for (let cursor = ""; ; ) {
      const page = await gateway.read(`/v1/runs?${query}${cursor}`);
      expect(page.runs.length).toBeLessThanOrEqual(Number(/limit=(\d+)/.exec(query)?.[1] ?? 50));
      runs.push(...page.runs);
      if (!page.next) return runs;
      cursor = `&cursor=${page.next}`;
    }
  };
  const ids = async (query: string) => (await list(query)).map(({ id }) => id).join(" ");
  for (const limit of [1, 2, 3, 4, 7, 50]) {
    expect(await ids(`limit=${limit}`)).toBe("r2 r2.child-1 r2.child-3 r1 r1.child-1 r1.child-2 r1.child-3 r2.child-2");
    expect(await ids(`limit=${limit}&team=desk`)).toBe("r2.child-1 r2.child-3 r1.child-1 r1.child-2 r1.child-3");
  }
  expect((await list("")).map(({ openQuestions }) => openQuestions).join("")).toBe("30030000");
  expect([await ids("asks=true"), await ids("status=waiting"), await ids("team=team")]).toEqual([
    "r2 r1",
    "r2 r1 r2.child-2",
    "r2 r1",
  ]);

  // A run that had the id first keeps it, and no new one gets a child's.
  expect((await gateway.read("/v1/runs/r2.child-2")).team).toBe("lone");
  expect((await gateway.start("r1.child-1", { team: "desk" })).status).toBe(409);
  expect((await gateway.post("/v1/runs/r1/fork", { at: 1, id: "r1.child-9" })).status).toBe(409);
  expect((await world.artel(world.runArgs("r1.child-1"), 2)).stderr).toContain("kept for a child run of r1");

  const [{ id: question }] = (await gateway.read("/v1/runs/r1.child-1")).questions;
  const answer = async (run: string) =>
    (await gateway.post(`/v1/runs/${run}/questions/${question}`, { approve: true })).status;
  expect([await answer("r1.child-2"), await answer("r1.child-1")]).toEqual([404, 202]);
  await gateway.reaches("completed", "r1.child-1");
  expect(await list("team=desk&status=completed")).toMatchObject([{ id: "r1.child-1", parent: "r1" }]);

  const artel = await openArtel({ server: gateway.url, token: TOKEN });
  onTestFinished(() => artel.close());
  const tasks = new Set();
  for await (const { task } of artel.events("r1.child-1")) tasks.add(task);
  expect([...tasks]).toEqual([undefined, "ok"]);
});

test("access to a child run is access to its holder, whatever its own team", async () => {
  const world = await scene(PARCEL, {});
  addTeam(world, "other", { plan: [{ id: "inner", team: "./team.json" }] });
  addTeam(world, "helper", PARCEL);
  const provider = await startIssuer();
  const gateway = await startGateway(world, { command: ["serve", "--access", provider.file] });
  await gateway.start("hidden", { team: "other" });
  await gateway.reaches("waiting", "hidden");
  world.writeTeam({ plan: [{ id: "inner", team: "./helper.json" }] });
  await gateway.start("open");
  await gateway.reaches("waiting", "open");
  const auditor = { authorization: `Bearer ${await provider.tokenOf("al", "audit")}` };
  const statuses = (run: string) =>
    Promise.all(
      ["", "/log", "/files/", "/changes", "/diagnosis"].map(
        async (route) => (await gateway.get(`/v1/runs/${run}${route}`, auditor)).status,
      ),
    );
  const send = async (run: string, who: object) =>
    (await gateway.post(`/v1/runs/${run}/send`, { name: "parcel" }, who)).status;
  const listed = async (query: string) =>
    ((await (await gateway.get(`/v1/runs${query}`, auditor)).json()) as { runs: { id: string }[] }).runs.map(
      ({ id }) => id,
    );

  expect(await statuses("hidden.child-1")).toEqual(Array(5).fill(404));
  expect(await statuses("open.child-1")).toEqual(Array(5).fill(200));
  expect([await listed(""), await listed("?team=team")]).toEqual([["open", "open.child-1"], ["open"]]);
  expect([await send("hidden.child-1", auditor), await send("open.child-1", auditor)]).toEqual([404, 403]);
  // Its rights are read and reply.
  expect(await send("open.child-1", { authorization: `Bearer ${await provider.tokenOf("fay", "finance")}` })).toBe(202);
  await gateway.reaches("completed", "open");
});
