import { cpSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { returnTeam } from "../e2e/backup.fixture.ts";
import { startGateway } from "../e2e/gateway.fixture.ts";
import { scene } from "../support/scene.ts";
import { lacksKafka, newPrefix, ownBroker } from "./broker.mjs";

describe.skipIf(lacksKafka({ own: true }))("a broker whose disk is restored", () => {
  test("has its waits as they stood, and repeats what came later", { timeout: 300_000 }, async () => {
    const broker = await ownBroker();
    onTestFinished(() => broker.close());
    const { team, calls } = returnTeam();
    const world = await scene(team, {});
    const flags = ["--kafka", broker.brokers, "--prefix", newPrefix()];
    const env = { ARTEL_KAFKA_PARTITIONS: "2" };
    const copy = join(world.root, "copy");
    const startAll = async () => {
      const worker = world.start(["worker", ...flags], env);
      const gateway = await startGateway(world, { command: ["gateway", ...flags], env });
      const stopAll = async () => {
        await Promise.all([gateway.process.kill("SIGTERM"), worker.kill("SIGTERM")]);
        await broker.stop();
      };
      const finish = async () => {
        await gateway.post("/v1/runs/r1/send", { name: "parcel" });
        return gateway.reaches("completed");
      };
      return { ...gateway, stopAll, finish };
    };
    const first = await startAll();
    await first.start();
    const { waits } = await first.reaches("waiting");
    await first.stopAll();
    cpSync(broker.folder, copy, { recursive: true });
    await broker.start();
    const second = await startAll();
    await second.finish();
    await second.stopAll();

    rmSync(broker.folder, { recursive: true });
    renameSync(copy, broker.folder);
    await broker.start();
    await world.artel(["rebuild", ...flags], 0, env);
    const third = await startAll();
    expect(await third.read("/v1/runs/r1")).toMatchObject({ waits, effects: [{ tool: "label", outcome: "done" }] });
    const { effects } = await third.finish();
    expect(calls().map(([tool]) => tool)).toEqual(["label", "refund", "mail", "refund", "mail"]);
    expect([calls()[1][1], calls()[3][1]]).toEqual([effects[1].key, effects[1].key]);
  });
});
