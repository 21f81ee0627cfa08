import { randomBytes } from "node:crypto";
import { describe, expect, test } from "vitest";
import type { Event } from "../../schemas/events.ts";
import type { Batch, Journal } from "../runtime/index.ts";

/** One empty log, as the suite needs to drive it. */
export interface LogUnderTest {
  /** The present writer's journal of a run, new or not. */
  journal(run: string): Promise<Journal>;
  /** A new writer takes every run over. The former one is not told, and its journals are still used. */
  takeOver(): Promise<void>;
  /** As another process reads it. */
  read(run: string): Promise<Event[]>;
}

const AT = "2026-01-01T00:00:00.000Z";

const noted = (run: string, seq: number, text = `Note ${seq}.`): Event => ({
  ...{ v: 1, run, seq, at: AT, type: "task.noted", task: "a" },
  data: { about: "answer", text },
});

function batchOf(...events: Event[]): Batch {
  const { run: id = "", seq = 0 } = events.at(-1) ?? {};
  const entry = {
    id,
    team: "team",
    status: "running",
    title: "",
    startedAt: AT,
    updatedAt: AT,
    seq,
    openQuestions: 0,
  } as const;
  return { events, entry, commands: [] };
}

/** What every log promises. `open` is called inside each test, and cleans up when that ends. */
export function describeLogContract(name: string, open: () => Promise<LogUnderTest>): void {
  describe(`the ${name} log`, () => {
    test("gives back what was appended, in order, to readers and to the next writer", async () => {
      const log = await open();
      const journal = await log.journal("r");
      expect(journal.history).toEqual([]);
      const events = [1, 2, 3].map((seq) => noted("r", seq));
      await journal.append(batchOf(...events.slice(0, 2)));
      await journal.append(batchOf(...events.slice(2)));
      expect(await log.read("r")).toEqual(events);
      await log.takeOver();
      expect((await log.journal("r")).history).toEqual(events);
    });

    test("keeps apart the runs that append at the same moment", async () => {
      const log = await open();
      const runs = Array.from({ length: 40 }, (_, index) => `r${index}`);
      const fill = async (run: string) => {
        const journal = await log.journal(run);
        for (const seq of [1, 2, 3]) await journal.append(batchOf(noted(run, seq)));
      };
      await Promise.all(runs.map(fill));
      for (const run of runs) expect(await log.read(run)).toEqual([1, 2, 3].map((seq) => noted(run, seq)));
    });

    test("refuses an append that is not next in sequence, and stores none of it", async () => {
      const log = await open();
      for (const [run, wrong] of [
        ["gap", 3],
        ["repeat", 1],
      ] as const) {
        const journal = await log.journal(run);
        await journal.append(batchOf(noted(run, 1)));
        await expect(journal.append(batchOf(noted(run, wrong), noted(run, wrong + 1)))).rejects.toThrow();
        expect(await log.read(run)).toEqual([noted(run, 1)]);
        await log.takeOver();
      }
    });

    test("fences a former writer", async () => {
      const log = await open();
      const former = await log.journal("r");
      await former.append(batchOf(noted("r", 1)));
      await log.takeOver();
      const present = await log.journal("r");
      await expect(former.append(batchOf(noted("r", 2, "Stale.")))).rejects.toMatchObject({ code: "fenced" });
      await present.append(batchOf(noted("r", 2)));
      expect(await log.read("r")).toEqual([noted("r", 1), noted("r", 2)]);
    });

    test("keeps any text exactly, at any size", async () => {
      const log = await open();
      const texts = [
        "nul \0 lone \ud83d 'quote' \u2028 Привет 👋",
        randomBytes(2_500_000).toString("base64"),
        "я👋".repeat(400_000),
      ];
      const events = texts.map((text, index) => noted("r", index + 1, text));
      await (await log.journal("r")).append(batchOf(...events));
      expect(JSON.stringify(await log.read("r")) === JSON.stringify(events)).toBe(true);
      await log.takeOver();
      expect(JSON.stringify((await log.journal("r")).history) === JSON.stringify(events)).toBe(true);
    });
  });
}
