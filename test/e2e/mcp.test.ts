import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EVERYTHING, FAULTY, FILESYSTEM } from "../../packages/tools/mcp/servers.fixture.ts";
import { processesWith, uniqueSleep } from "../../packages/tools/tools.fixture.ts";
import { byTurn, call, hang, inOrder, say, scene, scratchFolder, until } from "../support/scene.ts";

const done = say("Done.");
const team = (command: string[], tools = ["lab.*"], role = {}) => ({
  mcp: { lab: { command } },
  roles: { agent: { tools, ...role } },
});

test("a role has only the server's tools that it lists, and the server ends with the run", async () => {
  const folder = scratchFolder();
  const path = join(folder, "a.txt");
  const { run, requests } = await scene(team([...FILESYSTEM, folder], ["lab.write_file"]), {
    agent: byTurn(
      call("lab__write_file", { path, content: "A" }),
      call("lab__move_file", { source: path, destination: `${path}2` }),
      done,
    ),
  });
  await run();
  expect(requests()[0]?.tools.filter((name) => name.startsWith("lab"))).toEqual(["lab__write_file"]);
  expect([readFileSync(path, "utf8"), processesWith(folder)]).toEqual(["A", []]);
});

test("a plan calls a server's tools with no model, and passes data between them", async () => {
  const plan = [
    { id: "weather", tool: "lab.get-structured-content", args: { location: "Chicago" } },
    { id: "sum", tool: "lab.get-sum", args: { a: { $from: "weather", path: "/temperature" }, b: 1000 } },
  ];
  const { run } = await scene({ mcp: { lab: { command: EVERYTHING } }, plan }, {});
  expect((await run()).output).toMatch(/ is 10\d\d/);
});

test("a silent server fails the run, and is named", async () => {
  const sleep = uniqueSleep();
  const { run } = await scene(team([...FAULTY, "silent", sleep], ["lab.*"], { timeout: "1s" }), { agent: done });
  expect((await run(1)).error?.message).toMatch(/"lab".*silent for 1s/);
  await until(() => processesWith(sleep).length === 0);
});

test("a call during which the server dies is in doubt, and the agent goes on", async () => {
  const { run, events, requests } = await scene(team(FAULTY), {
    agent: byTurn(call("lab__die"), call("lab__about"), done),
  });
  await run();
  expect((await events()).filter(({ type }) => type === "tool.in_doubt")).toHaveLength(1);
  expect(requests()[2]?.latest).toContain('"pid"');
  expect(requests()[2]?.latest).not.toContain("scripted-key");
});

test("a server and its children die with a killed owner, and it starts again on resume", async () => {
  const sleep = uniqueSleep();
  const { start, runArgs, resume, requests } = await scene(team([...FAULTY, "normal", sleep]), {
    agent: inOrder(hang, call("lab__about"), done),
  });
  const owner = start(runArgs());
  await until(() => requests().length > 0);
  expect(processesWith(sleep)).not.toEqual([]);
  await owner.kill();
  await until(() => processesWith(sleep).length === 0);
  await resume();
  expect(requests()[2]?.latest).toContain('"pid"');
});
