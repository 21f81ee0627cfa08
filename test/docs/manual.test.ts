import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { ARTEL, call, inOrder, say, scene, scratchFolder } from "../support/scene.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

const read = (page: string) => readFileSync(join(ROOT, page), "utf8");
const blocks = (page: string, language: string) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n([\\s\\S]*?)^\`\`\``, "gm"))].map(([, code = ""]) => code);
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

test("the README's team runs, on scripted replies, up to its question and then to its end", async () => {
  const world = await scene(
    {},
    { scripted: inOrder(say("Changed."), call("review", { verdict: "accept", feedback: "Fine." })) },
  );
  world.write("artel.yaml", blocks("README.md", "yaml")[0] ?? "");
  world.write("package.json", '{ "scripts": { "test": "exit 0" } }');
  await world.artel(["run", "Add a CSV export.", "--id", "csv", "--model", "openai/scripted", "--sandbox", "none"], 3);
  await world.artel(["approve", "csv", (await world.show("csv")).questions[0]?.id ?? ""]);
  expect((await world.resume(0, "csv")).output).toBe("Changed.");
});

test("the tutorial can be followed without a key", async () => {
  const server = spawn(process.execPath, [join(ROOT, "examples/scripted/serve.mjs")]);
  onTestFinished(() => void server.kill());
  const [settings] = await once(server.stdout, "data");
  const commands = blocks("docs/tutorial.md", "sh").filter((code) => code.startsWith("artel "));
  const cwd = scratchFolder();
  const follow = (steps: string[]) => {
    const script = [`artel() { "${process.execPath}" "${ARTEL}" "$@" 2>&1; }`, settings, ...steps].join("\n");
    return execFileSync("bash", ["-ec", script], { cwd, env: { PATH: process.env.PATH }, encoding: "utf8" });
  };
  follow(commands.slice(0, 1));
  appendFileSync(join(cwd, "artel.yaml"), "sandbox: none\n");
  const printed = follow(commands.slice(1, -1));
  expect(printed).toContain("[test] will run again, since code changed");
  expect(printed).toContain("test completed, in 3 attempts.");
  expect(existsSync(join(cwd, "shop/EXPORT.md"))).toBe(true);
  follow(commands.slice(-1));
  expect(readdirSync(join(cwd, "shop/src")).sort()).toEqual(["cli.js", "orders.js"]);
});

test("the library's example prints what it says", () => {
  const cwd = scratchFolder();
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(ROOT, join(cwd, "node_modules/artel"));
  symlinkSync(join(ROOT, "node_modules/zod"), join(cwd, "node_modules/zod"));
  writeFileSync(join(cwd, "example.mjs"), blocks("docs/library.md", "js")[0] ?? "");
  expect(execFileSync(process.execPath, ["example.mjs"], { cwd, encoding: "utf8" })).toBe(
    "completed Invoice 17 is paid.\n",
  );
});
