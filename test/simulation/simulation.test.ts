import { expect, test } from "vitest";
import { EVENT_DATA } from "../../schemas/events.ts";
import { simulate } from "./seeds.ts";

const RUNS = 600;
const MOST_RUNS = 6000;

test(`${RUNS} random runs keep every promise`, { timeout: MOST_RUNS * 200 }, async () => {
  // A simulation that reaches only part of the product proves little, so it goes on until it has met every event.
  const unseen = new Set(Object.keys(EVENT_DATA));
  for (let runs = 0; runs < RUNS || (unseen.size > 0 && runs < MOST_RUNS); runs++)
    for (const { type } of await simulate(runs)) unseen.delete(type);
  expect([...unseen]).toEqual([]);
});

test("a seed repeats its run exactly", async () => {
  for (let seed = 0; seed < 10; seed++) expect(await simulate(seed)).toEqual(await simulate(seed));
});
