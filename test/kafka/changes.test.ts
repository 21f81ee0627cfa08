import { join } from "node:path";
import { describe, test } from "vitest";
import { expectChangesServed, twoSteps } from "../e2e/changes.fixture.ts";
import { startGateway } from "../e2e/gateway.fixture.ts";
import { lacksKafka } from "./broker.mjs";
import { clusterOf, sharedBroker } from "./cluster.ts";

describe.skipIf(lacksKafka())("changes on Kafka", () => {
  const broker = sharedBroker();

  test("a gateway shows, forks and undoes what a worker with another data folder recorded", async () => {
    const world = await twoSteps();
    const { flags, env, worker } = await clusterOf(world, broker.brokers);
    worker("--workspaces", join(world.root, "workspaces"), "--data", join(world.root, "worker"));
    await expectChangesServed(world, await startGateway(world, { command: ["gateway", ...flags], env }));
  });
});
