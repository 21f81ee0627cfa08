import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { pdfOf } from "../pdf.fixture.ts";
import { bench } from "../tools.fixture.ts";
import { prefilterFor } from "./prefilter.ts";

const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], { cwd });

function withFiles(paths, rules = {}) {
  const world = bench();
  for (const path of paths) world.write(path, "hit\n");
  for (const [path, content] of Object.entries(rules)) world.write(path, content);
  /** The files that a search finds, which a listing must agree on. */
  async function found(args = {}, options = {}) {
    const { output } = await world.call("search_files", { pattern: "^hit", ...args }, options);
    const names = [...output.matchAll(/^(.*):1: hit$/gm)].map(([, name]) => name);
    const listed = (await world.call("list_files", args, options)).output.split("\n");
    expect(listed.filter((name) => /\.(js|py|log)$/.test(name))).toEqual(names);
    return names;
  }
  return { ...world, found };
}

describe("what git ignores", () => {
  const FILES = [
    ".ci/a.js",
    "a.log",
    "dist/a.js",
    "dist/a.log",
    "keep.log",
    "out/a.js",
    "src/a.js",
    "src/b.log",
    "src/gen/a.js",
    "src/x.py",
  ];
  const RULES = {
    ".gitignore": "*.log\n!keep.log\ndist/\nout/**\n/src/gen\n",
    "src/.gitignore": "x.py\n",
    ".ignore": "src\n",
  };
  const SHOWN = [".ci/a.js", "keep.log", "src/a.js"];

  test.each([
    ["a repository", "."],
    ["a subfolder of one", ".."],
    ["no repository", undefined],
    ["a folder that its repository ignores", "..", "workspace/\n*.js\n"],
  ])("in %s it is left out, unless the path points into it", async (_, top, outerRules) => {
    const { found, workspace, call } = withFiles(FILES, {
      ...RULES,
      "../.gitignore": outerRules ?? (top === ".." ? "" : "*\n"),
    });
    if (top) git(join(workspace, top), "init", "-q");
    expect(await found()).toEqual(SHOWN);
    expect((await call("list_files")).output).not.toMatch(/dist|gen|out/);
    expect(await found({ path: "src" })).toEqual(["src/a.js"]);
    expect(await found({ glob: "*.log" })).toEqual(["keep.log"]);
    expect(await found({ path: "dist" })).toEqual(["dist/a.js", "dist/a.log"]);
    expect(await found({ path: "out" })).toEqual(["out/a.js"]);
    expect(await found({ path: "src/gen" })).toEqual(["src/gen/a.js"]);
  });

  test("tracked files stay, and info/exclude holds, in a worktree too", async () => {
    const { found, workspace, write, data, call } = withFiles([...FILES, "mine.js"], RULES);
    git(workspace, "init", "-q");
    write(".git/info/exclude", "mine.js\nlink\n");
    write(".artel/.gitignore", "*\n");
    git(workspace, "add", ".");
    git(workspace, "add", "-f", "dist/a.js");
    git(workspace, "commit", "-qm", "Start");
    const folder = join(data, "tree");
    git(workspace, "worktree", "add", "-q", "--detach", folder);
    for (const path of ["mine.js", "a.log"]) write(join(folder, path), "hit\n");
    for (const options of [{}, { folder }]) expect(await found({}, options)).toEqual([...SHOWN, "dist/a.js"].sort());
    mkdirSync(join(workspace, "empty"));
    for (const name of ["link", "shown"]) symlinkSync("src", join(workspace, name));
    expect((await call("list_files")).output.match(/^(empty\/|link|shown)$/gm)).toEqual(["empty/", "shown"]);
  });
});

