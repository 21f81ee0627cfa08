import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scene, scratchFolder, shellTool, until } from "../support/scene.ts";
import { lacksKafka } from "./broker.mjs";
import { clusterOf, sharedBroker } from "./cluster.ts";

describe.skipIf(lacksKafka())("a worker that takes over after a question's time", () => {
  const broker = sharedBroker();

  test("counts a reply that was accepted in time, behind its own recovery and an earlier `expire`", async () => {
    const go = join(scratchFolder(), "go");
    const plan = [
      { id: "answered", ask: "Well?", expires: "10s" },
      { id: "busy", tool: "busy" },
    ];
    const tools = { busy: shellTool(`while [ ! -e "${go}" ]; do sleep 0.1; done`, { effect: "none" }) };
    const cluster = await clusterOf(await scene({ plan, tools }, {}), broker.brokers);
    const { runs, start, worker, reaches, records } = cluster;
    const first = worker();
    for (const run of ["replied", "ignored"]) await runs.submit(start(run));
    const questionOf = (run: string) => until(async () => (await runs.summary(run)).questions[0]);
    const replied = await questionOf("replied");
    const ignored = await questionOf("ignored");
    await first.kill();
    const approval = { type: "reply", id: "yes", reply: { approve: true } } as const;
    await runs.submit({ type: "expire", id: "early", run: "replied" });
    await runs.submit({ ...approval, run: "replied", question: replied.id });

    await until(() => [replied, ignored].every(({ expiresAt }) => Date.now() > Date.parse(expiresAt)));
    const backdated = { ...approval, id: "late", run: "ignored", question: ignored.id, acceptedMs: 1 };
    await expect(runs.submit(backdated)).rejects.toThrow(/expired at/);
    await runs.store.post(backdated);
    await runs.submit({ type: "resume", id: "resume", run: "ignored" });
    writeFileSync(go, "");
    worker();
    await reaches("replied", "completed");
    expect((await reaches("ignored", "failed")).error?.code).toBe("expired");
    expect(await until(async () => (await records("dead-letters"))[0])).toMatchObject({
      reason: expect.stringContaining("expired at"),
    });
  });
});
