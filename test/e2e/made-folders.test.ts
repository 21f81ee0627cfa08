import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { canRun, needs } from "../support/needs.ts";
import { repository } from "../support/repository.ts";
import { byTurn, call, type Scene, say, scene, until } from "../support/scene.ts";
import { startGateway } from "./gateway.fixture.ts";

const writing = (team = {}) =>
  scene(
    { roles: { agent: { tools: ["write_file"] } }, ...team },
    { agent: byTurn(call("write_file", { path: "f", content: "Work." }), say("Done.")) },
  );

const forkAtEnd = async (world: Scene, run: string, id: string, ...flags: string[]) =>
  world.artel(["fork", run, "--at", String((await world.events(run)).length), "--id", id, ...flags]);

async function evaluate(world: Scene, only: object) {
  const path = join(world.root, "cases.yaml");
  writeFileSync(path, JSON.stringify({ team: "teams/team.json", cases: [{ name: "one", request: "Go.", ...only }] }));
  return JSON.parse((await world.artel(["eval", path, "--json"])).stdout).teams[0].cases[0].runs[0];
}

test("a folder that a person named stays, wherever it lies and whatever it is called", async () => {
  const world = await writing();
  const gateway = await startGateway(world);
  const [shop, restored] = ["shop", "restored"].map((name) => join(gateway.workspaces, name));
  const inData = join(world.data, "forks", "inner");
  for (const folder of [shop, inData]) mkdirSync(folder, { recursive: true });
  repository(shop);
  await world.artel([...world.runArgs("shop"), "--workspace", shop]);
  await world.artel([...world.runArgs("inner"), "--workspace", inData]);
  await forkAtEnd(world, "shop", "restored", "--restore", restored);
  for (const id of ["shop", "restored"]) expect((await gateway.send("DELETE", `/v1/runs/${id}`)).status).toBe(204);
  await world.artel(["delete", "inner"]);
  expect([shop, restored, inData].map((folder) => existsSync(join(folder, "f")))).toEqual([true, true, true]);
});

test("a served run's folder goes with the last run that works in it", async () => {
  const world = await writing();
  const gateway = await startGateway(world);
  const folder = join(gateway.workspaces, "r1");
  await gateway.start("r1", { files: { "sub/given": "Given." } });
  await gateway.reaches("completed");
  await forkAtEnd(world, "r1", "r2");
  await forkAtEnd(world, "r2", "r3");
  await world.artel([...world.runArgs("guest"), "--workspace", join(folder, "sub")]);
  for (const id of ["r1", "guest", "r2"]) {
    expect((await gateway.send("DELETE", `/v1/runs/${id}`)).status).toBe(204);
    expect(readFileSync(join(folder, "f"), "utf8")).toBe("Work.");
  }
  expect((await gateway.read("/v1/runs")).runs[0]).not.toHaveProperty("workspace");
  await gateway.send("DELETE", "/v1/runs/r3");
  expect(existsSync(folder)).toBe(false);
});

test("`retain` leaves the files of a fork that has yet to go on", async () => {
  const world = await writing({ retain: "3s" });
  const gateway = await startGateway(world);
  await gateway.start("r1", { files: { given: "Given." } });
  await world.artel(["fork", "r1", "--at", "1", "--id", "r2"]);
  await until(async () => (await gateway.get("/v1/runs/r1")).status === 404);
  await gateway.process.kill("SIGTERM");
  expect(readdirSync(join(gateway.workspaces, "r1")).sort()).toEqual(["f", "given"]);
});

test("an evaluation's folder goes with the last run that works in it", async () => {
  const world = await writing();
  const run = await evaluate(world, {});
  await forkAtEnd(world, run, "fork");
  await world.artel(["delete", run]);
  expect(existsSync(join(world.data, "forks", run, "f"))).toBe(true);
  await world.artel(["delete", "fork"]);
  expect(readdirSync(join(world.data, "forks"))).toEqual([]);
});

const hasPython = needs("Python with venv", canRun("python3", "-c", "import venv"));

test.runIf(hasPython)(
  "a virtual environment works on the copy: in an evaluation, on a server, and in a fork of a fork",
  async () => {
    const team = { roles: { agent: { tools: ["write_file"] } } };
    const world = await scene(team, {
      agent: byTurn(call("write_file", { path: "src/shop.py", content: "ANSWER = 42\n" }), say("Done.")),
    });
    const inFolder = (cwd: string, script: string) => execFileSync("sh", ["-c", script], { cwd, encoding: "utf8" });
    world.write("src/shop.py", "ANSWER = 0\n");
    // What an editable install leaves: a pointer to the sources, and a launcher.
    inFolder(
      world.workspace,
      `python3 -m venv --without-pip .venv && rm -f .venv/.gitignore
     echo "$PWD/src" > "$(echo .venv/lib/python*/site-packages)/shop.pth"
     printf '#!%s/.venv/bin/python -B\\nimport shop, sys\\nprint(shop.ANSWER, shop.__file__, sys.prefix)\\n' "$PWD" > .venv/bin/answer
     chmod +x .venv/bin/answer`,
    );
    await evaluate(world, { files: "workspace", expect: { check: ["sh", "-c", ".venv/bin/answer | grep ^42"] } });

    world.writeTeam({ ...team, files: world.workspace, commit: true });
    const gateway = await startGateway(world);
    await gateway.start("r1");
    await gateway.reaches("completed");
    await gateway.post("/v1/runs/r1/fork", { at: (await world.events()).length, id: "r2" });
    await gateway.post("/v1/runs/r2/fork", { at: 1, id: "r3" });
    for (const [id, answer] of Object.entries({ r1: 42, r2: 42, r3: 0 })) {
      const folder = join(gateway.workspaces, id);
      expect(inFolder(folder, ".venv/bin/answer")).toBe(`${answer} ${folder}/src/shop.py ${folder}/.venv\n`);
    }
  },
);
