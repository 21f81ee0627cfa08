import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openArtel } from "../../packages/sdk/index.ts";
import { ARTEL, byTurn, call, say, scene, until } from "../support/scene.ts";
import { expectChangesServed, twoSteps } from "./changes.fixture.ts";
import { startGateway } from "./gateway.fixture.ts";

test.each([{}, { commit: true }])("a server shows, forks and undoes the changes of a team with %j", async (team) => {
  const world = await twoSteps(team);
  await expectChangesServed(world, await startGateway(world));
});

test("a piped patch is exact, an overlap is refused, and a lost record is owned up to", async () => {
  const world = await twoSteps();
  world.write("given", "given\n");
  await world.run();
  const patch = execFileSync(process.execPath, [ARTEL, "changes", "r1"], { env: world.env });
  expect(patch.toString("latin1")).toContain("+caf\xe9\n");
  expect((await world.artel(["changes", "r1", "c"], 2)).stderr).toContain("Valid choices: a, b");
  world.write("f", "mine\ntwo\n");
  expect((await world.artel(["undo", "r1"], 2)).stderr).toContain('"f"');
  const artel = await openArtel({ data: world.data });
  expect((await artel.changes("r1", { step: "a" })).files).toEqual([{ path: "f", change: "added" }]);
  await expect(artel.undo("r1")).rejects.toMatchObject({ code: "conflict" });
  await artel.close();
  expect(readdirSync(world.workspace)).toEqual(["f", "g"]);
  rmSync(join(world.data, "snapshots"), { recursive: true });
  expect((await world.artel(["undo", "r1"], 2)).stderr).toMatch(/no record .*: write_file, bash/);
});

test.each(["SIGKILL", "none"] as const)("what a cancelled command wrote is undone (signal: %s)", async (signal) => {
  const world = await scene(
    { roles: { a: { tools: ["bash"] } } },
    { a: call("bash", { command: "echo half > f; sleep 20" }) },
  );
  const running = world.start(world.runArgs());
  await until(() => existsSync(join(world.workspace, "f")));
  expect((await world.artel(["undo", "r1"], 2)).stderr).toContain("has not ended");
  if (signal !== "none") await running.kill(signal);
  await world.artel(["cancel", "r1"]);
  await until(async () => (await world.show()).status === "cancelled");
  expect(JSON.parse((await world.artel(["undo", "r1", "--json"])).stdout)).toEqual({
    files: [{ path: "f", change: "deleted" }],
    notes: [expect.stringContaining('too: "f". It is kept, and a redo brings it back')],
  });
});

test("a person who gates a reviewed change is shown its diff", async () => {
  const plan = [
    { id: "code", role: "a", task: "Write." },
    { id: "read", role: "b", task: "Read.", needs: ["code"] },
    { id: "gate", ask: "Ship it?", needs: ["read"] },
  ];
  const world = await scene(
    { plan, roles: { a: { tools: ["write_file"] } } },
    { a: byTurn(call("write_file", { path: "f", content: "new\n" }), say("Done.")), b: say("Fine.") },
  );
  expect((await world.run(3)).questions[0]?.text).toMatch(/The changes:\n.*\+new/s);
});

test("a fork from the console of a local run has the files of its point, and leaves the folder alone", async () => {
  const world = await twoSteps();
  world.write("given", "given\n");
  world.write(".env", "KEY=secret\n");
  execFileSync("git", ["init", "-q"], { cwd: world.workspace });
  const env = { ARTEL_DATA: ".artel" };
  await world.artel(world.runArgs(), 0, env);
  world.write("later", "Mine.");
  const ui = world.start(["ui", "--no-open", "--json"], env);
  await until(() => ui.output.stdout.endsWith("\n"));
  const [url, token] = JSON.parse(ui.output.stdout).url.split("/#token=");
  const api = `${url}/v1/runs`;
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const post = (path: string, body = {}) =>
    fetch(`${api}/${path}`, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
    });
  const names = readdirSync(world.workspace);
  const fork = join(world.workspace, ".artel/forks/r2");
  expect((await post("r1/fork", { at: 1, id: "r2" })).status).toBe(201);
  expect(readdirSync(fork)).toEqual([".git", "given"]);
  world.write("f", "mine\n");
  await post("r2/resume");
  await until(
    async () => ((await (await fetch(`${api}/r2`, { headers })).json()) as { status: string }).status === "completed",
  );
  expect([readFileSync(join(fork, "f"), "utf8"), world.read("f"), readdirSync(world.workspace)]).toEqual([
    "one\ntwo\n",
    "mine\n",
    names,
  ]);
});
