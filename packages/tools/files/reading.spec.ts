import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CAPS } from "../../../schemas/caps.ts";
import { LOCKED, pdfOf } from "../pdf.fixture.ts";
import { bench } from "../tools.fixture.ts";

async function read(content, args = {}) {
  const { call, write } = bench();
  write("f", content);
  return (await call("read_file", { path: "f", ...args })).output;
}

test.each([
  [{ line: 2, lines: 1 }, "2\tb\n[The file has 3 lines. To read on, call read_file with line 3.]"],
  [{ lines: 1 }, "1\ta\n[The file has 3 lines. To read on, call read_file with line 2.]"],
  [{ line: 2, offset: 0 }, "2\tb\n3\tc"],
  [{ line: 0, lines: 0, offset: 0 }, "a\r\nb\nc\n"],
  [{ line: 4 }, '"f" has only 3 lines. Give a lower line.'],
  [{ lines: 2, offset: 2 }, expect.stringContaining("counts characters")],
])("read_file %j", async (args, output) => {
  expect(await read("a\r\nb\nc\n", args)).toEqual(output);
});

test("numbered pages fit, and a very long line says where its rest is", async () => {
  const content = `a\n${"x".repeat(2000)}REST${"y".repeat(50_000)}\n${"line\n".repeat(20_000)}`;
  const page = await read(content, { line: 2 });
  expect(page.length).toBeLessThan(CAPS.shownResultChars);
  const [, last, next] = /(\d+)\tline\n.*with line (\d+)/.exec(page);
  expect(Number(next)).toBe(Number(last) + 1);
  expect(await read(content, { offset: Number(/offset (\d+)/.exec(page)[1]) })).toMatch(/^REST/);
});

test.each([
  ["const a = 1;\nconst b = '\0';\n", /^const a.*\[Line 2 has a NUL/s],
  [Buffer.from("Привет, мир", "utf16le"), /NUL on line 1.*UTF-16/],
  [Buffer.from("a\ncaf\xe9", "latin1"), /^a\ncaf\ufffd\n.*not UTF-8.*line 2/],
  ["a real \ufffd", /^a real \ufffd$/],
  [pdfOf(["One", "", "Three"]), /^\[Page 1 of 3\]\nOne\n\n\[Page 2 of 3\]\n\[No text.*\n\n\[Page 3 of 3\]\nThree$/],
  [pdfOf([""]), /scanned/],
  [pdfOf(["One"], LOCKED), /encrypted/],
  [pdfOf(["One"]).subarray(0, 60), /damaged/],
])("a file that is not plain text is read, or its trouble is named (%#)", async (content, output) => {
  expect(await read(content)).toMatch(output);
});

test.each([
  ["NFD", "NFC"],
  ["NFC", "NFD"],
])("names stored as %s open when typed as %s, with no twin and the same guards", async (stored, typed) => {
  const { call, write, read, workspace } = bench({
    protect: ["clé/**", "*.reçu"].map((glob) => glob.normalize(typed)),
  });
  for (const path of ["été/résumé.txt", "clé/a"]) write(path.normalize(stored), "old");
  const use = async (tool, path, rest) => (await call(tool, { path: path.normalize(typed), ...rest })).output;
  expect(await use("read_file", "été/résumé.txt")).toBe("old");
  await use("write_file", "été/résumé.txt", { content: "new" });
  await use("edit_file", "été/résumé.txt", { old: "new", new: "newer" });
  await use("write_file", "été/b", { content: "b" });
  expect([read("été/résumé.txt".normalize(stored)), readdirSync(workspace).length]).toEqual(["newer", 4]);
  expect(await use("list_files", "été", { glob: "ré*".normalize(typed) })).toBe("été/résumé.txt".normalize(stored));
  expect(await use("search_files", "été", { pattern: "newer" })).toContain(":1: newer");
  for (const path of ["clé/a", "clé/new", "a.reçu"].flatMap((path) => [path.normalize(stored), path.normalize(typed)]))
    expect((await call("write_file", { path, content: "x" })).output).toContain("is protected");
});

test.each([
  ["9.41\u202fAM", "9.41 AM"],
  ["a\u00a0b", "a b"],
  ["a b", "a\u00a0b"],
  ["Ann’s", "Ann's"],
  ["The “plan”", 'The "plan"'],
  ["Q1\u2011Q2", "Q1-Q2"],
  ["\u200eplan", "plan"],
])("a name stored as %j opens when typed as %j, with no twin and the same guards", async (stored, typed) => {
  const { call, write, read, workspace } = bench({ protect: [`${typed}.lock`, `*${typed}.key`] });
  for (const path of [`${stored}/${stored}.txt`, `${stored}.lock`, `${stored}.key`]) write(path, "old");
  const entries = readdirSync(workspace).length;
  const path = `${typed}/${typed}.txt`;
  expect((await call("read_file", { path })).output).toBe("old");
  await call("write_file", { path, content: "new" });
  expect([read(`${stored}/${stored}.txt`), readdirSync(workspace).length]).toEqual(["new", entries]);
  expect((await call("list_files", { glob: `${typed}.t*` })).output).toContain(`${stored}.txt`);
  for (const path of [typed, stored].flatMap((name) => [`${name}.lock`, `${name}.key`]))
    expect((await call("write_file", { path, content: "x" })).output).toContain("is protected");
});

test("the very name wins over one that looks like it, and between two of those nothing is guessed", async () => {
  const { call, write } = bench();
  for (const name of ["a\u00a0b", "a\u202fb"]) write(name, name);
  expect((await call("read_file", { path: "a b" })).output).toMatch(/could mean.*u00a0.*u202f/);
  expect((await call("read_file", { path: "a\u202fb" })).output).toBe("a\u202fb");
});

test("a file is secret if the .env of a subfolder links to it", async () => {
  const { call, write, workspace } = bench();
  for (const path of ["config/keys.txt", "apps/api/main.js"]) write(path, "KEY");
  symlinkSync("../../config/keys.txt", join(workspace, "apps/api/.env"));
  expect((await call("read_file", { path: "config/keys.txt" })).output).toContain("secrets");
  expect((await call("search_files", { pattern: "KEY" })).output).toBe("apps/api/main.js:1: KEY");
});

test("templates are ordinary files, but not a file that a .env links to", async () => {
  const { call, write, workspace } = bench();
  const open = [".env.example", ".env.local.sample", "api/.env.dist"];
  const closed = [".env.example.com", ".env.dist.local", ".envrc", "api/.env.template", "keys.txt"];
  for (const path of [...open, ...closed]) write(path, "KEY");
  const links = { "api/.env": ".env.template", ".env": "keys.txt", ".env.tpl": ".envrc" };
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(workspace, path));
  expect((await call("search_files", { pattern: "KEY" })).output).toBe(open.map((path) => `${path}:1: KEY`).join("\n"));
  for (const path of open) expect((await call("edit_file", { path, old: "KEY", new: "x" })).status).toBe("ok");
  for (const path of [...closed, ".env.tpl"]) expect((await call("read_file", { path })).output).toContain("secrets");
});
