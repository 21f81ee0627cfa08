import { execFileSync } from "node:child_process";
import { readdirSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CAPS } from "../../../schemas/caps.ts";
import { bench } from "../tools.fixture.ts";

const failed = (text) => ({ status: "failed", output: expect.stringContaining(text) });

describe("read_file", () => {
  test("a long file is read whole by following the notes, and no page is too long or splits a character", async () => {
    const { call, write } = bench();
    const content = `x${"😀".repeat(40_000)}end`;
    write("long.txt", content);
    let text = "";
    let offset = 0;
    while (offset >= 0) {
      const { output } = await call("read_file", { path: "long.txt", offset });
      expect([output.length <= CAPS.shownResultChars, output.isWellFormed()]).toEqual([true, true]);
      const [page, note] = output.split("\n");
      text += page;
      offset = Number(note?.match(/offset (\d+)/)[1] ?? -1);
    }
    expect(text).toBe(content);
    expect(await call("read_file", { path: "long.txt", offset: 1e6 })).toEqual(failed("has only 80004 characters"));
  });

  test("UTF-16 is text", async () => {
    const { call, write } = bench();
    write("wide.txt", Buffer.from("\ufeffПривет", "utf16le"));
    expect((await call("read_file", { path: "wide.txt" })).output).toBe("Привет");
  });

  test.each([
    ["missing", "no such file"],
    ["binary", "binary file"],
    ["huge", "too large"],
    ["pipe", "not a regular file"],
    [".", "is a folder"],
    ["a\0b", "not a valid path"],
  ])("%j gets a clear error", async (path, reason) => {
    const { call, write, workspace } = bench();
    write("binary", Buffer.from([1, 0, 2]));
    write("huge", "");
    truncateSync(join(workspace, "huge"), 2 ** 32);
    execFileSync("mkfifo", [join(workspace, "pipe")]);
    expect(await call("read_file", { path })).toEqual(failed(reason));
  });
});

