import { expect, test } from "vitest";
import { byTurn, call, hang, httpError, type Scene, type Script, say, scene, until } from "../support/scene.ts";
import { filesWith } from "../support/traces-of.ts";
import { startGateway, TOKEN } from "./gateway.fixture.ts";

const listed = async (world: Scene, ...filters: string[]): Promise<string[]> =>
  JSON.parse((await world.artel(["runs", "--json", ...filters])).stdout)
    .map(({ id }) => id)
    .sort();

test("a bulk resume asks first, passes over what was stopped on purpose, and finishes after a crash", async () => {
  let reply: Script = httpError(400);
  const plan = [
    { id: "work", role: "agent" },
    { id: "ok", ask: "Fine?", when: { $from: "work", equals: "Ask." } },
    { id: "soon", ask: "Fine?", expires: "1s", when: { $from: "work", equals: "Ask briefly." } },
  ];
  const world = await scene({ plan, result: "work" }, { agent: () => reply });
  for (const id of ["f1", "f2", "f3"]) await world.run(1, id);
  reply = say("Ask.");
  const { questions } = await world.run(3, "denied");
  await world.artel(["deny", "denied", questions[0]?.id ?? ""]);
  await world.resume(1, "denied");
  reply = say("Ask briefly.");
  await world.start(world.runArgs("expired")).done;
  await world.artel(["fork", "f1", "--at", "1", "--id", "fork"]);
  await world.artel(["fork", "f1", "--at", String((await world.events("f1")).length), "--id", "late-fork"]);
  await until(async () => (await world.start(["resume", "expired"]).done).code === 1);
  expect([await listed(world, "--error", "expired"), await listed(world, "--error", "denied")]).toEqual([
    ["expired"],
    ["denied"],
  ]);

  const all = ["resume", "--all", "--status", "failed"];
  expect((await world.artel(all, 2)).stderr).toMatch(/3 runs are passed over.*3 runs fit.*--yes/s);
  for (const wrong of [["--all"], ["f1", "--all", "--since", "2020-01-01"], ["--all", "--since", "yesterday"]])
    await world.artel(["resume", ...wrong, "--yes"], 2);

  reply = hang;
  const crashing = world.start([...all, "--yes"]);
  await until(() => world.requests().filter(({ isOpen }) => isOpen).length === 3);
  await crashing.kill();
  reply = say("Done.");
  expect((await world.artel([...all, "--yes"])).stderr).toContain("3 completed.");
  expect((await world.artel([...all, "--yes"])).stderr).toContain("No run fits.");
  expect((await world.artel(["resume", "--all", "--team", "team", "--yes"])).stderr).toContain("No run fits.");
  expect(await listed(world, "--status", "completed")).toEqual(["f1", "f2", "f3"]);
  await world.start(["resume", "--all", "--error", "expired", "--yes"]).done;
  expect((await world.events("expired")).filter(({ type }) => type === "person.asked").length).toBeGreaterThan(1);
});

test("through a server, many runs are cancelled and then erased", async () => {
  const world = await scene({}, { agent: hang });
  const gateway = await startGateway(world);
  for (const id of ["a1", "a2", "g"]) await gateway.start(id, { context: { tenant: id[0] } });
  await until(() => world.requests().length === 3);
  const bulk = (verb: string, exit = 0) =>
    world.artel([verb, "--all", "--context", "tenant=a", "--yes", "--server", gateway.url], exit, {
      ARTEL_TOKEN: TOKEN,
    });
  expect((await bulk("delete", 1)).stderr).toContain("2 left as they were");
  await bulk("cancel");
  for (const id of ["a1", "a2"]) await gateway.reaches("cancelled", id);
  await world.artel(
    ["resume", "--all", "--status", "cancelled", "--search", "a1", "--yes", "--server", gateway.url],
    0,
    {
      ARTEL_TOKEN: TOKEN,
    },
  );
  await until(() => world.requests().length === 4);
  await bulk("cancel");
  await gateway.reaches("cancelled", "a1");
  await bulk("delete");
  expect(await listed(world)).toEqual(["g"]);
  expect((await gateway.get("/v1/runs?eror=denied")).status).toBe(400);
});

test("an erased customer is in no file of the data folder", async () => {
  const note = ({ text }) => call("remember", { tldr: `Likes ${/zqx\w+/.exec(text)?.[0]}`, detail: "Vases." });
  const world = await scene({ roles: { agent: { tools: ["remember"] } } }, { agent: byTurn(note, say("Done.")) });
  for (const name of ["zqxada", "zqxbob"])
    await world.artel([...world.runArgs(`r-${name.at(-1)}`, `Serve ${name}.`), "--context", `customer=${name}`]);
  await world.artel(["delete", "--all", "--context", "customer=zqxada", "--until", "2020-01-01", "--yes"]);
  expect((await world.artel(["memory", "list"])).stdout).toContain("zqxada");
  await world.artel(["delete", "--all", "--context", "customer=zqxada", "--yes"]);
  expect(filesWith(world.data, "zqxada")).toEqual([]);
  expect((await world.artel(["memory", "search", "zqxbob"])).stdout).toContain("Likes zqxbob");
});

test("a run that a server made a workspace for is erased with it, also without the server", async () => {
  const world = await scene({}, { agent: say("Done.") });
  const gateway = await startGateway(world);
  await gateway.start("r1", { files: { "id.txt": "zqxada" }, context: { customer: "1" } });
  await gateway.reaches("completed");
  await world.artel(["delete", "--all", "--context", "customer=1", "--yes"]);
  expect(filesWith(gateway.workspaces, "zqxada")).toEqual([]);
});
