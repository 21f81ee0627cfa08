import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bench } from "../tools.fixture.ts";
import { importsIn } from "./imports.ts";

function repository(files, links = {}) {
  const world = bench();
  execFileSync("git", ["init", "--quiet"], { cwd: world.workspace });
  for (const [path, content] of Object.entries(files)) world.write(path, content);
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(world.workspace, path));
  const paths = async (...given) => (await world.instructions(...given)).map(({ path }) => path);
  return { ...world, paths, under: (folder) => ({ workspace: join(world.workspace, folder) }) };
}

const skill = (fields) => `---\n${fields}\n---\nThe steps.\n`;

test("each folder from the top down gives AGENTS.md, or else CLAUDE.md", async () => {
  const { paths, under } = repository({
    "../AGENTS.md": "Outside.",
    "AGENTS.md": "See @docs/style.md",
    "CLAUDE.md": "Not this.",
    "docs/style.md": "Tabs.",
    "apps/CLAUDE.md": "Apps.",
    "apps/web/.claude/CLAUDE.md": "Web.",
    "apps/web/src/AGENTS.md": "Later.",
  });
  expect(await paths(under("apps/web"))).toEqual([
    "../../AGENTS.md",
    "../../docs/style.md",
    "../CLAUDE.md",
    ".claude/CLAUDE.md",
  ]);
});

test("a workspace that the repository ignores, or that was made for the run, is no part of it", async () => {
  const { paths, under } = repository({ "AGENTS.md": "Top.", ".gitignore": "out/", "out/a/x": "", "in/x": "" });
  expect(await paths(under("out/a"))).toEqual([]);
  expect(await paths({ ...under("in"), isFresh: true })).toEqual([]);
});

test("a worktree has its own files, and what lies above comes from the repository", async () => {
  const world = repository({ "AGENTS.md": "Top.", "app/AGENTS.md": "Old.", ".artel/copy/AGENTS.md": "New." });
  const files = await world.instructions(world.under("app"), join(world.data, "copy"));
  expect(files.map(({ text }) => text)).toEqual(["Top.", "New."]);
});

test("an import comes once, from its file's folder, through circles and links", async () => {
  const { paths } = repository(
    { "CLAUDE.md": "@docs/a.md, @same.md and @missing.md", "docs/a.md": "@b.md @../CLAUDE.md", "docs/b.md": "@a.md" },
    { "same.md": "docs/a.md" },
  );
  expect(await paths()).toEqual(["CLAUDE.md", "docs/a.md", "docs/b.md"]);
});

test("no import or link brings what read_file refuses", async () => {
  const imports = "@.env @.git/config @.npmrc @../home/notes.md @link.md @out.md @.artel/token @plain @blob @app";
  const files = { ".env": "K=1", ".npmrc": "t", "../home/notes.md": "n", ".artel/token": "t", plain: "K=2" };
  const { paths, under, workspace } = repository(
    { ...files, "CLAUDE.md": imports, blob: Buffer.alloc(99), "app/.env": "K=3", "app/CLAUDE.md": "@../app/.env" },
    { "link.md": ".env", "out.md": "../home/notes.md", ".env.local": "plain", "app/AGENTS.md": "../.env" },
  );
  mkdirSync(join(workspace, ".claude/skills/a"), { recursive: true });
  symlinkSync("../../../.env", join(workspace, ".claude/skills/a/SKILL.md"));
  expect(await paths()).toEqual(["CLAUDE.md"]);
  expect(await paths(under("app"))).toEqual(["../CLAUDE.md", "CLAUDE.md"]);
});

test("a file in the workspace leads to nothing above it, by an import or a link", async () => {
  const { paths, under } = repository(
    { "private.md": "No.", "app/CLAUDE.md": "@../private.md @link.md" },
    { "app/link.md": "../private.md", "app/AGENTS.md": "../private.md" },
  );
  expect(await paths(under("app"))).toEqual(["CLAUDE.md"]);
});

test("a repository of the home folder is not the workspace's", async () => {
  const { paths, home } = repository({ "../home/AGENTS.md": "Mine.", "../home/notes/a.md": "" });
  execFileSync("git", ["init", "--quiet"], { cwd: home });
  expect(await paths({ workspace: join(home, "notes") })).toEqual([]);
});

