import { describe, expect, test } from "vitest";
import { createModels } from "./index.ts";
import { apiOf, endpointOf } from "./providers.ts";
import { teamWith } from "./service.fixture.ts";

const lab = { api: "openai-chat", baseUrl: "http://localhost:8000/v1" } as const;

describe("check", () => {
  const check =
    (model: string, env = {}, providers = {}) =>
    () =>
      createModels({ env }).check(teamWith(providers, model));

  test.each([
    ["OPENAI_API_KEY", check("openai/m")],
    ["OPENAI_API_KEY", check("openai/m", { OPENAI_API_KEY: " ", OPENAI_BASE_URL: "https://api.openai.com/v1/" })],
    ["ANTHROPIC_API_KEY", check("anthropic/m", {}, { anthropic: { concurrency: 2 } })],
    ["LAB_KEY", check("lab/m", { OPENAI_API_KEY: "other" }, { lab: { ...lab, apiKeyEnv: "LAB_KEY" } })],
    ["OPENAI_API_KEY", check("openai/m", { OPENAI_API_KEY: "two\nlines" })],
  ])("names %s when it is missing or unusable (%#)", (variable, run) => {
    expect(run).toThrow(expect.objectContaining({ code: "missing_key", message: expect.stringContaining(variable) }));
  });

  test.each([
    ["a built-in provider at another server", check("openai/m", { OPENAI_BASE_URL: lab.baseUrl })],
    ["the same, from the team", check("anthropic/m", {}, { anthropic: { baseUrl: lab.baseUrl } })],
    ["a provider that names none", check("lab/m", {}, { lab })],
    ["a provider that no role uses", check("ollama/m", {}, { lab: { ...lab, apiKeyEnv: "LAB_KEY" } })],
  ])("wants no key for %s", (_, run) => {
    expect(run).not.toThrow();
  });

  test("names a variable that holds no address", () => {
    expect(check("openai/m", { OPENAI_BASE_URL: "localhost:8000" })).toThrow(/OPENAI_BASE_URL is not an http/);
  });

  test("says when a model object is not in this process", () => {
    expect(check("ai-sdk/google:gemini")).toThrow(/a program supplied/);
  });
});

describe("addresses", () => {
  test.each([
    [undefined, "http://127.0.0.1:11434"],
    ["", "http://127.0.0.1:11434"],
    ["box", "http://box:11434"],
    ["box:8080", "http://box:8080"],
    [":8080", "http://127.0.0.1:8080"],
    ["0.0.0.0", "http://127.0.0.1:11434"],
    [' "0.0.0.0:8080" ', "http://127.0.0.1:8080"],
    ["::1", "http://[::1]:11434"],
    ["[::]:8080", "http://[::1]:8080"],
    ["http://box", "http://box"],
    ["https://box/ollama/", "https://box/ollama"],
    ["http://box:11434/v1", "http://box:11434"],
  ])("OLLAMA_HOST=%j means %s", (OLLAMA_HOST, base) => {
    expect(endpointOf(teamWith(), "ollama", "ollama", { OLLAMA_HOST }).address).toBe(`${base}/api/chat`);
  });

  test.each([
    ["openai-chat", "http://box/v1/", "/v1/chat/completions"],
    ["openai-chat", "http://box/v1/chat/completions", "/v1/chat/completions"],
    ["openai-chat", "http://box/deployment?api-version=1", "/deployment/chat/completions?api-version=1"],
    ["openai-responses", "http://box/v1/responses?api-version=1", "/v1/responses?api-version=1"],
    ["anthropic", "http://box/claude", "/claude/v1/messages"],
    ["anthropic", "http://box/v1", "/v1/messages"],
  ] as const)("%s at %s is called at %s", (api, baseUrl, path) => {
    expect(endpointOf(teamWith({ lab: { api, baseUrl } }), "lab", api, {}).path).toBe(path);
  });

  test("a provider of the team's own never gets a built-in provider's key", () => {
    const { headers } = endpointOf(teamWith({ lab }), "lab", lab.api, { OPENAI_API_KEY: "secret" });
    expect(headers).not.toHaveProperty("authorization");
  });
});

describe("capacity", () => {
  const { capacity } = createModels({ env: {} });

  test.each([
    ["openai", {}, Number.POSITIVE_INFINITY],
    ["openai", { openai: { concurrency: 3 } }, 3],
    ["ollama", {}, 1],
    ["ollama", { ollama: { concurrency: 4 } }, 4],
    ["box", { box: { api: "ollama", baseUrl: "http://box:11434" } }, 1],
    ["ai-sdk", {}, Number.POSITIVE_INFINITY],
  ] as const)("of %s with %j is %d", (provider, providers, limit) => {
    expect(capacity(teamWith(providers), provider).limit).toBe(limit);
  });

  test("is shared by server, not by name", () => {
    const queue = (name: string, baseUrl: string) =>
      capacity(teamWith({ [name]: { ...lab, baseUrl, concurrency: 2 } }), name).line;
    expect(queue("a", "http://one/v1")).toBe(queue("b", "http://one/v1/"));
    expect(queue("a", "http://one/v1")).not.toBe(queue("a", "http://two/v1"));
  });
});

describe("the built-in openai", () => {
  test.each([
    [{}, {}, "openai-responses"],
    [{ OPENAI_BASE_URL: "https://eu.api.openai.com/v1/" }, {}, "openai-responses"],
    [{ OPENAI_BASE_URL: "https://api.openai.com.example/v1" }, {}, "openai-chat"],
    [{}, { baseUrl: lab.baseUrl }, "openai-chat"],
    [{ OPENAI_BASE_URL: lab.baseUrl, ARTEL_OPENAI_API: "responses" }, {}, "openai-responses"],
    [{ ARTEL_OPENAI_API: "chat" }, {}, "openai-chat"],
    [{ ARTEL_OPENAI_API: "" }, {}, "openai-responses"],
    [{ ARTEL_OPENAI_API: "chat" }, { api: "openai-responses" }, "openai-responses"],
  ] as const)("with %j and %j speaks %s", (env, openai, api) => {
    expect(apiOf(teamWith({ openai }), "openai", env)).toBe(api);
  });

  test("names a choice of API that it does not know", () => {
    const { check } = createModels({ env: { OPENAI_API_KEY: "key", ARTEL_OPENAI_API: "response" } });
    expect(() => check(teamWith({}, "openai/m"))).toThrow(/ARTEL_OPENAI_API is "response"/);
  });
});
