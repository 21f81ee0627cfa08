import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { ARTEL, scratchFolder } from "../support/scene.ts";
import { blocks, examplesOf, PAGES, ROOT, read } from "./pages.ts";

const anchorsOf = (page: string) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title = ""]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

const helps = new Map<string, string>();
function helpOf(...command: string[]) {
  const key = command.join(" ");
  if (!helps.has(key))
    helps.set(key, execFileSync(process.execPath, [ARTEL, ...command, "--help"], { encoding: "utf8" }));
  return helps.get(key) as string;
}

describe.each(PAGES)("%s", (page) => {
  test("links only to what exists", () => {
    const links = [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)/g)];
    const broken = links.filter(([, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });

  test("shows only commands and flags that exist", () => {
    const lines = blocks(page, "sh").flatMap(
      (code) => code.replaceAll("\\\n", " ").match(/(?<=(?:^|&& )(?:\w+=\S+ )*artel )[^#|&\n]*/gm) ?? [],
    );
    const unknown = lines.flatMap((line) => {
      const [command = "", second = ""] = line.replace(/^"/, 'run "').split(" ");
      if (!helpOf().includes(`  ${command} `)) return [command];
      const help = helpOf() + (helpOf(command).includes("Commands:") ? helpOf(command, second) : helpOf(command));
      return (line.replace(/"[^"]*"/g, "").match(/(?<= )--?[a-z][\w-]*/g) ?? []).filter((flag) => !help.includes(flag));
    });
    expect(unknown).toEqual([]);
  });
});

test.each(
  PAGES.flatMap((page) =>
    blocks(page, "yaml")
      .filter((code) => /^name:/m.test(code) && /^roles:/m.test(code))
      .map((code) => [page, code]),
  ),
)("the team in %s is valid", (_, code) => {
  const file = join(scratchFolder(), "artel.yaml");
  writeFileSync(file, code);
  expect(() => execFileSync(process.execPath, [ARTEL, "check", "-t", file], { stdio: "pipe" })).not.toThrow();
});

test("the written pages have under 40,000 words", () => {
  const written = PAGES.filter((page) => !page.startsWith("docs/reference/"));
  const words = written.flatMap((page) => read(page).match(/\S+/g) ?? []);
  expect(words.length).toBeLessThan(40_000);
});

test("every page with examples is named by a test of examples", () => {
  const tests = readdirSync(join(ROOT, "test/docs")).filter((name) => /^(examples-.*|ci)\.test\.ts$/.test(name));
  const source = tests.map((name) => read(`test/docs/${name}`)).join("\n");
  const withExamples = PAGES.filter((page) => examplesOf(page).untaken().length > 0);
  expect(withExamples.filter((page) => !source.includes(`"${page}"`))).toEqual([]);
});
