import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { addTeam, PARCEL } from "../e2e/returns.fixture.ts";
import { scene } from "../support/scene.ts";
import { lacksKafka } from "./broker.mjs";
import { clusterOf, sharedBroker } from "./cluster.ts";

describe.skipIf(lacksKafka())("child runs on Kafka", () => {
  const broker = sharedBroker();

  test("another gateway lists them, and sends to their holder, whatever partition their own ids would have", async () => {
    const world = await scene({ plan: [{ id: "all", each: [1, 2, 3], team: "./desk.json" }] }, {});
    addTeam(world, "desk", PARCEL);
    const { runs, gateway, start, worker, reaches } = await clusterOf(world, broker.brokers);
    const holder = "r".repeat(128);
    const children = [1, 2, 3].map((place) => `${holder}.child-${place}`);
    const other = await gateway();
    worker();
    await runs.submit(start(holder));
    await reaches(holder, "waiting");
    for (const run of children)
      await expect(other.submit({ type: "cancel", id: randomUUID(), run })).rejects.toThrow("is the step");

    const first = await other.list({ limit: 2, withChildRuns: true });
    const second = await other.list({ limit: 2, withChildRuns: true, cursor: first.next });
    expect([...first.runs, ...second.runs].map(({ id }) => id)).toEqual([holder, ...children]);
    expect((await other.list({ limit: 9, withChildRuns: true, team: "desk" })).runs).toMatchObject(
      children.map((id) => ({ id, parent: holder, awaits: { for: ["parcel"] } })),
    );

    await other.submit({ type: "send", id: randomUUID(), run: `${holder}.child-2`, name: "parcel", data: 7 });
    expect((await reaches(holder, "completed")).output).toEqual([7, 7, 7]);
    await expect(other.delete(`${holder}.child-1`)).rejects.toThrow("is the step");
  });
});
