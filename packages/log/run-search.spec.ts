import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import type { Event, RunEntry } from "../../schemas/types.ts";
import { scratchFolder } from "../../test/support/scratch.ts";
import { MIGRATIONS as PROJECTION_MIGRATIONS } from "./kafka/projection-file.ts";
import { addToSearch, dropFromSearch, isFiltered, searchRuns } from "./run-search.ts";
import { Database, type Migration } from "./sqlite/driver/index.ts";
import { MIGRATIONS } from "./sqlite/tables.ts";

const REQUESTS = {
  zh: "请修复数据库迁移失败的bug问题。",
  move: "移动文件",
  ja: "サーバーを再起動してください",
  ko: "운영데이터베이스를 복구하세요",
  th: "ย้ายฐานข้อมูลก่อน",
  hi: "किताब लौटाओ",
  hi2: "कल तक बताओ",
  plus: "Port the parser to C++17.",
  sharp: "用C#写 a ＣＬＩ for the café 🦀",
  plain: "Check the code of count_rows.py",
};
const FOUND = {
  迁移: ["zh"],
  数据库迁移: ["zh"],
  移: ["move", "zh"],
  迁数: [],
  bug: ["zh"],
  サーバー: ["ja"],
  데이터베이스: ["ko"],
  ข้อมูล: ["th"],
  किताब: ["hi"],
  "C++": ["plus"],
  "c+": ["plus"],
  "C#": ["sharp"],
  "cli CAFE": ["sharp"],
  "🦀": ["sharp"],
  "rows.py che": ["plain"],
  "++": [],
  '"*': [],
  [String.fromCodePoint(...Array.from({ length: 256 }, (_, index) => 0x4e00 + index))]: [],
};

describe.each([
  ["log.db", MIGRATIONS, 3, "(id, seq, status, entry) VALUES (?, 1, 'completed', '{}')"],
  [
    "the projection of Kafka",
    PROJECTION_MIGRATIONS,
    2,
    "(id, seq, status, entry, birth, started_at, updated_at) VALUES (?, 1, 'completed', '{}', '', '', '')",
  ],
])("the search in %s", (_, migrations, released, row) => {
  function open(path: string, steps: readonly Migration[] = migrations): Database {
    const db = new Database(path, { migrations: steps });
    onTestFinished(() => db.close());
    return db;
  }

  function fill(db: Database, index: (id: string, request: string) => void): Database {
    db.write(() => {
      for (const [id, request] of Object.entries(REQUESTS)) {
        db.run(`INSERT INTO runs ${row}`, id);
        index(id, request);
      }
    });
    return db;
  }

  function fresh(path: string): Database {
    const db = open(path);
    return fill(db, (id, request) =>
      addToSearch(db, { id, team: "t" } as RunEntry, { data: { request } } as Event<"run.started">),
    );
  }

  function upgraded(path: string): Database {
    const old = open(path, migrations.slice(0, released));
    const sql = "INSERT INTO run_search (rowid, words, labels) VALUES (last_insert_rowid(), ?, 't74')";
    fill(old, (id, request) => old.run(sql, `${id} ${request}`)).close();
    return open(path);
  }

  test.each([fresh, upgraded])(
    "finds words without spaces and names with signs, and forgets them: %o",
    async (make) => {
      const db = make(join(scratchFolder(), "runs.db"));
      const found = Object.keys(FOUND).map((q) => [q, searchRuns(db, { q, team: "t" }, 20, undefined)?.ids]);
      expect(Object.fromEntries(found)).toEqual(FOUND);

      const kept = () => ["迁移", "数据", "parser"].filter((word) => readFileSync(db.path).includes(word));
      await db.scrub();
      expect(kept()).toHaveLength(3);
      for (const run of ["zh", "plus"]) db.write(() => dropFromSearch(db, run));
      await db.scrub();
      expect(kept()).toEqual([]);
    },
  );
});

test("signs alone are a filter, and spaces are none", () => {
  expect([isFiltered({ q: "++" }), isFiltered({ q: " " })]).toEqual([true, false]);
});
