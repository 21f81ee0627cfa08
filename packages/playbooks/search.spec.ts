import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFolder } from "../../test/support/scratch.ts";
import { note, open } from "./knowledge.fixture.ts";
import { searchMemories } from "./search.ts";
import { openTables } from "./tables.ts";
import { termsOf } from "./terms.ts";

test.each([
  "таблица таблицы таблиц таблицами ТАБЛИЦЕЙ",
  "ошибка ошибки ошибок ошибкой ошибках",
  "система систем системами системе",
  "миграция миграции миграцию миграций миграциями",
  "ёлка елки Ёлкой",
  "отчёт отчета отчётов отчетах",
  "столбец столбца столбцов",
  "файл файлы файлов файле",
  "канал каналы каналов",
  "пустой пустая пустые пустого пустыми",
  "проверить проверил проверила проверят проверишь",
  "за\u0301мок замка",
  "migrate migrates migrated migrating migration migrations",
  "query queries queried",
  "run runs running",
  "process processes processing",
  "café cafe CAFÉ cafe\u0301",
])("these are one term: %s", (forms) => expect(termsOf(forms)).toHaveLength(1));

test.each(["таблица таблетка", "мой мои", "file fire", "404 405"])("these are two: %s", (words) =>
  expect(termsOf(words)).toHaveLength(2),
);

test("any text is a safe query, and finds the memory that it is", async () => {
  const { knowledge, tldrs } = open();
  const syntax = fc.constantFrom(...`" ' * ^ ( ) : - + , ; -- AND OR NOT NEAR tldr: % _ \\ \0 \ud800`.split(" "), " ");
  const text = fc.array(fc.oneof(syntax, fc.string({ unit: "binary", maxLength: 4 })), { maxLength: 12 });
  let count = 0;
  await fc.assert(
    fc.asyncProperty(text, async (parts) => {
      const query = parts.join("");
      const playbook = `p${count++}`;
      await knowledge.putMemories([note("it", { playbook, detail: query })]);
      expect(await tldrs({ query, playbook })).toEqual(termsOf(query).length > 0 ? ["it"] : []);
    }),
    { numRuns: 150 },
  );
  expect(await tldrs({ query: "nowhere ".repeat(200_000) })).toEqual([]);
});

test("words are found inside names, and in text without spaces", async () => {
  const { knowledge, tldrs } = open();
  await knowledge.putMemories([note("Run count_rows.py first"), note("数据库迁移失败")]);
  expect(await tldrs({ query: "rows" })).toEqual(["Run count_rows.py first"]);
  expect(await tldrs({ query: "迁移" })).toEqual(["数据库迁移失败"]);
});

test("a person who types a name with signs, or a word without spaces, finds only that", async () => {
  const { knowledge } = open();
  const all = ["Build the C++ part", "Check the C# code", "数据库迁移失败", "移动文件", "ย้ายฐานข้อมูลก่อน", "ลบไฟล์ก่อน"];
  await knowledge.putMemories(all.map((tldr) => note(tldr)));
  const found = async (query: string) => (await knowledge.listMemories({ query })).memories.map(({ tldr }) => tldr);
  expect(await Promise.all(["C++", "c#", "迁移", "ข้อมูล", "++"].map(found))).toEqual([
    [all[0]],
    [all[1]],
    [all[2]],
    [all[4]],
    [],
  ]);
});

test("a memory of format 2 gets its terms anew", () => {
  const path = join(scratchFolder(), "agents.db");
  const old = openTables(path);
  old.write(() => {
    old.run("INSERT INTO memories VALUES (1, 'm', 'p', 's', 'Use C++', 'person', NULL, '', '', NULL, 'slot', 0)");
    old.run("INSERT INTO memory_terms (rowid, places, tldr, detail) VALUES (1, '', ' use c ', '  ')");
    old.run("DROP TABLE replies");
    old.run("PRAGMA user_version = 2");
  });
  old.close();
  const upgraded = openTables(path);
  const found = ["C++", "C"].map((query) => searchMemories(upgraded, { query, limit: 5 }).length);
  upgraded.close();
  expect(found).toEqual([1, 0]);
});

test("an old memory wins by a rare word, or by having all the common ones", async () => {
  const { knowledge, tldrs } = open();
  const crowd = Array.from({ length: 600 }, (_, index) => note(`the ${index % 2 ? "table" : "mirror"} ${index}`));
  await knowledge.putMemories([note("the zebra"), note("mirror the table"), ...crowd]);
  expect((await tldrs({ query: "where is the zebra table" }))[0]).toBe("the zebra");
  expect((await tldrs({ query: "table mirror" }))[0]).toBe("mirror the table");
});

test("a match in the tldr counts for more than one in the detail", async () => {
  const { knowledge, tldrs } = open();
  await knowledge.putMemories([note("proxy"), note("other", { detail: "proxy" })]);
  expect(await tldrs({ query: "proxy" })).toEqual(["proxy", "other"]);
});

test("a memory that the step shows is recalled, however many newer ones have its words", async () => {
  const { knowledge, call } = open();
  const crowd = Array.from({ length: 200 }, (_, index) => note(`use the mirror ${index}`, { step: "other" }));
  await knowledge.putMemories([note("use the mirror", { detail: "WANTED" }), ...crowd]);
  expect((await call("recall", { query: "the mirror" })).output).toContain("WANTED");
  expect((await call("recall", { query: "use the mirror" })).output.match(/^## .*/gm)).toEqual(["## use the mirror"]);
});

test("a person finds a memory by every beginning of a word, and whole words come first", async () => {
  const { knowledge, tldrs } = open();
  const words = ["migrations", "running", "пустого", "проверишь"];
  await knowledge.putMemories([note("log"), note("login"), note("catalog"), ...words.map((word) => note(word))]);
  expect(await tldrs({ query: "log" })).toEqual(["log", "login"]);
  for (const word of words)
    for (let length = 1; length <= word.length; length++)
      expect(await tldrs({ query: word.slice(0, length) }), word.slice(0, length)).toContain(word);
});
