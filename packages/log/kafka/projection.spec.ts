import { expect, onTestFinished, test } from "vitest";
import type { Event } from "../../../schemas/events.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { type Fact, Projection } from "./projection.ts";
import { takeProjectionFile } from "./projection-file.ts";

test("a page holds many small events but only one large one, and the pages make up the whole run", () => {
  const file = takeProjectionFile(scratchFolder(), "artel");
  onTestFinished(() => file.close());
  const projection = new Projection(file.database);
  const large = "x".repeat(100_000);
  const events = [large, large, "a", "b", large, ...Array(100).fill("c")].map(
    (text, index): Event => ({
      ...{ v: 1, run: "r1", seq: index + 1, at: "2026-01-01T00:00:00.000Z", type: "task.noted", task: "a" },
      data: { about: "answer", text },
    }),
  );
  const facts = events.map(
    (stamp, offset): Fact => ({ kind: "event", offset, stamp, json: JSON.stringify(stamp), entry: undefined }),
  );
  projection.apply([{ source: "events", partition: 0, facts, next: facts.length }]);

  expect([0, 1, 2, 5, 105].map((after) => projection.pageAfter("r1", after).events.length)).toEqual([1, 1, 3, 64, 0]);
  expect([...projection.events("r1")]).toEqual(events);
});
