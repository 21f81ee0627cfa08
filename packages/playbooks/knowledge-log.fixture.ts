import { expect, test } from "vitest";
import type { KnowledgeLog } from "../runtime/knowledge-log.ts";

async function readOn(log: KnowledgeLog, position?: string, state = new Map()) {
  for (;;) {
    const page = await log.read(position);
    if (page.isFirst) state.clear();
    for (const { key, value } of page.records) {
      state.delete(key);
      if (value) state.set(key, value);
    }
    position = page.position;
    if (page.isLast) return { position, state };
  }
}

const put = (key: string, text = key) => ({ key, value: { v: 1, text } });

/** What every knowledge log must do. Each call of `newLog` makes an empty log, and returns a way to connect to it. */
export function knowledgeLogContract(newLog: () => Promise<() => KnowledgeLog | Promise<KnowledgeLog>>) {
  const check = (name: string, body: (one: KnowledgeLog, other: KnowledgeLog) => Promise<void>) =>
    test(name, async () => {
      const connect = await newLog();
      const one = await connect();
      const other = await connect();
      try {
        await body(one, other);
      } finally {
        await Promise.all([one.close(), other.close()]);
      }
    });

  check("the position stands still while nothing is new", async (log) => {
    expect(await log.read(undefined)).toMatchObject({ records: [], isFirst: true, isLast: true });
    await log.append([put("a")]);
    const { position } = await readOn(log);
    expect(await log.read(position)).toEqual({ records: [], position, isFirst: false, isLast: true });
  });

  check("another reader sees an append at once, with its replacements and removals", async (one, other) => {
    await one.append([put("a"), put("b"), put("c")]);
    const { position, state } = await readOn(other);
    await one.append([put("a", "NUL \0, ё and half a pair \ud800"), { key: "b", value: null }]);
    await readOn(other, position, state);
    expect([...state.values()].map(({ text }) => text)).toEqual(["c", "NUL \0, ё and half a pair \ud800"]);
    expect([...(await readOn(other)).state]).toEqual([...state]);
  });

  check("appends at the same moment lose nothing", async (one, other) => {
    await Promise.all(Array.from({ length: 30 }, (_, index) => (index % 2 ? one : other).append([put(`k${index}`)])));
    expect((await readOn(one)).state.size).toBe(30);
  });

  check("a batch of megabytes arrives whole and in order", async (one, other) => {
    const records = [
      put("big", "x".repeat(790_000)),
      ...Array.from({ length: 2500 }, (_, n) => put(`k${n}`, "y".repeat(900))),
    ];
    await one.append(records);
    expect([...(await readOn(other)).state.keys()]).toEqual(records.map(({ key }) => key));
  });

  check("a position of another log starts the reader over", async (log) => {
    const foreign = await (await newLog())();
    await foreign.append([put("theirs")]);
    const { position, state } = await readOn(foreign);
    await foreign.close();
    await log.append([put("a"), put("b")]);
    expect([...(await readOn(log, position, state)).state.keys()]).toEqual(["a", "b"]);
    expect((await log.read("nonsense")).isFirst).toBe(true);
  });
}
