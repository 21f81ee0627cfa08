import { expect, test } from "vitest";
import { chanceOf, intervalOf } from "./statistics.ts";

test("the interval is Wilson's", () => {
  expect(intervalOf({ passed: 8, total: 10 }).map((end) => end.toFixed(3))).toEqual(["0.490", "0.943"]);
  expect(intervalOf({ passed: 3, total: 3 })[0]).toBeCloseTo(0.438, 2);
});

test.each([
  [3, 3, 0, 3, 0.1],
  [4, 4, 0, 4, 0.0286],
  [1, 10, 11, 14, 0.00276],
  [5, 10, 5, 10, 1],
])("%i of %i against %i of %i has the chance %f", (a, ofA, b, ofB, chance) => {
  expect(chanceOf({ passed: a, total: ofA }, { passed: b, total: ofB })).toBeCloseTo(chance, 4);
});
