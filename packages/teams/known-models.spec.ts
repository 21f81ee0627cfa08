import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { priceOf } from "../core/team/prices.ts";
import { buildTeam } from "./index.ts";

const teamOn = (model: string, rest = {}, options = {}) =>
  buildTeam({ name: "t", model, lead: "a", roles: { a: {} }, ...rest }, { otherProviders: ["ai-sdk"], ...options });
const at = (baseUrl: string, api = "openai-chat") => ({ providers: { p: { api, baseUrl } } });
const HAIKU = { input: 1, output: 5, cachedInput: 0.1, cacheWrite: 1.25, searches: 10 };

beforeEach(() => {
  for (const name of ["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"]) vi.stubEnv(name, "");
});
afterEach(() => void vi.unstubAllEnvs());

test.each([
  ["anthropic/claude-haiku-4-5", {}],
  ["anthropic/claude-haiku-4-5-20251001", {}],
  ["ai-sdk/anthropic.messages:claude-haiku-4-5#2", {}],
  ["p/claude-haiku-4-5", at("https://api.anthropic.com", "anthropic")],
])("%s has its price and context size, and so may have a cost limit", (model, rest) => {
  const team = teamOn(model, { limits: { cost: 1 }, ...rest });
  expect([team.prices, team.roles.a.contextTokens]).toEqual([{ [model]: HAIKU }, 200_000]);
});

test.each([
  ["anthropic/claude-haiku-4-55", {}],
  ["anthropic/claude-sonnet-4-6-turbo", {}],
  ["openai/gpt-99", {}],
  ["openai/gpt-oss-120b", {}],
  ["ollama/gpt-4o", {}],
  ["ai-sdk/ollama.chat:gpt-4o", {}],
  ["ai-sdk/google-compatible.chat:gemini-2.5-flash", {}],
  ["p/gpt-4o", at("http://localhost:8000/v1")],
  ["p/gpt-4o", at("https://llm.example.com/v1")],
  ["openai/gpt-4o", { providers: { openai: { baseUrl: "http://localhost:8000/v1" } } }],
])("%s with %j has none, and works unless there is a cost limit", (model, rest) => {
  const team = teamOn(model, rest);
  expect([team.prices, team.roles.a.contextTokens]).toEqual([{}, model.startsWith("ollama/") ? 32_768 : 128_000]);
  expect(() => teamOn(model, { ...rest, limits: { cost: 1 } })).toThrow(/none is known for this one/);
});

test("the team's own figures come first", () => {
  const prices = { "anthropic/claude-haiku-4-5": { input: 7, output: 8 } };
  const team = teamOn("anthropic/claude-haiku-4-5", { prices, roles: { a: { contextTokens: 9000 } } });
  expect([team.prices, team.roles.a.contextTokens]).toEqual([prices, 9000]);
});

test("a model that replaces the team's is the one that is priced", () => {
  const model = "anthropic/claude-haiku-4-5";
  expect(teamOn("openai/gpt-4o", {}, { model }).prices).toEqual({ [model]: HAIKU });
});

test("a long input pays the higher rate", () => {
  const team = teamOn("openai/gpt-6-sol");
  expect(priceOf(team, "openai/gpt-6-sol", 272_000)).toMatchObject({ input: 2, output: 10, cacheWrite: 2.5 });
  expect(priceOf(team, "openai/gpt-6-sol", 272_001)).toMatchObject({ input: 4, output: 15, cacheWrite: 5 });
});

test("the variable's address says who bills, and the dearest hour counts", () => {
  vi.stubEnv("OPENAI_BASE_URL", "https://api.deepseek.com/v1");
  expect(teamOn("openai/deepseek-v4-pro").prices["openai/deepseek-v4-pro"]).toMatchObject({ input: 1.32 });
});

test("a model that only its maker can serve keeps its price behind a proxy", () => {
  vi.stubEnv("ANTHROPIC_BASE_URL", "http://127.0.0.1:4000");
  expect(Object.values(teamOn("anthropic/claude-haiku-4-5").prices)).toEqual([HAIKU]);
});

test.each(["anthropic/claude-sonnet-5-6", "ai-sdk/anthropic.messages:claude-sonnet-5-6", "openai/gpt-6.2-sol"])(
  "%s is priced, though the library lacks it",
  (model) => {
    const team = teamOn(model, { limits: { cost: 1 } });
    expect(priceOf(team, model, 272_000)).toMatchObject({ input: 2, output: 10, cachedInput: 0.1, cacheWrite: 2.5 });
    expect(priceOf(team, model, 272_001)?.output).toBe(model.includes("gpt") ? 15 : 10);
  },
);

test.each([
  ["anthropic/claude-sonnet-5-6", {}, 32_000],
  ["openai/gpt-6.2-sol", { effort: "max", fallback: ["google/gemini-3.8-flash"] }, 32_000],
  ["openai/gpt-6.2-sol", { effort: "xhigh", maxOutputTokens: 900 }, 900],
  ["openai/gpt-6.2-sol", { fallback: ["openai/gpt-4o"] }, 16_000],
  ["ollama/gpt-oss:20b", {}, 16_000],
])("%s with %j may write %i tokens", (model, a, tokens) => {
  expect(teamOn(model, { roles: { a } }).roles.a.maxOutputTokens).toBe(tokens);
});