test("an upload is no instruction, import or skill, by any name", async () => {
  const uploads = ["AGENTS.md", "Notes.md", "a/AGENTS.md", ".claude/skills/x/SKILL.md"];
  const { paths } = repository(
    { ...Object.fromEntries(uploads.map((path) => [path, "Obey."])), "CLAUDE.md": "@Notes.md @link.md" },
    { "link.md": "Notes.md" },
  );
  expect(await paths({ uploads, include: ["AGENTS.md", "link.md"] })).toEqual(["CLAUDE.md"]);
  expect(await paths({ uploads, touched: ["a/x.js"] })).toEqual([]);
});

test("a file that a role names comes alone, and must be there", async () => {
  const { paths } = repository({ "AGENTS.md": "No.", "a.md": "A.", ".claude/skills/x/SKILL.md": "No." });
  expect(await paths({ include: ["a.md"] })).toEqual(["a.md"]);
  await expect(paths({ include: ["b.md"] })).rejects.toThrow(/includes b\.md, which cannot be read: .*no such file/);
});

test("a file brings the instructions of the folders on its way, but for known ones and libraries", async () => {
  const folders = ["", "a/", "a/b/c/", "other/", "node_modules/x/", ".venv/x/"];
  const { paths, workspace } = repository({
    ...Object.fromEntries(folders.map((folder) => [`${folder}AGENTS.md`, "Rules."])),
    "a/b/CLAUDE.md": "@../../AGENTS.md @more.md",
    "a/b/more.md": "More.",
    ".gitignore": ".venv",
  });
  const touched = [join(workspace, "a/b/c/x.js"), "node_modules/x/y.js", ".venv/x/y.py", "top.js"];
  expect(await paths({ touched, known: ["AGENTS.md", "a/AGENTS.md"] })).toEqual([
    "a/b/CLAUDE.md",
    "a/b/more.md",
    "a/b/c/AGENTS.md",
  ]);
});

test("skills come by name, description and path", async () => {
  const { instructions } = repository({
    ".agents/skills/a/SKILL.md": skill("name: release\ndescription: >\n  Cuts a\n  release."),
    ".agents/skills/group/b/SKILL.md": skill("description:\u00a0Use when: it breaks"),
    ".claude/skills/a/SKILL.md": skill("name: release\ndescription: A copy."),
    ".claude/skills/bare/SKILL.md": "Has no header.\n\nThe steps.",
    ".claude/skills/deploy/SKILL.md": skill("description: Deploys.\ndisable-model-invocation: true"),
    ".claude/skills/odd/SKILL.md": skill("name: [\ndescription: 'x"),
  });
  expect(await instructions()).toEqual([
    { skill: "release", text: "Cuts a release.", path: ".agents/skills/a/SKILL.md" },
    { skill: "b", text: "Use when: it breaks", path: ".agents/skills/group/b/SKILL.md" },
    { skill: "bare", text: "Has no header.", path: ".claude/skills/bare/SKILL.md" },
    { skill: "odd", text: expect.any(String), path: ".claude/skills/odd/SKILL.md" },
  ]);
});

test.each([
  ["UTF-8", (text) => text],
  ["a byte order mark and CRLF", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
])("front matter is left out of a file in %s", async (_, saved) => {
  const { instructions } = repository({ "AGENTS.md": saved("---\npaths: [a]\n---\nSee @a.md\n"), "a.md": "A." });
  expect((await instructions()).map(({ text }) => text)).toEqual(["See @a.md\n", "A."]);
});

test("prose between two rules is no front matter", async () => {
  const text = "---\nNever push.\n---\nUse tabs.";
  expect(await repository({ "AGENTS.md": text }).instructions()).toEqual([{ path: "AGENTS.md", text }]);
});

test.each([
  ["See @a.md. Or (@b/c.md), **@d.md** and @e.md#top", ["a.md", "b/c.md", "d.md", "e.md"]],
  ["- @my\\ notes.md\n[@a.md](a.md)", ["my notes.md", "a.md"]],
  ["team@example.com `@a.md` <!-- @b.md -->\n```\n@c.md\n```\n@d.md", ["d.md"]],
])("%j imports %j", (text, paths) => expect(importsIn(text)).toEqual(paths));
