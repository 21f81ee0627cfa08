import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { byTurn, call, type Scene, say, scene, until } from "../support/scene.ts";

const DONE = { agent: say("Done.") };
const SHELL = { roles: { agent: { tools: ["bash"] } } };

/** A server that is given no token. `printed` waits for the address that it prints at that place. */
async function serve(world: Scene, command = ["serve"]) {
  const process = world.start([...command, "--teams", world.teams, "--port", "0", "--json"]);
  const printed = async (index: number) => {
    const { url: address } = await until(
      () =>
        process.output.stdout.endsWith("\n") &&
        JSON.parse(`[${process.output.stdout.replaceAll("}\n{", "},{")}]`)[index],
    );
    const [url, token] = address.split("/#token=");
    return { address, url, token };
  };
  const first = await printed(0);
  const status = async (path: string, token?: string, body?: object) => {
    const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
    return (await fetch(first.url + path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) }))
      .status;
  };
  return { ...first, process, printed, status };
}

test("ui makes a token, which the command line finds for that server alone", async () => {
  const world = await scene({}, DONE);
  const ui = await serve(world, ["ui", "--no-open"]);
  const other = await serve(world, ["ui", "--no-open"]);
  const statuses = [undefined, other.token, ui.token].map((token) => ui.status("/v1/runs", token));
  expect(await Promise.all(statuses)).toEqual([401, 401, 200]);
  expect([await ui.status("/mcp", undefined, {}), await ui.status("/a2a/team", undefined, {})]).toEqual([401, 401]);

  await world.artel([...world.runArgs(), "--server", ui.url], 0);
  await world.artel(["memory", "list", "--server", other.url], 0);
  const elsewhere = { ARTEL_DATA: join(world.root, "elsewhere") };
  expect((await world.artel(["runs", "--server", ui.url], 2, elsewhere)).stderr).toContain("address that it printed");
  await world.artel(["runs", "--server", ui.address], 0, elsewhere);

  const folder = join(world.data, "tokens");
  await ui.process.kill("SIGTERM");
  expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777)).toEqual([0o600]);
  expect(ui.process.output.stderr).not.toContain(ui.token);
});

test.each([
  [401, { roles: { agent: { model: undefined, agent: { command: ["an-agent"] } } } }],
  [401, { ...SHELL, sandbox: { network: true } }],
  [401, { ...SHELL, sandbox: "none" }],
  [401, { roles: { agent: { tools: ["fetch_url"] } }, fetch: { allow: ["localhost"] } }],
  [200, { roles: { agent: { tools: ["bash", "fetch_url"] } }, sandbox: "auto", fetch: { allow: ["localhost:1"] } }],
  [200, { sandbox: { network: true } }],
])("serve answers %i without a token for the team %j", async (status, team) => {
  expect(await (await serve(await scene(team, DONE))).status("/v1/runs")).toBe(status);
});

test("serve wants a token from when a team is changed so that its agent could reach it", async () => {
  const world = await scene({}, DONE);
  const { status, printed } = await serve(world);
  expect(await status("/v1/runs")).toBe(200);
  world.writeTeam(SHELL);
  const { token } = await printed(1);
  world.writeTeam({});
  expect([await status("/v1/runs"), await status("/v1/runs", token)]).toEqual([401, 200]);
});

test("so it does once it works on a run whose team is in no file", async () => {
  const plan = [
    { id: "ok", ask: "Go on?" },
    { id: "work", role: "agent", task: "Work.", needs: ["ok"] },
  ];
  const world = await scene({ ...SHELL, plan }, DONE);
  const { questions } = await world.run(3);
  world.writeTeam({});
  const { status, printed } = await serve(world);
  expect(await status(`/v1/runs/r1/questions/${questions[0].id}`, undefined, { approve: true })).toBe(202);
  const { token } = await printed(1);
  expect([await status("/v1/runs"), await status("/v1/runs", token)]).toEqual([401, 200]);
});

test.each([
  [true, 401],
  [false, 200],
])("where a person's yes to the network is %s, serve then answers %i without a token", async (approve, expected) => {
  const agent = byTurn(call("bash", { command: "true", network: true }), say("Done."));
  const world = await scene({ ...SHELL, sandbox: "bubblewrap" }, { agent });
  const { questions } = await world.run(3);
  const { status } = await serve(world);
  expect(await status(`/v1/runs/r1/questions/${questions[0].id}`, undefined, { approve })).toBe(202);
  await until(async () => !["waiting", "running"].includes((await world.show()).status));
  expect(await status("/v1/runs")).toBe(expected);
});
