import { expect, test } from "vitest";
import type { ModelOutcome } from "../core/index.ts";
import { fakeClock } from "../sdk/testing/index.ts";
import { ModelService, type Report } from "./model-service.ts";

const patient = { canStandAside: true, lastTry: undefined };
const down = { kind: "transient", message: "Down.", status: 503 } as const;
const reply: ModelOutcome = { kind: "reply", text: "", calls: [], finish: "stop" };

function away() {
  const clock = fakeClock();
  const service = new ModelService(clock);
  for (const task of ["a", "b", "c"]) service.tryEnter(task, patient)?.(down);
  /** All the calls that it lets through now. */
  const fill = () => Array.from({ length: 50 }, () => service.tryEnter("t", patient) ?? []).flat() as Report[];
  return { clock, service, fill };
}

test("a service that is away gets one call at a time, at an interval that doubles up to 30 s", () => {
  const { clock, fill } = away();
  for (const seconds of [1, 2, 4, 8, 16, 30, 30]) {
    clock.advance(seconds * 1000 - 1);
    expect(fill()).toEqual([]);
    clock.advance(1);
    expect(fill().map((report) => report(down))).toHaveLength(1);
  }
});

test("once it is back, the calls at once double", () => {
  const { clock, fill } = away();
  clock.advance(1000);
  expect([0, 1, 2, 3].map(() => fill().map((report) => report(reply)).length)).toEqual([1, 2, 4, 8]);
});

test("a Retry-After holds all calls, and then no more go at once than it took", () => {
  const clock = fakeClock();
  const service = new ModelService(clock);
  const enter = () => Array.from({ length: 10 }, () => service.tryEnter("t", patient) ?? []).flat() as Report[];
  const calls = enter();
  for (const report of calls.slice(3)) report({ ...down, status: 429, retryAfterMs: 2000 });
  for (const report of calls.slice(0, 3)) report(reply);
  clock.advance(1999);
  expect(enter()).toEqual([]);
  clock.advance(1);
  expect(enter()).toHaveLength(4);
});

test("a task that cannot wait is never held back", () => {
  expect(away().service.tryEnter("t", { ...patient, canStandAside: false })).toBeDefined();
});

test("the task that has failed least tries whether it is back", () => {
  const { clock, service } = away();
  const woken = [];
  for (const failures of [4, 0, 2]) service.sleep(() => woken.push(failures), failures);
  clock.advance(1000);
  expect(woken).toEqual([0]);
});
