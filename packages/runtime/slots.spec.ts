import { expect, test } from "vitest";
import { Line } from "./slots.ts";

/** Releases whichever has the one slot, and gives the order in which they got it. */
function served(joins: [name: string, isUrgent?: boolean][]) {
  const line = new Line();
  const slots = joins.map(([name, isUrgent]) => ({ name, slot: line.join(1, { share: { name: name[0] }, isUrgent }) }));
  return joins.map(() => {
    const holder = slots.find(({ slot }) => slot.isGranted);
    holder?.slot.release();
    return holder?.name;
  });
}

test("slots go round the tenants, and what is urgent passes only its own tenant's", () => {
  expect(served([["a1"], ["a2"], ["a3"], ["a4", true], ["b1"], ["b2"], ["c1"]]).join()).toBe("a1,a4,b1,c1,a2,b2,a3");
});

test("a tenant at its bound leaves free slots to others", () => {
  const line = new Line();
  const [first, second, other] = ["a", "a", "b"].map((name) => line.join(5, { share: { name, limit: 1 } }));
  expect([first, second, other].map((slot) => slot.isGranted)).toEqual([true, false, true]);
  other.release();
  expect(second.isGranted).toBe(false);
  first.release();
  expect(second.isGranted).toBe(true);
});
