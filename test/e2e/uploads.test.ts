import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { say, scene } from "../support/scene.ts";
import { startGateway } from "./gateway.fixture.ts";

const READER = { roles: { agent: { tools: ["read_file"] } } };
const DONE = { agent: say("Done.") };

test("a request cannot replace the team's files, and leaves nothing behind when it tries", async () => {
  const world = await scene({ ...READER, files: "starter" }, DONE);
  mkdirSync(join(world.teams, "starter"));
  writeFileSync(join(world.teams, "starter/AGENTS.md"), "The team's rules.");
  const gateway = await startGateway(world);
  for (const files of [{ "AGENTS.md": "" }, { "./agents.MD": "" }, { a: "", "./a": "" }]) {
    const answer = await gateway.start("r1", { files });
    expect([answer.status, (await answer.json()).error.field]).toEqual([400, `files.${Object.keys(files).at(-1)}`]);
  }
  expect(readdirSync(gateway.workspaces)).toEqual([]);
  await gateway.start("r1", { files: { "notes.md": "" } });
  await gateway.reaches("completed");
  expect(world.requests()[0].text).toContain("The team's rules.");
});

test("an uploaded AGENTS.md is a plain file, in a fork too", async () => {
  const world = await scene(READER, DONE);
  const gateway = await startGateway(world);
  expect((await gateway.start("r1", { files: { "./AGENTS.md": "The caller's rules." } })).status).toBe(202);
  await gateway.reaches("completed");
  expect((await gateway.post("/v1/runs/r1/fork", { at: 1, id: "r2", team: "team" })).status).toBe(201);
  await gateway.post("/v1/runs/r2/resume");
  await gateway.reaches("completed", "r2");
  expect(world.requests().map(({ text }) => text.includes("The caller's rules."))).toEqual([false, false]);
  expect(await (await gateway.get("/v1/runs/r2/files/AGENTS.md")).text()).toBe("The caller's rules.");
});

test("a run cannot be given to a team that would run a file of its request", async () => {
  const world = await scene({ plan: [{ id: "ok", ask: "Go on?" }] }, {});
  const gateway = await startGateway(world);
  await gateway.start("r1", { files: { refund: "echo" } });
  await gateway.reaches("waiting");
  await gateway.post("/v1/runs/r1/fork", { at: 1, id: "r2" });
  world.writeTeam({ plan: [{ id: "ok", ask: "Go on?" }], tools: { refund: { command: ["sh", "refund"] } } });
  for (const answer of [
    await gateway.start("r3", { files: { refund: "echo" } }),
    await gateway.post("/v1/runs/r2/fork", { at: 1, team: "team" }),
    await gateway.post("/v1/runs/r2/resume", { team: "team" }),
  ])
    expect([answer.status, await answer.text()]).toEqual([
      400,
      expect.stringContaining("a command of the team runs it"),
    ]);
});
