import { expect, test } from "vitest";
import type { Message, ModelRequest } from "../core/index.ts";
import { encodeRequest } from "./index.ts";
import { assistant, requestTo, result, teamWith } from "./service.fixture.ts";

const team = teamWith({
  router: { api: "openai-chat", baseUrl: "http://127.0.0.1:1", body: { user: "shop" } },
  openai: { api: "openai-responses" },
});

const opening = (): Message => ({
  seq: 1,
  role: "user",
  content: [
    { type: "text", text: "BRIEF ", endsShared: true },
    { type: "text", text: "STEP ", endsShared: true },
    { type: "text", text: "ITEM" },
  ],
});
const turn = (n: number) => [assistant({ calls: [{ name: "look", arguments: "{}" }] }), result("c0", `SEEN${n}`)];

/** The words of the blocks that have a mark. */
function marked(provider: string, model: string, parts: Partial<ModelRequest>): string[] {
  const caching = { isLong: false, isLastTurn: false };
  const found: string[] = [];
  JSON.parse(
    encodeRequest(team, requestTo(provider, { model, system: "SYSTEM", caching, ...parts })).body,
    (_, value) => {
      if (value?.cache_control || value?.prompt_cache_breakpoint || value?.providerOptions)
        found.push(/SYSTEM|BRIEF|STEP|ITEM|SEEN\d|brief follows/.exec(JSON.stringify(value))?.[0] ?? "");
      return value;
    },
  );
  return found;
}

test.each([
  ["anthropic", "claude-sonnet-5-6"],
  ["router", "anthropic/claude-sonnet-5.6"],
  ["ai-sdk", "amazon-bedrock:us.anthropic.claude-sonnet-5-6"],
])(
  "Claude through %s is marked where agents part ways, and at the ends of its last two requests",
  (provider, model) => {
    const messages = [opening()];
    const now = (parts = {}) => marked(provider, model, { messages: [...messages], ...parts });
    expect(now({ caching: { isLong: false, isLastTurn: true } })).toEqual(["SYSTEM", "BRIEF", "STEP"]);
    expect(now()).toEqual(["SYSTEM", "BRIEF", "STEP", "ITEM"]);
    for (const n of [1, 2, 3]) {
      messages.push(...turn(n));
      expect(now()).toEqual(["SYSTEM", "BRIEF", n === 1 ? "ITEM" : `SEEN${n - 1}`, `SEEN${n}`]);
    }
  },
);

test("only the models of OpenAI's that take breakpoints get them, and others get the opening as one text", () => {
  expect(marked("openai", "gpt-6.2-sol", { messages: [opening()] })).toEqual(["brief follows", "BRIEF", "STEP"]);
  expect(marked("ai-sdk", "openai.responses:gpt-5.6", { messages: [opening()] })).toEqual(["SYSTEM", "BRIEF", "STEP"]);
  for (const [provider, model] of [
    ["openai", "gpt-5.5"],
    ["router", "qwen-27b-claude-distilled"],
    ["ai-sdk", "google:gemini"],
    ["ollama", "qwen"],
  ]) {
    expect(marked(provider, model, { messages: [opening()] })).toEqual([]);
    expect(encodeRequest(team, requestTo(provider, { model, messages: [opening()] })).body).toContain(
      "BRIEF STEP ITEM",
    );
  }
});

test("a provider's body is in its requests alone", () => {
  const users = ["router", "openai"].map((provider) => JSON.parse(encodeRequest(team, requestTo(provider)).body).user);
  expect(users).toEqual(["shop", undefined]);
});
