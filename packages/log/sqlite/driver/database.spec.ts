import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { describe, expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../../../test/support/scratch.ts";
import { Database, tryLock } from "./index.ts";

const migrations = ["CREATE TABLE notes (value)"];
const BUILT = new URL("../../../../dist/packages/log/sqlite/driver/index.js", import.meta.url).href;

function open(path = join(scratchFolder(), "test.db"), options = { migrations }) {
  const db = new Database(path, options);
  onTestFinished(() => db.close());
  return db;
}
const add = (db: Database, value: string | Uint8Array) => db.write(() => db.run("INSERT INTO notes VALUES (?)", value));

function startNode(code: string) {
  const script = `import { Database, tryLock } from "${BUILT}"; ${code}`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", script], { stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

describe("the database", () => {
  test("refuses a write outside a transaction, and undoes one that throws", () => {
    const db = open();
    expect(() => db.run("INSERT INTO notes VALUES (1)")).toThrow(/inside Database.write/);
    expect(() => db.write(() => [db.run("INSERT INTO notes VALUES (1)"), db.run("NONSENSE")])).toThrow();
    expect(db.all("SELECT * FROM notes")).toEqual([]);
  });

  test("binds a lone buffer, keeps a NUL inside JSON, and adds no field to a row", () => {
    const db = open();
    add(db, JSON.stringify("a\0b"));
    add(db, Buffer.from("bytes"));
    expect(db.get("SELECT value FROM notes")).toStrictEqual({ value: '"a\\u0000b"' });
  });

  test("loses nothing when several processes create and write it at once", async () => {
    const path = join(scratchFolder(), "test.db");
    const code = `const db = new Database(${JSON.stringify(path)}, ${JSON.stringify({ migrations })});
      for (let n = 0; n < 25; n++) db.write(() => db.run("INSERT INTO notes VALUES (?)", n));`;
    const exits = await Promise.all([1, 2, 3, 4].map(() => once(startNode(code), "exit")));
    expect(exits.map(([exit]) => exit)).toEqual([0, 0, 0, 0]);
    expect(open(path).all("SELECT * FROM notes")).toHaveLength(100);
  });

  test("syncs a commit once: before `write` returns, in `sync`, or before any connection tells of it", async () => {
    const path = JSON.stringify(join(scratchFolder(), "test.db"));
    const child = startNode(`import fs from "node:fs"; import { syncBuiltinESMExports } from "node:module";
      const [db, other] = [1, 2].map(() => new Database(${path}, ${JSON.stringify({ migrations })}));
      const insert = () => db.run("INSERT INTO notes VALUES (1)");
      const read = (from) => from.all("SELECT * FROM notes");
      for (const each of [db, other]) read(each);
      const steps = [];
      const sync = fs.fdatasyncSync;
      fs.fdatasyncSync = (file) => [steps.push("sync"), sync(file)];
      syncBuiltinESMExports();
      db.write(insert); steps.push("wrote");
      db.tryWrite(insert); await db.sync(); read(db); steps.push("synced apart");
      db.tryWrite(insert); read(db); read(db); steps.push("read");
      db.tryWrite(insert); read(other); read(other); steps.push("other read");
      console.log(steps.join());`);
    const [printed] = await once(child.stdout, "data");
    expect(String(printed).trim()).toBe("sync,wrote,synced apart,sync,read,sync,other read");
  });

  test("syncs though a tool keeps all of Node's threads waiting", async () => {
    const folder = scratchFolder();
    execFileSync("mkfifo", [join(folder, "pipe")]);
    const child = startNode(`import { open } from "node:fs";
      const db = new Database(${JSON.stringify(join(folder, "test.db"))}, ${JSON.stringify({ migrations })});
      for (let thread = 0; thread < 4; thread++) open(${JSON.stringify(join(folder, "pipe"))}, () => {});
      db.tryWrite(() => db.run("INSERT INTO notes VALUES (1)"));
      await db.sync();
      console.log("synced");`);
    expect(String(await once(child.stdout, "data"))).toBe("synced\n");
  });

  test("leaves nothing in the write-ahead log when it is closed", () => {
    const db = open();
    add(db, "note");
    db.close();
    expect(statSync(`${db.path}-wal`, { throwIfNoEntry: false })?.size ?? 0).toBe(0);
  });

  test("migrates an older file with its rows, and refuses a newer one", () => {
    const first = open();
    add(first, "note");
    const second = open(first.path, { migrations: [...migrations, "ALTER TABLE notes ADD COLUMN more"] });
    expect(second.all("SELECT * FROM notes")).toEqual([{ value: "note", more: null }]);
    expect(() => open(first.path)).toThrow(/newer release.*Upgrade/);
  });

  test("names a full disk, keeps what it had, and writes again once there is room", () => {
    const db = open();
    add(db, "kept");
    db.get("PRAGMA max_page_count = 4");
    expect(() => add(db, "x".repeat(100_000))).toThrow(/disk.*is full.*Free some space/);
    db.get("PRAGMA max_page_count = 1000");
    add(db, "later");
    expect(open(db.path).all("SELECT * FROM notes")).toEqual([{ value: "kept" }, { value: "later" }]);
  });

  test("names a file that is no database", () => {
    const path = join(scratchFolder(), "test.db");
    writeFileSync(path, "Not a database. ".repeat(100));
    expect(() => open(path)).toThrow(/is damaged.*Restore/);
  });
});

describe("a file lock", () => {
  test("outlives garbage collection of its handle", async () => {
    const path = join(scratchFolder(), "a.lock");
    tryLock(path);
    setFlagsFromString("--expose-gc");
    runInNewContext("gc")();
    await new Promise(setImmediate);
    expect(tryLock(path)).toBeUndefined();
  });

  test("is free as soon as its process has been killed", async () => {
    const path = join(scratchFolder(), "a.lock");
    const holder = startNode(`console.log(!!tryLock(${JSON.stringify(path)})); process.stdin.resume();`);
    await once(holder.stdout, "data");
    expect(tryLock(path)).toBeUndefined();
    holder.kill("SIGKILL");
    await once(holder, "exit");
    expect(tryLock(path)).toBeDefined();
  });
});