test.each([
  [{ glob: "*.py" }, ["a.py", "src/b.py", "src/x/c.py"]],
  [{ glob: "**/*.{js,log}" }, ["[id].js", "src/d.js"]],
  [{ glob: "src/*.py" }, ["src/b.py"]],
  [{ glob: "./*.py" }, ["a.py"]],
  [{ glob: "x/*.py", path: "src" }, ["src/x/c.py"]],
  [{ glob: "src/x/**", path: "src" }, ["src/x/c.py"]],
  [{ glob: "src/x" }, ["src/x/c.py"]],
  [{ glob: "a.py, d.*" }, ["a.py", "src/d.js"]],
  [{ glob: "!*.py" }, ["[id].js", "src/d.js"]],
  [{ glob: "/[id].js" }, ["[id].js"]],
])("%j", async (args, names) => {
  expect(await withFiles(["[id].js", "a.py", "src/b.py", "src/d.js", "src/x/c.py"]).found(args)).toEqual(names);
});

test("a file that the path names is searched as it is read", async () => {
  const { call, write } = bench();
  write("a.pdf", pdfOf(["One", "Two"]));
  write("wide", Buffer.from("Two", "utf16le"));
  expect((await call("search_files", { pattern: "Two", path: "a.pdf" })).output).toBe("a.pdf:5: Two");
  expect((await call("search_files", { pattern: "Two", path: "wide" })).output).toContain("NUL on line 1");
});

test("context lines are shown once, with gaps marked", async () => {
  const { call, write } = bench();
  write("f", "x\nx\n3\n4\n5\nx\n");
  expect((await call("search_files", { pattern: "x", context: 1 })).output).toBe(
    "f:1: x\n  2: x\n  3- 3\n--\n  5- 5\n  6: x",
  );
  expect((await call("search_files", { pattern: "x", context: 1 }, { role: undefined })).output).toBe(
    "f:1: x\nf:2: x\nf-3- 3\n--\nf-5- 5\nf:6: x",
  );
});

test.each([
  ["(?<=\\$)\\d+(?!px)", "cost $12"],
  ["(?<=a.*)z", "a to z"],
  ["(['\"])?end\\1", "end"],
  ["(?<w>\\w+) \\k<w>", "the the"],
  ["(?i)привет", "ПРИВЕТ"],
  ["\\<div[^]{3}[[]", "<div😀é["],
  ["\\p{Lu}\\b", "É1"],
  ["--flag;$", "--flag;\r\n"],
  ["^Да", Buffer.from("\ufeffДа", "utf16le").swap16()],
  ["a$\\b", "a\r\n"],
  ["q(?<=(b)?\\1)", "q"],
  ["^first", "\ufefffirst"],
  ["caf. au", Buffer.from("caf\xe9 au lait", "latin1")],
  ["after", "const nul = '\0';\nafter"],
])("the JavaScript pattern %s finds its line", async (pattern, content) => {
  const { call, write } = bench();
  write("f", content);
  expect((await call("search_files", { pattern })).output).toMatch(/^f:\d: /);
});

test("ripgrep never passes over a line that JavaScript would match", () => {
  const lines = fc.sample(fc.string({ unit: fc.constantFrom(..."aAb1 <.éЯя\u00a0😀"), maxLength: 5 }), 300);
  const atom = fc.constantFrom(..."a b é я . \\w \\W \\s \\S \\d [^a] [а-я] \\< \\. 😀 (a|Я) (b)?\\1".split(" "));
  const piece = fc.tuple(atom, fc.constantFrom("", "", "*", "+?", "?", "{2}")).map((parts) => parts.join(""));
  const around = fc.tuple(fc.constantFrom("(?=", "(?!", "(?<=", "(?<!"), atom).map((parts) => `${parts.join("")})`);
  const pieces = fc.array(fc.oneof(piece, piece, around, fc.constantFrom("^", "$", "\\b", "\\B")), {
    minLength: 1,
    maxLength: 4,
  });
  fc.assert(
    fc.property(pieces, fc.constantFrom("", "i"), (parts, flags) => {
      const pattern = new RegExp(parts.join(""), flags);
      const prefilter = prefilterFor(pattern);
      fc.pre(prefilter !== undefined);
      const input = `${lines.join("\r\n")}\r\n`;
      const { stdout, status } = spawnSync(rgPath, ["--no-unicode", "--engine=auto", "-e", prefilter, "-"], { input });
      fc.pre(status !== 2);
      const found = new Set(String(stdout).split("\r\n"));
      expect(lines.filter((line) => pattern.test(line) && !found.has(line))).toEqual([]);
    }),
  );
});
