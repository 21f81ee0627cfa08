import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openArtel } from "../../packages/sdk/index.ts";
import { byTurn, call, say, scene, until } from "../support/scene.ts";
import { startGateway } from "./gateway.fixture.ts";

/** An agent that runs one of the commands each time that it is given work. */
const coder = (...commands: string[]) =>
  scene(
    { roles: { coder: { tools: ["bash"] } } },
    { coder: byTurn(...commands.flatMap((command) => [call("bash", { command }), say("Done.")])) },
  );

test("an agent that goes on is told of an undo, and redo works after its later work", async () => {
  const world = await coder("echo 1 > one", "echo 2 > two");
  await world.run();
  await world.artel(["undo", "r1"]);
  expect((await world.artel(["show", "r1"])).stdout).toContain("completed, undone");
  await world.artel(["tell", "r1", "Try another way."]);
  expect(await world.resume()).toMatchObject({ undone: true, amendments: ["Try another way."] });
  expect(JSON.stringify(world.requests().at(-1))).toMatch(/taken back out of these files: \\+"one/);
  await world.artel(["undo", "r1", "--redo"]);
  expect([readdirSync(world.workspace), (await world.show()).undone]).toEqual([["one", "two"], false]);
});

test("the latest follow-up that changed files is taken back first, and changes follow at each event", async () => {
  const world = await coder("echo 1 > one", "echo 2 > two", "true");
  await world.run();
  for (const text of ["More.", "Look again."]) {
    await world.artel(["tell", "r1", text]);
    await world.resume();
  }
  const artel = await openArtel({ data: world.data });
  expect((await artel.undo("r1", { last: true })).files).toEqual([{ path: "two", change: "deleted" }]);
  expect((await artel.undo("r1", { last: true })).files).toEqual([{ path: "one", change: "deleted" }]);
  await artel.close();
  const events = (await world.events()).slice(-3);
  expect(events[1]).toMatchObject({ type: "run.undone", data: { paths: ["two"], count: 1, last: true } });
  const gateway = await startGateway(world);
  const changed = events.map(async ({ seq }) => (await gateway.read(`/v1/runs/r1/changes?at=${seq}`)).files.length);
  expect(await Promise.all(changed)).toEqual([2, 1, 0]);
});

test("an undo that is sent again under its key gets the first answer, and takes back no more", async () => {
  const world = await coder("echo 1 > one", "echo 2 > two");
  const gateway = await startGateway(world);
  await gateway.start();
  await gateway.reaches("completed");
  await gateway.post("/v1/runs/r1/tell", { text: "More." });
  await until(() => existsSync(join(gateway.workspaces, "r1", "two")));
  await gateway.reaches("completed");
  const send = (body: object) => gateway.post("/v1/runs/r1/undo", body, { "idempotency-key": "k" });
  const first = await (await send({ last: true })).json();
  expect([await (await send({ last: true })).json(), (await send({ redo: true })).status]).toEqual([first, 409]);
  expect(readdirSync(join(gateway.workspaces, "r1"))).toEqual(["one"]);
});

test("undo names the ignored files that it cannot bring back, and those that it leaves", async () => {
  const world = await coder("rm data/only; mv local shown; mv ../outside inside; echo 1 > one");
  for (const path of ["data/only", "data/other", "local", "../outside"]) world.write(path, path);
  world.write(".gitignore", "data/\n/local\n");
  await world.run();
  world.write("local", "newer");
  const { stderr } = await world.artel(["undo", "r1"]);
  expect(stderr).toMatch(/cannot be brought back: "data\/only".*no other copy: "inside".*their place: "shown"/s);
});

test("changes follow an undo that was killed just after its event", async () => {
  const world = await coder("echo 1 > one");
  await world.run();
  const folder = join(world.data, "snapshots", "changes");
  const history = join(folder, readdirSync(folder)[0] ?? "");
  await world.artel(["undo", "r1"]);
  // Its last two lines go back into the note that they were made from.
  const lines = readFileSync(history, "utf8").split("\n");
  const [step, done] = lines.splice(-2).map((line) => JSON.parse(line));
  writeFileSync(history, lines.join("\n"));
  writeFileSync(`${history}.undo`, JSON.stringify({ v: 1, content: { ...done, step } }));
  expect((await world.artel(["changes", "r1"])).stdout).toBe("");
  await world.artel(["undo", "r1", "--redo"]);
  expect([world.read("one"), readdirSync(folder).length]).toEqual(["1\n", 1]);
});
