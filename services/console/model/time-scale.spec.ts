import { describe, expect, it } from "vitest";
import { timeScale } from "./time-scale.ts";

const HOUR_MS = 3_600_000;

describe("timeScale", () => {
  it("is linear while something works", () => {
    const scale = timeScale({ fromMs: 1000, toMs: 5000 }, []);
    expect([1000, 2000, 5000].map(scale.place)).toEqual([0, 0.25, 1]);
  });

  it("keeps the work in view around an hour's wait, and still tells the true time", () => {
    const scale = timeScale({ fromMs: 0, toMs: HOUR_MS + 20_000 }, [{ fromMs: 10_000, toMs: HOUR_MS + 10_000 }]);
    expect(scale.place(10_000)).toBeGreaterThan(0.45);
    expect(scale.timeAt(scale.place(HOUR_MS + 15_000))).toBeCloseTo(HOUR_MS + 15_000);
  });

  it("places a run that took no time", () => {
    expect(timeScale({ fromMs: 7, toMs: 7 }, []).place(7)).toBe(0);
  });
});
