import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test, vi } from "vitest";
import { knownModel } from "../../packages/teams/known-models.ts";
import { CURRENT_MODELS, successorOf } from "../../schemas/model-names.ts";
import { splitModelName } from "../../schemas/names.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const HOSTED = /\b(?:claude-(?:\d|sonnet|opus|haiku|fable|mythos)|gpt-\d|gemini-\d)(?:[\w.-]*\w)?/g;
const CURRENT = Object.values(CURRENT_MODELS).map((name) => splitModelName(name).model);

const filesIn = (folder: string) =>
  readdirSync(join(ROOT, folder), { recursive: true }).map((name) => `${folder}/${name}`);
const FILES = [
  "README.md",
  ...["docs", "examples", "infra", "packages", "schemas", "scripts", "services"].flatMap(filesIn),
].filter(
  (path) =>
    /\.(md|m?js|tsx?|ya?ml)$/.test(path) && !/\.(spec|fixture)\.|node_modules|^schemas\/model-names\.ts$/.test(path),
);

test("the manual, the examples and the source name no hosted model but the current ones", () => {
  const named = FILES.flatMap((path) =>
    (readFileSync(join(ROOT, path), "utf8").match(HOSTED) ?? []).map((model) => ({ path, model })),
  );
  expect(named).toContainEqual({ path: "README.md", model: CURRENT[0] });
  expect(named.filter(({ model }) => !CURRENT.includes(model))).toEqual([]);
});

test("no current model is listed as retired", () => {
  expect(CURRENT.filter(successorOf)).toEqual([]);
});

test("every model that the manual, a template or a message names has a price and a context size", () => {
  for (const name of ["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"]) vi.stubEnv(name, "");
  const successors = ["claude-3-opus", "claude-3-haiku", "gpt-5-mini", "gpt-5-nano"].flatMap(
    (old) => successorOf(old) ?? [],
  );
  // The first test holds the manual and the templates to the current models.
  for (const name of [...Object.values(CURRENT_MODELS), ...successors]) {
    const { price, contextTokens } = knownModel(name, {});
    expect(price?.output, name).toBeGreaterThan(0);
    expect(contextTokens, name).toBeGreaterThanOrEqual(1_000_000);
  }
});
