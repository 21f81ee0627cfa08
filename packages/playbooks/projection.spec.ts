import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Driver from "libsql";
import { expect, test } from "vitest";
import { tryLock } from "../log/sqlite/driver/index.ts";
import { SqliteKnowledgeLog } from "../log/sqlite/knowledge-log.ts";
import { note, notes, open, scratch } from "./knowledge.fixture.ts";

function asClient(data, sql) {
  const client = new Driver(join(data, "agents.db"));
  try {
    return sql.startsWith("SELECT") ? client.prepare(sql).all() : client.exec(sql);
  } finally {
    client.close();
  }
}

async function seeded() {
  const opened = open();
  await opened.knowledge.putPlaybook(notes);
  await opened.knowledge.putMemories([note("a", { detail: "A" }), note("b", { run: "r1" })]);
  return opened;
}

test("any SQLite client reads the instructions and the memories", async () => {
  const { data } = await seeded();
  expect(asClient(data, "SELECT step, actions, tools, check_tool FROM instructions ORDER BY position")).toEqual([
    { step: "fetch", actions: "List them\nDownload each", tools: '["fetch_pdf"]', check_tool: null },
    { step: "migrate", actions: "", tools: "[]", check_tool: "count_rows" },
  ]);
  expect(asClient(data, "SELECT tldr, detail, source, run FROM memories")).toEqual([
    { tldr: "a", detail: "A", source: "person", run: null },
    { tldr: "b", detail: "", source: "run", run: "r1" },
  ]);
});

test("a file that is deleted while in use comes back", async () => {
  const { data, tldrs } = await seeded();
  const other = open(data);
  await other.tldrs();
  rmSync(join(data, "agents.db"));
  await other.knowledge.putMemories([note("c")]);
  expect(await tldrs()).toEqual(["c", "b", "a"]);
  expect(asClient(data, "SELECT tldr FROM memories")).toHaveLength(3);
});

test.each([
  ["is damaged", (data) => writeFileSync(join(data, "agents.db"), "no database ".repeat(500))],
  ["has lost a table", (data) => asClient(data, "DROP TABLE memories")],
])("a file that %s is made again", async (_, harm) => {
  const { knowledge, data } = await seeded();
  await knowledge.close();
  harm(data);
  expect(await open(data).tldrs()).toEqual(["b", "a"]);
  expect(asClient(data, "SELECT tldr FROM memories")).toHaveLength(2);
});

test("rebuild undoes an edit by hand", async () => {
  const { knowledge, data, tldrs } = await seeded();
  asClient(data, "UPDATE memories SET tldr = 'edited'");
  await knowledge.rebuild();
  expect(await tldrs()).toEqual(["b", "a"]);
});

test("a process that is frozen in its turn blocks no other, and the file catches up afterwards", async () => {
  const { knowledge, data, tldrs } = await seeded();
  const frozen = tryLock(join(data, "agents.db.lock"));
  await knowledge.putMemories([note("c")]);
  expect(await tldrs({ query: "c" })).toEqual(["c"]);
  expect(await open(data).tldrs()).toEqual(["c", "b", "a"]);
  await expect(knowledge.rebuild()).rejects.toThrow(/keeps .* locked/);
  frozen.release();
  await tldrs();
  expect(asClient(data, "SELECT tldr FROM memories")).toHaveLength(3);
});

test("a file that was made from another log is not trusted", async () => {
  const { data } = await seeded();
  expect(await open(data, new SqliteKnowledgeLog(scratch())).tldrs()).toEqual([]);
  expect(await open(data).tldrs()).toEqual(["b", "a"]);
});

test("processes that upgrade old records at once keep each of them, its id and its place", async () => {
  const { data, log, knowledge } = open();
  const old = Array.from({ length: 1200 }, (_, index) => ({
    ...note(`note ${index}`, { id: `id${index}`, at: "2026-01-01T00:00:00.000Z" }),
    ...(index % 2 ? { source: "run", run: `r${index}` } : { source: "person", run: null }),
  }));
  await log.append(old.map((memory) => ({ key: `memory/${memory.id}`, value: { v: 1, ...memory } })));
  await Promise.all([knowledge.upgrade(), open(data).knowledge.upgrade()]);
  await knowledge.rebuild();
  expect(asClient(data, "SELECT id FROM memories ORDER BY seq")).toEqual(old.map(({ id }) => ({ id })));
  expect((await log.read(undefined)).records.every(({ value }) => value.v === 2)).toBe(true);
});

test("a record of a newer release is refused, not skipped", async () => {
  const { log, tldrs } = await seeded();
  await log.append([{ key: "memory/1", value: { v: 3 } }]);
  await expect(tldrs()).rejects.toMatchObject({ code: "log_too_new" });
});
