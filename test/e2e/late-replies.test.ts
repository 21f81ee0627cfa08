import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SqliteStore } from "../../packages/log/sqlite/sqlite-store.ts";
import { scene, shellTool, until } from "../support/scene.ts";
import { startGateway } from "./gateway.fixture.ts";

/** A question that has expired, and in the inbox an `expire` and then a reply, as an owner that died leaves them. */
async function leftInInbox(msAfterExpiry: number) {
  const world = await scene({ plan: [{ id: "ok", ask: "Well?", expires: "1ms" }] }, {});
  const [{ id: question, expiresAt }] = (await world.run(3)).questions;
  const store = new SqliteStore(world.data);
  await store.post({ type: "expire", id: "expire", run: "r1" });
  const reply = { type: "reply", id: "reply", run: "r1", question, reply: { approve: true }, acceptedMs: 0 } as const;
  await store.post(reply, Date.parse(expiresAt) + msAfterExpiry);
  store.close();
  return world;
}

test("a reply that was accepted in time counts at a later resume", async () => {
  expect((await (await leftInInbox(-1)).resume()).status).toBe("completed");
});

test("it counts for a server that comes to expire the question", async () => {
  await (await startGateway(await leftInInbox(-1))).reaches("completed");
});

test("a late one does not, whatever time it names itself", async () => {
  expect((await (await leftInInbox(0)).resume(1)).error?.code).toBe("expired");
});

test("a reply to a run whose owner is suspended counts when that wakes", async () => {
  const plan = [
    { id: "ok", ask: "Well?", expires: "5s" },
    { id: "busy", tool: "busy" },
  ];
  const tools = { busy: shellTool("while [ ! -e go ]; do sleep 0.1; done", { effect: "none" }) };
  const world = await scene({ plan, tools }, {});
  const gateway = await startGateway(world);
  const owner = world.start(world.runArgs());
  const { id } = await until(async () => (await gateway.read("/v1/runs/r1")).questions?.[0]);
  await until(async () => (await (await gateway.get("/v1/runs/r1/log")).text()).includes("tool.started"));
  owner.child.kill("SIGSTOP");
  writeFileSync(join(world.workspace, "go"), "");
  // The gateway waits five seconds for the owner, so the question is overdue when it answers.
  expect((await gateway.post(`/v1/runs/r1/questions/${id}`, { approve: true })).status).toBe(202);
  owner.child.kill("SIGCONT");
  expect((await owner.done).code).toBe(0);
});
