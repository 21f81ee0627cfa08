import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { tryLock } from "../log/sqlite/driver/index.ts";
import { createWorkspaces } from "./index.ts";
import { lockFileOf } from "./machine-lock.ts";
import { never, setUp } from "./workspace.fixture.ts";

test("turns go in the order they were asked for, across data folders and links, and leave no file", async () => {
  const { root, workspace, task, port } = setUp();
  const { claim } = task("a", "exclusive");
  symlinkSync(workspace, join(root, "link"));
  const other = createWorkspaces({ data: join(root, "other") });
  const order: string[] = [];
  await Promise.all(
    [0, 1, 2, 3].map(async (n) => {
      const lease = await (n % 2
        ? other.acquire({ ...claim, workspace: join(root, "link") }, never)
        : port().acquire(claim, never));
      order.push(`in ${n}`);
      await sleep(5);
      order.push(`out ${n}`);
      await lease.release();
    }),
  );
  expect(order).toEqual([0, 1, 2, 3].flatMap((n) => [`in ${n}`, `out ${n}`]));
  expect([readdirSync(workspace), existsSync(lockFileOf(workspace))]).toEqual([[], false]);
});

test("a waiter that gives up holds nothing, and a shared task never waits", async () => {
  const { task, port } = setUp();
  const { claim } = task("a", "exclusive");
  const first = await port().acquire(claim, never);
  const control = new AbortController();
  const second = port().acquire(claim, control.signal);
  const third = port().acquire(claim, never);
  await task("reader", "shared").holding(async () => control.abort());
  await expect(second).rejects.toThrow();
  await first.release();
  await (await third).release();
});

test("on a server, a lock that another process keeps holds nobody up", async () => {
  const { workspace, data, task, port } = setUp();
  const { claim } = task("a", "exclusive");
  const lock = tryLock(lockFileOf(workspace));
  await (await createWorkspaces({ data, sharedAcrossProcesses: false }).acquire(claim, never)).release();
  await expect(port().acquire(claim, AbortSignal.timeout(100))).rejects.toThrow();
  lock?.release();
  await (await port().acquire(claim, never)).release();
});
