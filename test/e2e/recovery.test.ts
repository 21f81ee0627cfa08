import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { ARTEL, all, byTurn, call, hang, httpError, inOrder, say, scene, shellTool, until } from "../support/scene.ts";

const plan = [
  { id: "research", role: "researcher", task: "Research." },
  { id: "write", role: "writer", task: "Write.", needs: ["research"] },
];

test("after kill -9, only the model call in flight is made again", async () => {
  const { start, runArgs, resume, requests } = await scene(
    { plan },
    { researcher: say("Notes."), writer: inOrder(hang, say("Article.")) },
  );
  const first = start(runArgs());
  await until(() => requests("writer").length);
  await first.kill();
  expect((await resume()).output).toBe("Article.");
  expect(requests().map(({ model }) => model)).toEqual(["researcher", "writer", "writer"]);
  expect(requests("writer")[1]?.body).toEqual(requests("writer")[0]?.body);
});

test.each([
  ["once", 1],
  ["idempotent", 2],
])("a call with the effect %s that kill -9 cut off is made %i time(s)", async (effect, times) => {
  const pay = shellTool('echo "$ARTEL_IDEMPOTENCY_KEY" >> keys; [ "$(wc -l < keys)" -gt 1 ] || sleep 100', { effect });
  const world = await scene(
    { roles: { clerk: { tools: ["pay"] } }, tools: { pay } },
    { clerk: byTurn(call("pay"), say("Done.")) },
  );
  world.write("keys", "");
  const first = world.start(world.runArgs());
  const key = await until(() => world.read("keys"));
  await first.kill();
  await world.resume();
  expect(world.read("keys")).toBe(key.repeat(times));
  expect(world.requests()[1]?.latest.includes("unknown")).toBe(effect === "once");
});

test("a backoff and its count of tries outlive the process", async () => {
  const world = await scene(
    { roles: { agent: { retries: 1 } } },
    { agent: inOrder(httpError(429, { "retry-after": "3" }), httpError(503)) },
  );
  const first = world.start(world.runArgs());
  await until(() => world.requests()[0]?.isOpen === false);
  await until(async () => (await world.events()).some(({ type }) => type === "model.failed"));
  await first.kill();
  expect((await world.artel(world.runArgs(), 1)).stdout).toContain("tried 2 times");
  const events = await world.events();
  const [failed] = events.flatMap((event) => (event.type === "model.failed" ? event.data : []));
  const retried = events.filter(({ type }) => type === "model.requested")[1];
  // A timer may fire a millisecond before the clock shows its time.
  expect(Date.parse(retried?.at ?? "") + 5).toBeGreaterThanOrEqual(Date.parse(failed?.retryAt ?? ""));
});

test("a call that queues for its provider is not sent once the budget is spent", async () => {
  const team = {
    providers: { openai: { concurrency: 1 } },
    limits: { tokens: 300 },
    roles: { lead: { delegates: ["worker"] } },
  };
  const children = all(...Array.from({ length: 6 }, () => call("delegate", { role: "worker", task: "Work." })));
  const world = await scene(team, { lead: byTurn(children, say("Done.")), worker: say("Worked.") });
  expect((await world.run(1)).error?.code).toBe("budget_exceeded");
  expect(world.requests()).toHaveLength(3);
  world.writeTeam({ ...team, limits: {} });
  expect((await world.resume(0, "r1", "-t", world.teamFile)).usage.modelCalls).toBe(8);
});

test("a disk that fills up stops the run with the remedy, and it resumes whole", async () => {
  const team = {
    roles: { agent: { tools: ["fill"] } },
    tools: { fill: shellTool("head -c 600000 /dev/urandom | base64") },
  };
  const world = await scene(team, { agent: byTurn(call("fill"), say("Done.")) });
  // A limit on file size fails the write as a full disk does, and needs no root.
  const limited = spawn(
    "sh",
    ["-c", `trap '' XFSZ; ulimit -f 600; exec "$@"`, "sh", process.execPath, ARTEL, ...world.runArgs()],
    { cwd: world.workspace, env: world.env },
  );
  const [stderr] = await Promise.all([text(limited.stderr), text(limited.stdout), once(limited, "close")]);
  expect(stderr).toMatch(/log\.db.*Nothing recorded is lost/);
  expect(stderr).not.toMatch(/\n\s+at /);
  expect((await world.resume()).output).toBe("Done.");
  expect(world.requests()).toHaveLength(2);
});
