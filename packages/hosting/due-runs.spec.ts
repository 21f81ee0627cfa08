import { expect, onTestFinished, test } from "vitest";
import { until } from "../../test/support/scratch.ts";
import { NEVER } from "../core/state/wait.ts";
import { MemoryStore } from "../log/memory/memory-store.ts";
import { fakeClock } from "../sdk/testing/index.ts";
import { DueRuns, type Tended } from "./due-runs.ts";

/** `answer` says what becomes of a run that is tended. */
function tending(answer: (run: string) => Tended) {
  const clock = fakeClock();
  const store = new MemoryStore(clock);
  const custody = store.takeOver();
  const tended: string[] = [];
  const pages: number[] = [];
  const stop = new AbortController();
  const due: MemoryStore["due"] = (...args) => {
    const page = store.due(...args);
    pages.push(page.length);
    return page;
  };
  const tend = async (run: string, { isPausing }) => {
    tended.push(isPausing ? `${run}, pausing` : run);
    return answer(run);
  };
  const parts = { store: { due, find: (run) => store.find(run) }, clock, tend, onProblem: () => {} };
  const done = new DueRuns(parts).keepTending(stop.signal);
  onTestFinished(() => {
    stop.abort();
    return done;
  });
  return {
    ...{ clock, tended, pages },
    async list(id: string, seq: number, dueMs: number) {
      const journal = await (await custody.claim(id)).open();
      await journal.append({ events: [], commands: [], entry: { id, seq, dueAt: new Date(dueMs).toISOString() } });
    },
    rounds(count: number) {
      const from = pages.length;
      return until(() => pages.length >= from + count);
    },
  };
}

test("runs that stay due are tended once, are read a page at a time, and hold up no other", async () => {
  const { clock, list, tended, pages, rounds } = tending(() => ({ nextMs: NEVER }));
  for (let n = 0; n < 450; n++) await list(`stuck-${n}`, 1, clock.now() - 1);
  await list("timer", 1, clock.now() + 1000);
  await until(() => tended.length >= 450);
  await rounds(18);
  expect([tended.length, new Set(tended).size, Math.max(...pages)]).toEqual([450, 450, 100]);
  clock.advance(1000);
  await list("stuck-3", 2, clock.now() - 1001);
  await until(() => tended.length === 452);
  expect(tended.slice(450).sort()).toEqual(["stuck-3", "timer"]);
});

test("a failure is tried again after pauses that double, and neither a change nor a timer waits for those", async () => {
  let nextMs = NEVER;
  const { clock, list, tended, rounds } = tending(() => ({ nextMs, hasFailed: true }));
  const after = async (ms: number) => {
    clock.advance(ms);
    await rounds(2);
    return tended.splice(0);
  };
  await list("r", 1, clock.now());
  expect([await after(0), await after(999), await after(1), await after(1000)]).toEqual([["r"], [], ["r"], []]);
  nextMs = clock.now() + 10;
  await list("r", 2, 0);
  expect(await after(0)).toEqual(["r, pausing"]);
  nextMs = NEVER;
  expect([await after(10), await after(990)]).toEqual([["r, pausing"], ["r"]]);
});
