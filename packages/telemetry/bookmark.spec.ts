import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Event } from "../../schemas/events.ts";
import { scratchFolder } from "../../test/support/scratch.ts";
import { Bookmark } from "./bookmark.ts";

const history = (length: number, ...recoveries: number[]) =>
  Array.from(
    { length },
    (_, index) => ({ type: recoveries.includes(index + 1) ? "run.recovered" : "task.noted" }) as Event,
  );
const newPath = () => join(scratchFolder(), "traces", "trace");

test("what a killed holder had not exported is owed, through further kills, and nothing once it has let go", () => {
  const path = newPath();
  new Bookmark(path, []).advance(4);
  expect(new Bookmark(path, history(9)).owedAfter).toBe(4);
  const third = new Bookmark(path, history(12, 10));
  expect(third.owedAfter).toBe(4);
  third.release();
  expect(new Bookmark(path, history(15, 10, 13)).owedAfter).toBe(15);
});

test("a holder that thaws finds that it has lost the run, and leaves its heir's file alone", () => {
  const path = newPath();
  const frozen = new Bookmark(path, []);
  const heir = new Bookmark(path, history(9));
  frozen.advance(9);
  frozen.release();
  expect([frozen.isLost, heir.isLost, existsSync(path)]).toEqual([true, false, true]);
});

test("a file is not trusted once a worker elsewhere has recovered the run, or if it was cut short", () => {
  const path = newPath();
  new Bookmark(path, []).advance(4);
  expect(new Bookmark(path, history(20, 10)).owedAfter).toBe(20);
  writeFileSync(path, '{"v":1,');
  expect(new Bookmark(path, history(25)).owedAfter).toBe(25);
});
