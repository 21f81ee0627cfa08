import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { processesWith, serve, uniqueSleep } from "../../packages/tools/tools.fixture.ts";
import { all, byTurn, call, say, scene, shellTool, until } from "../support/scene.ts";

const done = say("Done.");
const using = (tools: string[], rest = {}) => ({ roles: { agent: { tools, ...rest } } });

test("an agent finds, reads and changes a file, and goes on after a refusal", async () => {
  const { run, write, read, requests } = await scene(using(["search_files", "read_file", "edit_file", "write_file"]), {
    agent: byTurn(
      all(call("search_files", { pattern: "sep.*=" }), call("read_file", { path: "../teams/team.json" })),
      all(
        call("edit_file", { path: "csv.js", old: '","', new: '";"' }),
        call("write_file", { path: "docs/a.md", content: "A" }),
      ),
      done,
    ),
  });
  write("csv.js", 'const separator = ",";\n');
  await run();
  expect(requests()[1]?.latest).toMatch(/csv.js:1: const separator.*outside the workspace/s);
  expect([read("csv.js"), read("docs/a.md")]).toEqual(['const separator = ";";\n', "A"]);
});

test("a long file and a long output can both be read to their ends", async () => {
  const { run, write, requests } = await scene(using(["read_file", "bash"]), {
    agent: byTurn(
      call("read_file", { path: "long.txt" }),
      ({ latest }) => call("read_file", { path: "long.txt", offset: Number(/offset (\d+)/.exec(latest)?.[1]) }),
      call("bash", { command: "cat long.txt" }),
      ({ latest }) => call("read_result", { task: /call_\w+/.exec(latest)?.[0], offset: 30_000 }),
      done,
    ),
  });
  write("long.txt", `${"x".repeat(45_000)}THE-END`);
  await run();
  expect([1, 2, 4].map((turn) => requests()[turn]?.latest.includes("THE-END"))).toEqual([false, true, true]);
});

test("a command that times out is ended, and is in doubt with its output so far", async () => {
  const sleep = uniqueSleep();
  const { run, requests, events } = await scene(
    { ...using(["slow"]), tools: { slow: shellTool(`echo begun; ${sleep} & wait`, { timeout: "3s" }) } },
    { agent: byTurn(call("slow"), done) },
  );
  await run();
  expect(requests()[1]?.latest).toMatch(/timed out after 3s.*begun/s);
  expect((await events()).map(({ type }) => type)).toContain("tool.in_doubt");
  await until(() => processesWith(sleep).length === 0);
});

test("a command dies with a killed owner, and is repeated with the same key", async () => {
  const sleep = uniqueSleep();
  const script = `echo $ARTEL_IDEMPOTENCY_KEY >> keys; [ -e ready ] && exit; timeout 600 ${sleep} & touch ready; ${sleep}`;
  const { start, runArgs, resume, read, workspace } = await scene(
    { ...using(["job"]), tools: { job: shellTool(script, { effect: "idempotent" }) } },
    { agent: byTurn(call("job"), done) },
  );
  const owner = start(runArgs());
  await until(() => existsSync(join(workspace, "ready")));
  await owner.kill();
  await until(() => processesWith(sleep).length === 0);
  await resume();
  expect(read("keys")).toMatch(/^(\S+\n)\1$/);
});

test("cancelling from another terminal ends the run's commands", async () => {
  const sleep = uniqueSleep();
  const { start, runArgs, artel } = await scene(using(["bash"]), {
    agent: call("bash", { command: `${sleep} & wait` }),
  });
  const owner = start(runArgs());
  await until(() => processesWith(sleep).length > 0);
  await artel(["cancel", "r1"]);
  expect((await owner.done).code).toBe(1);
  await until(() => processesWith(sleep).length === 0);
});

test("fetch_url reaches a private host only if the team allows it", async () => {
  const page = (_, response) => response.setHeader("content-type", "text/html").end("<p>Open <b>hours</b></p>");
  const allowed = await serve(page);
  const other = await serve(page);
  const { run, requests } = await scene(
    { ...using(["fetch_url"]), fetch: { allow: [`127.0.0.1:${allowed.port}`] } },
    { agent: byTurn(all(call("fetch_url", { url: allowed.url }), call("fetch_url", { url: other.url })), done) },
  );
  await run();
  expect(requests()[1]?.latest).toMatch(/Open hours.*not a public address/s);
  expect(other.requests).toEqual([]);
});

test("a proposed fix is shown again if the file changes before the approval is acted on", async () => {
  const { run, resume, artel, write, read } = await scene(
    { ...using(["propose_fix"]), protect: ["tools/**"] },
    { agent: byTurn(call("propose_fix", { path: "tools/m.py", problem: "It is wrong.", content: "mended\n" }), done) },
  );
  write("tools/m.py", "broken\n");
  const [first] = (await run(3)).questions;
  await artel(["approve", "r1", first.id]);
  write("tools/m.py", "changed\n");
  const [second] = (await resume(3)).questions;
  expect([first.text, second.text]).toEqual([
    expect.stringContaining("-broken\n+mended"),
    expect.stringContaining("-changed\n+mended"),
  ]);
  await artel(["approve", "r1", second.id]);
  await resume();
  expect(read("tools/m.py")).toBe("mended\n");
});
