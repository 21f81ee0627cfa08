import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../test/support/scratch.ts";
import { testCommandOf } from "./test-command.ts";

const manifest = (rest = {}) => JSON.stringify({ scripts: { test: "vitest" }, ...rest });

function folderWith(files: Record<string, string>) {
  const folder = scratchFolder();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

test.each<[Record<string, string>, string | undefined]>([
  [{ "package.json": `\ufeff${manifest()}` }, "npm test"],
  [{ "package.json": manifest(), "pnpm-lock.yaml": "" }, "pnpm test"],
  [{ "package.json": manifest(), "yarn.lock": "" }, "yarn test"],
  [{ "package.json": manifest(), "bun.lock": "" }, "bun run test"],
  [{ "package.json": manifest({ packageManager: "pnpm@10.0.0" }) }, "pnpm test"],
  [{ "package.json": "{}", "pnpm-lock.yaml": "", "pnpm-workspace.yaml": "" }, "pnpm -r --if-present run test"],
  [{ "package.json": '{"workspaces":["a"]}' }, "npm test --workspaces --if-present"],
  [{ "package.json": manifest({ scripts: { test: 'echo "Error: no test specified" && exit 1' } }) }, undefined],
  [{ "package.json": "{ broken", "go.mod": "" }, "go test ./..."],
  [{ "package.json": "{}", "pyproject.toml": "" }, "python3 -m pytest"],
  [{ "pyproject.toml": "", "uv.lock": "" }, "uv run pytest"],
  [{ "pyproject.toml": "", "uv.lock": "", ".venv/bin/python": "" }, ".venv/bin/python -m pytest"],
  [{ "Cargo.toml": "[package]\n" }, "cargo test"],
  [{ "Cargo.toml": "[workspace]\n" }, "cargo test --workspace"],
  [{ Makefile: "all:\n\tcc a.c\nlint test: all\n\t./a.out\n" }, "make test"],
  [{ Makefile: "check:\n\t./a.out\n" }, "make check"],
  [{ Makefile: ".PHONY: test\ntest := 1\nunit-test:\n\ttrue\n" }, undefined],
  [{}, undefined],
])("%j is tested with %s", (files, command) => {
  expect(testCommandOf(folderWith(files))?.join(" ")).toBe(command);
});

test("a package takes its manager from the lock file at the repository's top", () => {
  const top = folderWith({ ".git/HEAD": "", "yarn.lock": "", "packages/a/package.json": manifest() });
  expect(testCommandOf(join(top, "packages/a"))).toEqual(["yarn", "test"]);
});