describe("list_files and search_files", () => {
  test("they leave out secrets and the data folder, and do not descend into .git or node_modules", async () => {
    const { call, write } = bench();
    for (const path of ["src/a.ts", ".env", "src/.env.local", ".artel/log", ".git/config", "node_modules/p/i.js"])
      write(path, "one\nNeedle\n");
    expect((await call("list_files")).output).toBe(".git/\nartel.yaml\nnode_modules/\nsrc/\nsrc/a.ts");
    expect((await call("search_files", { pattern: "(?i)needle" })).output).toBe("src/a.ts:2: Needle");
    expect((await call("search_files", { pattern: "Ne+dle", path: "node_modules/p/i.js" })).output).toBe(
      "node_modules/p/i.js:2: Needle",
    );
    expect((await call("search_files", { pattern: "absent" })).output).toMatch(/^No line matches/);
  });

  test("long answers are cut, and say so", async () => {
    const { call, write } = bench();
    for (let index = 0; index < 200; index += 1) write(`deep/${"n".repeat(200)}${index}`, "hit\n");
    for (const { output } of [await call("list_files"), await call("search_files", { pattern: "hit" })]) {
      expect(output.length).toBeLessThanOrEqual(CAPS.shownResultChars);
      expect(output).toMatch(/\[There (is|are) more/);
    }
  });

  test("a pattern that is invalid, or would never end, is refused", async () => {
    const { call, write } = bench();
    write("a.txt", `${"a".repeat(80)}!\na`);
    expect(await call("search_files", { pattern: "(" })).toEqual(failed("Invalid regular expression"));
    write("0.txt", "aa");
    expect(await call("search_files", { pattern: "^(a+)+$" })).toEqual(
      failed('0.txt:1: aa\nThe search stopped: the pattern takes too long to match in "a.txt"'),
    );
  });
});

describe("write_file and edit_file", () => {
  test("a write makes folders, keeps the file's mode, and leaves no draft", async () => {
    const { call, write, read, workspace } = bench();
    write("bin/run", "old", 0o755);
    await call("write_file", { path: "bin/run", content: "new" });
    await call("write_file", { path: "bin/a/b.txt", content: "b" });
    expect([read("bin/run"), read("bin/a/b.txt"), statSync(join(workspace, "bin/run")).mode & 0o777]).toEqual([
      "new",
      "b",
      0o755,
    ]);
    expect(await call("write_file", { path: "bin/a", content: "" })).toEqual(failed("a folder"));
    expect(await call("write_file", { path: "bin/run/x", content: "" })).toEqual(failed("is a file"));
    expect(readdirSync(join(workspace, "bin"))).toEqual(["a", "run"]);
  });

  test.each([
    ["a b c", "b", "$& $1", "a $& $1 c"],
    ["\ufeffa\r\nb\r\nc\r\n", "a\nb", "x\ny", "\ufeffx\r\ny\r\nc\r\n"],
  ])("an edit of %j changes nothing else", async (before, old, replacement, after) => {
    const { call, write, read } = bench();
    write("f", before);
    await call("edit_file", { path: "f", old, new: replacement });
    expect(read("f")).toBe(after);
  });

  test.each([
    ["aaa", "aa", "more than once"],
    ["abc", "x", "does not occur"],
    ["abc", "", "empty"],
    [Buffer.from("caf\xe9 x", "latin1"), "café", "not UTF-8"],
    [Buffer.from("\x83A", "latin1"), "A", "not UTF-8"],
  ])("an edit that is not exact is refused (%#)", async (before, old, reason) => {
    const { call, write, read } = bench();
    write("f", before);
    expect(await call("edit_file", { path: "f", old, new: "y" })).toEqual(failed(reason));
    expect(read("f")).toBe(before.toString());
  });

  test("edits of one file at the same moment all hold", async () => {
    const { call, write, read } = bench();
    write("f", "abcdef");
    await Promise.all([..."abcdef"].map((old) => call("edit_file", { path: "f", old, new: old.toUpperCase() })));
    expect(read("f")).toBe("ABCDEF");
  });
});

describe("propose_fix", () => {
  const fix = { path: "tools/m.py", problem: "It skips a table.", content: "mended\n" };

  test("it shows a diff, changes nothing until approved, and may then be repeated", async () => {
    const { call, write, read } = bench({ protect: ["tools/**"] });
    write(fix.path, "broken\n");
    const { status, topic, text, token } = await call("propose_fix", fix);
    expect([status, topic, read(fix.path)]).toEqual(["held", "change", "broken\n"]);
    expect(text).toContain(
      "It skips a table.\n\n--- a/tools/m.py\n+++ b/tools/m.py\n@@ -1,1 +1,1 @@\n-broken\n+mended\n",
    );
    const applied = await call("propose_fix", fix, { approvedChange: { token } });
    expect([applied.status, read(fix.path)]).toEqual(["ok", "mended\n"]);
    expect(await call("propose_fix", fix, { approvedChange: { token } })).toEqual(applied);
  });

  test("an approval does not hold for a file that has changed since", async () => {
    const { call, write, read } = bench();
    const { token, text } = await call("propose_fix", fix);
    expect(text).toContain("--- /dev/null");
    write(fix.path, "a person's work\n");
    expect(await call("propose_fix", fix, { approvedChange: { token } })).toMatchObject({
      status: "held",
      text: expect.stringContaining("-a person's work"),
    });
    expect(read(fix.path)).toBe("a person's work\n");
  });

  test("a rewrite of a long file is shown whole", async () => {
    const { call, write } = bench();
    const lines = (word) => Array.from({ length: 3000 }, (_, index) => `${word}${index}\n`).join("");
    write(fix.path, lines("old"));
    const { text } = await call("propose_fix", { ...fix, content: lines("new") });
    expect(text).toContain(`@@ -1,3000 +1,3000 @@\n${lines("-old")}${lines("+new")}`);
  });

  test.each([".git/config", "artel.yaml", ".env", ".artel/x", "../x"])("%s cannot be proposed", async (path) => {
    expect((await bench().call("propose_fix", { ...fix, path })).status).toBe("failed");
  });
});
