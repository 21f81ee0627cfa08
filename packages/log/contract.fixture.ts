import { randomBytes } from "node:crypto";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { ArtelError } from "../../schemas/errors.ts";
import type { Event } from "../../schemas/events.ts";
import { until } from "../../test/support/scratch.ts";
import { entryOf, RunState } from "../core/index.ts";
import { story } from "../core/story.fixture.ts";
import { remainsOf } from "../hosting/adapters.ts";
import type { Custody, Delivery } from "../hosting/custody.ts";
import type { Store } from "../hosting/store.ts";
import type { Batch } from "../runtime/index.ts";

/** One empty log, as the suite needs to drive it. */
export interface LogUnderTest {
  /** As a process that writes nothing has it. */
  readonly store: Store;
  /** A new writer takes every run over. The former one is not told, and its journals are still used. */
  takeOver(): Promise<Custody>;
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

/** The whole log of a run that is at work, waits for a person, or has completed. */
function wholeRun(run: string, status: "running" | "waiting" | "completed", { name = "team", ...brief } = {}): Batch {
  const plan = [status === "waiting" ? { id: "a", ask: "Well?", expires: "1d" } : { id: "a", role: "a" }];
  const told = story({ name, plan, roles: { a: {} } }, brief);
  if (status === "completed") told.says("a", "Done.");
  const events = told.log.map((event) => ({ ...event, run }));
  return { events, entry: entryOf(RunState.from(events)), commands: [] };
}

async function drive({ store, takeOver }: LogUnderTest) {
  let custody = await takeOver();
  const log = {
    store,
    claim: (run: string) => custody.claim(run, "serve"),
    journal: async (run: string) => (await log.claim(run)).open(),
    leftRuns: () => custody.leftRuns(),
    async takeOver() {
      custody = await takeOver();
    },
    async read(run: string, after?: number) {
      await store.catchUp?.(run);
      return [...store.read(run, after)];
    },
    /** Stores a run, and lets go of it. */
    async add(batch: Batch) {
      const claim = await custody.claim(batch.entry.id, batch.isCopy ? "record" : "serve");
      await (await claim.open()).append(batch);
      await claim.release({ rests: batch.entry.status !== "running" });
      await store.catchUp?.(batch.entry.id);
    },
    /** Claims the run as an owner would, and gathers the commands that come for it. */
    async hear(run: string) {
      const heard: Delivery[] = [];
      onTestFinished(custody.follow((delivery) => heard.push(delivery), expect.unreachable));
      const claim = await log.claim(run);
      heard.unshift(...claim.posted);
      return { heard, claim, ids: () => heard.map(({ command }) => command.id) };
    },
  };
  return log;
}

const cancel = (id: string) => ({ type: "cancel", id, run: "r" }) as const;

/** What every log promises. `openLog` is called inside each test, and cleans up when that ends. */
export function describeLogContract(name: string, openLog: () => Promise<LogUnderTest>): void {
  const open = async () => drive(await openLog());

  describe(`the ${name} log`, () => {
    test("gives back what was appended, in order, to readers and to the next writer", async () => {
      const log = await open();
      const journal = await log.journal("r");
      expect(journal.history).toEqual([]);
      const events = [1, 2, 3].map((seq) => noted("r", seq));
      await journal.append(batchOf(...events.slice(0, 2)));
      await journal.append(batchOf(...events.slice(2)));
      expect(await log.read("r")).toEqual(events);
      expect(await log.read("r", 2)).toEqual(events.slice(2));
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

    test("finds a run by its id, its folder and the time at which it is due", async () => {
      const log = await open();
      const waiting = wholeRun("waiting", "waiting");
      await log.add(waiting);
      await log.add(wholeRun("done", "completed"));
      expect(log.store.find("waiting")?.entry).toEqual(waiting.entry);
      expect(log.store.find("other")).toBeUndefined();
      expect(log.store.near("/w").sort()).toEqual(["done", "waiting"]);
      const dueMs = Date.parse(waiting.entry.dueAt as string);
      expect(log.store.due(new Date(dueMs - 1).toISOString(), 9)).toEqual([]);
      const now = new Date(dueMs).toISOString();
      expect(log.store.due(now, 9)).toMatchObject([{ id: "waiting", seq: waiting.entry.seq }]);
      for (const run of ["second", "third"]) await log.add(wholeRun(run, "waiting"));
      const page = log.store.due(now, 2);
      expect([...page, ...log.store.due(now, 2, page[1])].map(({ id }) => id)).toEqual(["third", "second", "waiting"]);
      expect(await log.store.isAttended("done")).toBe(false);
    });

    test("lists runs in pages, newest first, and by each filter", async () => {
      const log = await open();
      await log.add(wholeRun("a", "completed", { request: "Refund the kettle." }));
      await log.add(wholeRun("b", "waiting", { name: "returns" }));
      await log.add(wholeRun("c", "completed", { context: { shop: "north" } }));
      const first = log.store.list(2, undefined);
      expect(first.ids).toEqual(["c", "b"]);
      expect(log.store.list(2, first.next)).toEqual({ ids: ["a"] });
      const filters = [{ status: "completed" }, { team: "returns" }, { context: { shop: "north" } }, { q: "kettle" }];
      expect(filters.map((filter) => log.store.list(9, undefined, filter).ids)).toEqual([
        ["c", "a"],
        ["b"],
        ["c"],
        ["a"],
      ]);
      expect(() => log.store.list(2, "no cursor")).toThrow("not one of this list");
    });

    test("lists the runs that ask, without those that wait for a time", async () => {
      const log = await open();
      await log.add(wholeRun("a", "waiting"));
      await log.add(wholeRun("b", "waiting", { name: "returns" }));
      const events = story({ name: "returns", plan: [{ id: "a", wait: "3d" }] }).log.map((each) => ({
        ...each,
        run: "c",
      }));
      await log.add({ events, entry: entryOf(RunState.from(events)), commands: [] });
      expect(log.store.list(9, undefined, { status: "waiting" }).ids).toEqual(["c", "b", "a"]);
      const first = log.store.list(1, undefined, { asks: true });
      expect(first.ids).toEqual(["b"]);
      expect(log.store.list(1, first.next, { asks: true })).toEqual({ ids: ["a"] });
      expect(log.store.list(9, undefined, { asks: true, team: "returns" }).ids).toEqual(["b"]);
      expect(log.store.list(9, undefined, { asks: true, status: "running" }).ids).toEqual([]);
    });

    test("lists the runs that ask anybody, or one of a person's groups", async () => {
      const log = await open();
      const asking = { legal: [["law", "board"]], finance: [["pay"], ["pay"]], mixed: [["pay"], undefined] };
      for (const [run, steps] of Object.entries({ ...asking, anybody: [undefined] })) {
        const plan = steps.map((groups, place) => ({ id: `s${place}`, ask: "Go on?", groups }));
        const events = story({ name: "returns", plan }).log.map((each) => ({ ...each, run }));
        await log.add({ events, entry: entryOf(RunState.from(events)), commands: [] });
      }
      const asked = (...memberOf: string[]) => log.store.list(9, undefined, { asks: true, memberOf }).ids;
      expect(asked("board", "other")).toEqual(["anybody", "mixed", "legal"]);
      expect(asked("pay")).toEqual(["anybody", "mixed", "finance"]);
      expect([asked(), asked("groups", "2", "[]")]).toEqual(Array(2).fill(["anybody", "mixed"]));
      expect(log.store.find("finance")?.entry.askedOf).toEqual([{ groups: ["pay"], count: 2 }]);
    });

    test("tells a watcher of an append", async () => {
      const log = await open();
      const journal = await log.journal("r");
      await journal.append(batchOf(noted("r", 1)));
      await log.read("r");
      const seen: number[] = [];
      onTestFinished(log.store.watch("r", () => seen.push([...log.store.read("r")].length)));
      await journal.append(batchOf(noted("r", 2)));
      await until(() => seen.includes(2));
    });

    test("leaves to the next owner the runs that have work, and neither those that rest nor copies", async () => {
      const log = await open();
      await log.add(wholeRun("working", "running"));
      await log.add(wholeRun("waiting", "waiting"));
      await log.add({ ...wholeRun("copy", "running"), isCopy: true });
      await log.takeOver();
      expect(log.leftRuns()).toEqual(["working"]);
    });

    test("hands commands over in order, and again to each new owner until a batch names them", async () => {
      const log = await open();
      const run = wholeRun("r", "waiting");
      await log.add(run);
      const beforeMs = Date.now() - 1;
      await log.store.post(cancel("early"));
      const first = await log.hear("r");
      await log.store.post(cancel("settled"));
      await log.store.post(cancel("interrupted"));
      await until(() => first.heard.length === 3);
      expect(first.ids()).toEqual(["early", "settled", "interrupted"]);
      for (const { acceptedMs } of first.heard) expect(acceptedMs).toBeGreaterThan(beforeMs);
      await (await first.claim.open()).append({ events: [], entry: run.entry, commands: ["settled"] });
      await first.heard[2]?.refuse(new ArtelError("interrupted", "It is stopping.", "Try again."));

      await log.takeOver();
      const second = await log.hear("r");
      await until(() => second.heard.length >= 2);
      expect(second.ids()).toEqual(["early", "interrupted"]);
    });

    test("does not let a question expire past a reply that has yet to be taken", async () => {
      const log = await open();
      await log.add(wholeRun("r", "waiting"));
      await log.store.post({ type: "reply", id: "reply", run: "r", question: "q4", reply: { approve: true } });
      const { heard, claim } = await log.hear("r");
      await until(() => heard.length === 1);
      const { heardUntilMs } = await claim.open();
      expect(heardUntilMs?.([], undefined)).toBeLessThanOrEqual(heard[0]?.acceptedMs as number);
      const laterMs = Date.now() + 1000;
      expect(heardUntilMs?.(["reply"], laterMs)).toBeGreaterThanOrEqual(laterMs);
    });

    test("erases a run with what it left, and tells the next of that id from it", async () => {
      const log = await open();
      const run = wholeRun("r", "completed");
      await log.add(run);
      const birth = log.store.find("r")?.birth;
      const removeRemains = vi.fn(async () => {});
      const claim = await log.claim("r");
      await claim.erase("delete", remainsOf(RunState.from(run.events)), removeRemains);
      await claim.release({ rests: false });
      expect(await log.read("r")).toEqual([]);
      expect(log.store.list(9, undefined)).toEqual({ ids: [] });
      expect(removeRemains).toHaveBeenCalledOnce();
      await log.add(run);
      expect(log.store.find("r")?.birth).not.toBe(birth);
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
