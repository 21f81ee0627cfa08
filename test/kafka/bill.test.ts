import { describe, expect, test } from "vitest";
import { batchTeam, startBatchService } from "../support/batch-service.ts";
import { say, scene, until } from "../support/scene.ts";
import { lacksKafka } from "./broker.mjs";
import { clusterOf, sharedBroker } from "./cluster.ts";

describe.skipIf(lacksKafka())("the bill on Kafka", () => {
  const broker = sharedBroker();

  test("a batch outlives its worker, and another worker reuses its replies until their run is erased", async () => {
    const service = await startBatchService();
    const team = batchTeam("anthropic", service.url);
    const world = await scene(
      { ...team, roles: { agent: { ...team.roles.agent, reuse: "1d" } } },
      { agent: say("Unused.") },
    );
    const { runs, start, worker, reaches } = await clusterOf(world, broker.brokers);
    const first = worker();
    await runs.submit(start("r1", "Audit."));
    await reaches("r1", "waiting");
    await first.kill();
    service.hasEnded = true;
    const second = worker();
    expect((await reaches("r1", "completed")).output).toEqual(["a", "b", "c"]);
    await second.kill("SIGTERM");

    worker("--data", `${world.data}-other`);
    await runs.submit(start("r2", "Audit."));
    expect([(await reaches("r2", "completed")).usage.reusedCalls, service.items().length]).toEqual([3, 3]);
    await runs.delete("r1");
    await until(() => runs.store.find("r1") === undefined);
    await runs.submit(start("r3", "Audit."));
    expect((await reaches("r3", "completed")).usage.batchedCalls).toBe(3);
  });
});
