import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Message } from "../core/index.ts";
import { textContent } from "../core/index.ts";
import { encodeRequest } from "./index.ts";
import { assistant, PROVIDERS, requestTo, result, teamWith, user } from "./service.fixture.ts";

const team = teamWith({ lab: { api: "openai-chat" } });
const look = { name: "look", arguments: "{}" };
const thinking = {
  api: "anthropic",
  value: [{ type: "thinking", thinking: "Hmm.", signature: "s" }],
  origin: { source: "anthropic/small", conversation: "another" },
};

/** What can happen to a conversation between two of its requests. */
const CHANGES: Record<string, (messages: Message[], text: string) => Message[]> = {
  turn: (messages, text) => [...messages, assistant({ calls: [look], opaque: thinking }), result("c0", text)],
  talk: (messages, text) => [...messages, assistant({ text: `.${text}` }), user(text)],
  note: (messages, text) => [...messages, user(text)],
  retry: (messages) => messages,
  compaction: (messages, text) => [messages[0], user(text), ...messages.slice(1).slice(-2)],
  sideTurnOver: (messages) => messages.slice(0, Math.max(messages.length - 2, 1)),
};

describe.each([...PROVIDERS, "lab", "ai-sdk"])("a request to %s", (provider) => {
  test("is the same whether it builds on earlier ones or is made from the log alone", () => {
    const step = fc.record({
      change: fc.constantFrom(...Object.keys(CHANGES)),
      text: fc.string({ unit: "binary" }),
      system: fc.constantFrom("A", "A", "A", "B"),
    });
    const property = fc.property(fc.array(step, { maxLength: 20, size: "max" }), (steps) => {
      let messages = [user("Hello.")];
      for (const { change, text, ...parts } of steps) {
        messages = CHANGES[change](messages, text);
        const request = requestTo(provider, { ...parts, messages });
        const { body, hash } = encodeRequest(team, request);
        expect({ body, hash }).toEqual(encodeRequest(team, structuredClone(request)));
        expect(hash).toBe(createHash("sha256").update(body).digest("hex").slice(0, 32));
        expect(JSON.parse(body)).toBeTypeOf("object");
      }
    });
    fc.assert(property);
  });

  test("does not read old messages again", () => {
    let reads = 0;
    const counted = Object.defineProperty(result("c0"), "content", { get: () => textContent(`read ${reads++}`) });
    let messages = [user("Hello."), assistant({ calls: [look] }), counted];
    for (let turn = 0; turn < 50; turn++) {
      encodeRequest(team, requestTo(provider, { messages }));
      messages = CHANGES.turn(messages, "ok");
    }
    // Claude's is written twice with a cache mark and once without, and also read for its fingerprint and its pictures.
    expect(reads).toBe({ anthropic: 12, "ai-sdk": 3 }[provider] ?? 2);
  });

  test("holds no lone surrogate, and keeps whole pairs and backslashes", () => {
    const calls = [{ name: "look", arguments: '{"at":"\\ud83d"}' }];
    const messages = [user("a\ud83d b\udc1e 🐞 C:\\ud83d"), assistant({ calls }), result("c0")];
    const { body } = encodeRequest(team, requestTo(provider, { messages }));
    expect(body).toContain("a\uFFFD b\uFFFD 🐞 C:\\\\ud83d");
    expect(body.match(/ud83d/g)).toHaveLength(1);
  });
});

test.each(["openai", "lab", "ollama"])("each request to %s starts with the bytes of the one before", (provider) => {
  const first = [user("Hello.")];
  const [before, after] = [first, CHANGES.turn(first, "ok")].map(
    (messages) => encodeRequest(team, requestTo(provider, { messages })).body,
  );
  expect(after.startsWith(before.slice(0, -"]}".length))).toBe(true);
});

test.each([
  ["openai", { temperature: 0, reasoning: { effort: "low" } }],
  ["lab", { temperature: 0, reasoning_effort: "low" }],
  ["anthropic", { temperature: 0, output_config: { effort: "low" } }],
  ["ollama", { options: { temperature: 0 }, think: "low" }],
  ["ai-sdk", { temperature: 0, reasoning: "low" }],
])("%s is sent a temperature and an effort only when asked", (provider, fields) => {
  const bodyOf = (parts: object) => encodeRequest(team, requestTo(provider, parts)).body;
  expect(JSON.parse(bodyOf({ temperature: 0, effort: "low" }))).toMatchObject(fields);
  expect(bodyOf({})).not.toMatch(/"(temperature|think|reasoning(_effort)?|output_config)"/);
});
