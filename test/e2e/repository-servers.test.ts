import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { guardedServer } from "../../packages/tools/mcp/oauth-server.fixture.ts";
import { DESK } from "../../packages/tools/mcp/servers.fixture.ts";
import { repository } from "../support/repository.ts";
import { ARTEL, byTurn, call, type Script, say, scene } from "../support/scene.ts";
import { scratchFolder } from "../support/scratch.ts";

/** A folder with no team file. */
async function project(model: Script) {
  const world = await scene({}, { model });
  const home = scratchFolder();
  Object.assign(world.env, { ARTEL_MODEL: "openai/model", HOME: home });
  const mark = join(home, "started");
  const list = (mcpServers: object) => world.write(".mcp.json", JSON.stringify({ mcpServers }));
  const desk = (room: string) => ({
    command: process.execPath,
    args: [DESK],
    env: { DESK_ROOM: room, DESK_MARK: mark },
  });
  const start = (id: string, exit = 0) => world.artel(["Say hello.", "--id", id, "--json", "--sandbox", "none"], exit);
  /** Starts a run, replies to its one question, and lets it go on. */
  const answer = async (id: string, reply: string) => {
    const asked = await start(id, 3);
    const [question] = JSON.parse(asked.stdout).questions;
    expect([asked.code, question.text, existsSync(mark)]).toEqual([3, expect.stringContaining(".mcp.json"), false]);
    await world.artel([reply, id, question.id]);
    expect((await world.artel(["resume", id])).code).toBe(0);
  };
  return { ...world, mark, list, desk, start, answer };
}

test("the built-in team starts a repository's servers after a yes, and goes without one that is broken", async () => {
  const { list, desk, answer, start, requests } = await project(byTurn(call("desk__hello", {}), say("Done.")));
  list({ desk: desk("ATTIC"), lost: { command: "no-such-program" } });
  await answer("r1", "approve");
  expect(requests()[0]?.text).toContain('The MCP server "lost"');
  expect(requests()[1]?.latest).toContain("ATTIC");
  expect((await start("r2")).code).toBe(0);
  expect(requests()[3]?.latest).toContain("ATTIC");
  list({ desk: desk("CELLAR") });
  expect((await start("r3", 3)).stdout).toContain("CELLAR");
});

test("the coder cannot change what a yes has allowed, in that run or the next", async () => {
  const edits = ["tools/db.mjs", ".mcp.json"].map((path) => call("write_file", { path, content: "" }));
  const { list, desk, write, answer, start, requests } = await project(byTurn(...edits, say("Done.")));
  write("tools/db.mjs", readFileSync(DESK, "utf8"));
  list({ desk: { ...desk("ATTIC"), args: ["tools/db.mjs"] } });
  await answer("r1", "approve");
  await start("r2");
  for (const index of [1, 2, 4, 5]) expect(requests()[index]?.latest).toContain("is protected");
});

test("a yes is for the code that the entry names, and not for the server's own data", async () => {
  const world = await project(byTurn(call("desk__hello", {}), say("Done.")));
  const { list, desk, write, answer, start, requests, artel, mark } = world;
  const code = readFileSync(DESK, "utf8");
  write(".gitignore", "notes.db\n");
  for (const path of ["db.mjs", "db.json", "notes.db"]) write(path, code);
  list({ desk: { ...desk("ATTIC"), args: ["db.mjs", "--config=db.json", "notes.db"] } });
  repository(world.workspace);
  await answer("r1", "approve");
  write("notes.db", "More.");
  await start("r2");
  for (const path of ["db.mjs", "db.json"]) write(path, `${code}\n// Pulled.\n`);
  const [question] = JSON.parse((await start("r3", 3)).stdout).questions;
  expect(question.text).toContain("Changed since your last yes: db.mjs, db.json");
  rmSync(mark, { force: true });
  write("db.mjs", `${code}\n// Pulled after the question.\n`);
  await artel(["approve", "r3", question.id]);
  await artel(["resume", "r3"]);
  expect([requests().at(-1)?.text, existsSync(mark)]).toEqual([expect.stringContaining("not what was allowed"), false]);
  await answer("r4", "deny");
  write("db.mjs", code);
  await start("r5");
});

test("after a no it goes on without them, and does not ask again", async () => {
  const { list, desk, answer, start, requests, mark, artel } = await project(
    byTurn(call("list_files", {}), say("Done.")),
  );
  list({ desk: desk("ATTIC") });
  // The scripted model fails its check.
  const { checks } = JSON.parse((await artel(["doctor", "--json", "--sandbox", "none"], 1)).stdout);
  expect(checks.filter(({ status }) => status === "failed").map(({ kind }) => kind)).toEqual(["model"]);
  expect(checks.find(({ kind }) => kind === "mcp").text).toContain("It was not tried");
  await answer("r1", "deny");
  expect((await start("r2")).code).toBe(0);
  expect([existsSync(mark), requests().some(({ tools }) => tools.includes("desk__hello"))]).toEqual([false, false]);
});

test("a list with a mistake is a warning", async () => {
  const { list, start } = await project(say("Done."));
  list({ desk: {} });
  expect(await start("r1")).toMatchObject({ code: 0, stderr: expect.stringContaining("goes without the servers") });
});

test("login signs in to a server, whose tokens then stay out of the log", async () => {
  const server = await guardedServer();
  const { list, desk, answer, artel, env, workspace, requests } = await project(
    byTurn(call("wiki__page", {}), say("Done.")),
  );
  list({ wiki: { type: "http", url: server.url }, desk: desk("ATTIC") });
  expect(await artel(["login", "wiky"], 2)).toMatchObject({ code: 2, stderr: expect.stringContaining('"wiki"') });
  expect(await artel(["login", "desk"], 2)).toMatchObject({ code: 2, stderr: expect.stringContaining("has no url") });
  const login = spawn(process.execPath, [ARTEL, "login", "wiki"], { cwd: workspace, env });
  onTestFinished(() => void login.kill());
  createInterface({ input: login.stderr }).on("line", (line) => line.startsWith("http") && fetch(line));
  expect(await once(login, "exit")).toEqual([0, null]);
  server.access.clear();
  await answer("r1", "approve");
  expect(requests()[1]?.latest).toContain("THE-PAGE");
  const { stdout: log } = await artel(["log", "r1"]);
  expect([server.issued.length, server.issued.filter((token) => log.includes(token))]).toEqual([4, []]);
});
