import { existsSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Driver from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { runFunction } from "../../packages/tools/function-tool.ts";
import { all, byTurn, call, hang, httpError, inOrder, say, scene, shellTool, until } from "../support/scene.ts";
import { startGateway } from "./gateway.fixture.ts";

const PATTERN = "^([A-Za-z0-9]+ ?)+$";
const TITLE = "An ordinary title that goes on for quite a long while before it ends!";
const DEEP = "[".repeat(10_000) + "]".repeat(10_000);
const titled = { type: "object", properties: { title: { type: "string", pattern: PATTERN } } };

test("a pattern that backtracks refuses the call or the result, and names itself", async () => {
  const world = await scene(
    {
      roles: { a: { tools: ["post"], output: titled } },
      tools: { post: shellTool("touch ran", { parameters: titled }) },
    },
    { a: byTurn(call("post", { title: TITLE }), say(JSON.stringify({ title: TITLE })), say('{"title":"Short"}')) },
  );
  expect((await world.run()).output).toEqual({ title: "Short" });
  for (const { latest } of world.requests().slice(1)) expect(latest).toContain(PATTERN);
  expect(() => world.read("ran")).toThrow();
});

test("so does a function's pattern, and a model's own glob", async () => {
  const tool = { parameters: z.object({ title: z.string().regex(new RegExp(PATTERN)) }), run: () => "Ran." };
  const run = (title: string) =>
    runFunction(tool, { tool: { parameters: titled }, args: { title } }, new AbortController().signal);
  expect([(await run(TITLE)).status, (await run("Short")).status]).toEqual(["broken", "ok"]);

  const list = all(...["*a", "{a,a}"].map((piece) => call("list_files", { glob: `${piece.repeat(32)}*b` })));
  const world = await scene({ roles: { a: { tools: ["list_files"] } } }, { a: byTurn(list, say("Done.")) });
  world.write("a".repeat(200), "");
  await world.run();
  expect(world.requests()[1]?.latest.match(/takes too long/g)).toHaveLength(2);
});

test("a reply that nests without end is sent back, and such a stream or output fails its task", async () => {
  const frame = {
    respond: (response) => response.end(`data: {"choices":[{"delta":{"reasoning_details":${DEEP}}}]}\n\n`),
  };
  const world = await scene(
    {
      plan: [
        { id: "text", role: "text" },
        { id: "stream", role: "stream" },
        { id: "print", tool: "print" },
        { id: "use", tool: "print", args: { value: { $from: "print", path: "/0" } } },
      ],
      roles: { stream: { retries: 1, patience: "1h" } },
      tools: { print: shellTool("cat deep") },
    },
    { text: byTurn(say(DEEP), call("finish", `{"result":${DEEP}}`), say("Flat.")), stream: frame },
  );
  world.write("deep", DEEP);
  const { tasks } = await world.run(1);
  expect(tasks.map(({ status }) => status)).toEqual(["completed", "failed", "completed", "failed"]);
  for (const { data } of (await world.events()).filter(({ type }) => type === "task.failed"))
    expect(data.error.message).toContain("levels deep");
  expect(world.requests("stream")).toHaveLength(2);
});

test("a reply's calls run sixteen at a time, and every page of a large file is right", async () => {
  const pages = Array.from({ length: 40 }, (_, index) =>
    call("read_file", { path: "big", line: index * 1000 + 1, lines: 1 }),
  );
  const change = call("write_file", { path: "big", content: "new\n".repeat(200_000) });
  const world = await scene(
    { roles: { a: { tools: ["read_file", "write_file"], contextTokens: 1e6 } } },
    { a: byTurn(all(...pages), all(change, pages[1]), say("Done.")) },
  );
  world.write("big", Array.from({ length: 100_000 }, (_, index) => `line ${index + 1}\n`).join(""));
  await world.run();
  expect(world.requests()[1]?.latest.match(/\tline \d+/g)).toEqual(
    pages.map((_, index) => `\tline ${index * 1000 + 1}`),
  );
  expect(world.requests()[2]?.latest).toContain("1001\tnew");
  let running = 0;
  const counts = (await world.events()).map(({ type }) => {
    running += Number(type === "tool.started") - Number(type === "tool.completed");
    return running;
  });
  expect(Math.max(...counts)).toBe(16);
});

test("while another process holds the log, a server answers, refuses writes, and loses no result", async () => {
  const pay = shellTool("touch ../../begun; until [ -e ../../go ]; do sleep 0.05; done; touch ../../paid");
  const world = await scene(
    { roles: { a: { tools: ["pay"] } }, tools: { pay } },
    { a: byTurn(call("pay"), say("Done.")) },
  );
  const gateway = await startGateway(world);
  const isThere = (name: string) => until(() => existsSync(join(world.root, name)));
  await gateway.start();
  await isThere("begun");
  const holder = new Driver(join(world.data, "log.db"));
  onTestFinished(() => void holder.close());
  holder.exec("PRAGMA busy_timeout = 10000; BEGIN IMMEDIATE");
  writeFileSync(join(world.root, "go"), "");
  await isThere("paid");
  let answered = 0;
  const writes = [gateway.start("r2"), gateway.post("/v1/runs/r1/cancel", {})].map((sent) =>
    sent.finally(() => answered++),
  );
  expect([(await gateway.get("/healthz")).status, (await gateway.get("/v1/runs/r1")).status, answered]).toEqual([
    200, 200, 0,
  ]);
  expect((await Promise.all(writes)).map(({ status }) => status)).toEqual([503, 503]);
  holder.exec("ROLLBACK");
  await gateway.reaches("completed");
  expect((await world.events()).filter(({ type }) => type === "tool.in_doubt")).toEqual([]);
});

test("the first resume after a crash tries the task that had failed", async () => {
  const world = await scene(
    { plan: ["a", "b"].map((id) => ({ id, role: id })) },
    { a: inOrder(httpError(400), say("A.")), b: inOrder(hang, say("B.")) },
  );
  const first = world.start(world.runArgs());
  await until(async () => world.requests().length === 2 && (await world.show()).tasks[0]?.status === "failed");
  await first.kill();
  expect((await world.resume()).status).toBe("completed");
});

test.each([0, 1, 100])("a log that is cut to %i bytes is damaged, not new", async (bytes) => {
  const world = await scene({}, { a: say("Done.") });
  await world.run();
  const log = join(world.data, "log.db");
  truncateSync(log, bytes);
  const { code, stdout, stderr } = await world.start(world.runArgs()).done;
  expect([code === 0, stdout + stderr]).toEqual([false, expect.stringContaining("is damaged")]);
  expect([world.requests().length, readFileSync(log).length]).toEqual([1, bytes]);
});

test("no shell reads the user's start-up files", async () => {
  const world = await scene(
    {
      roles: { a: { tools: ["bash", "own"] } },
      tools: { own: { description: "A tool.", command: ["bash", "-c", "env"] } },
    },
    { a: byTurn(all(call("bash", { command: "env; bash -c env" }), call("own")), say("Done.")) },
  );
  for (const name of [".bashrc", ".bash_profile", ".profile"])
    writeFileSync(join(world.root, name), "export HIDDEN=secret\n");
  await world.artel(world.runArgs(), 0, { HOME: world.root });
  expect(world.requests()[1]?.latest).toContain("ARTEL_IDEMPOTENCY_KEY");
  expect(world.requests()[1]?.latest).not.toContain("HIDDEN");
});

test("a run whose events are damaged can be deleted over HTTP, and its neighbour stays", async () => {
  const world = await scene({}, { agent: inOrder(say("WORDS-THAT-ROT"), say("Sound.")) });
  for (const id of ["r1", "r2"]) await world.artel(["run", "Go.", "-t", world.teamFile, "--id", id]);
  const log = join(world.data, "log.db");
  writeFileSync(log, readFileSync(log, "latin1").replaceAll("WORDS-THAT-ROT", "WORDS-THAT-RAT"), "latin1");
  expect((await world.start(["log", "r1"]).done).stderr).toContain("damaged");
  const gateway = await startGateway(world);
  expect((await gateway.send("DELETE", "/v1/runs/r1")).status).toBe(204);
  expect([(await gateway.get("/v1/runs/r1")).status, (await gateway.read("/v1/runs/r2")).output]).toEqual([
    404,
    "Sound.",
  ]);
});
