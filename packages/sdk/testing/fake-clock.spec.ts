import { expect, test } from "vitest";
import { fakeClock } from "./index.ts";

test("timers fire in order, each at its own time, with those that they set", () => {
  const clock = fakeClock({ start: 0 });
  const fired: string[] = [];
  const mark = (name: string) => () => fired.push(`${name}@${clock.now()}`);
  clock.after(30, mark("late"));
  clock.after(10, () => clock.after(5, mark("nested")));
  clock.after(20, mark("first"));
  clock.after(20, mark("second"));
  clock.after(20, mark("called off"))();
  clock.advance(25);
  expect(fired).toEqual(["nested@15", "first@20", "second@20"]);
  expect(clock.now()).toBe(25);
  expect([clock.next(), clock.next()]).toEqual([true, false]);
  expect(fired.at(-1)).toBe("late@30");
});

test("time never goes back", () => {
  const clock = fakeClock({ start: new Date(1000) });
  clock.after(-5, () => {});
  clock.next();
  expect(clock.now()).toBe(1000);
  expect(() => clock.advance(-1)).toThrow(RangeError);
});

test("a timer that loops is an error, not a hang", () => {
  const clock = fakeClock();
  const again = () => clock.after(0, again);
  again();
  expect(() => clock.advance(1)).toThrow(/looping/);
});

test("the seed decides the random numbers", () => {
  const draw = (seed: number) => Array.from({ length: 100 }, fakeClock({ seed }).random);
  expect(draw(1)).toEqual(draw(1));
  expect(draw(1)).not.toEqual(draw(2));
  expect(draw(0).every((value) => value >= 0 && value < 1)).toBe(true);
});
