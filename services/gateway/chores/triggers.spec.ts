import { expect, test } from "vitest";
import { ticksDue } from "./triggers.ts";

const ticks = (cron: string, after: string, up: string, now: string) =>
  ticksDue({ cron, timezone: "Europe/Berlin" }, ...[after, up, now].map(Date.parse)).map((tick) =>
    tick.toISOString().slice(5, 16),
  );

test("a time that the clocks skip, or pass twice, has one tick", () => {
  expect(ticks("30 2 * * *", "2026-03-28", "2026-03-28", "2026-03-30T12:00Z")).toEqual([
    "03-28T01:30",
    "03-29T01:00",
    "03-30T00:30",
  ]);
  expect(ticks("30 2 * * *", "2026-10-24", "2026-10-24", "2026-10-26T12:00Z")).toEqual([
    "10-24T00:30",
    "10-25T00:30",
    "10-26T01:30",
  ]);
  expect(ticks("30 2 * * *", "2026-10-25T00:30Z", "2026-10-25T01:45Z", "2026-10-25T12:00Z")).toEqual([]);
});

test("of the ticks that were missed, only the last is made up", () => {
  expect(ticks("0 9 * * *", "2026-01-01", "2026-01-09", "2026-01-10")).toEqual(["01-08T08:00", "01-09T08:00"]);
});

test("a clock that is set back brings no tick again", () => {
  expect(ticks("0 9 * * *", "2026-01-09T08:00Z", "2026-01-01", "2026-01-09T09:00Z")).toEqual([]);
});
