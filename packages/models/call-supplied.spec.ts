import { execFileSync } from "node:child_process";
import { APICallError, createGateway, simulateReadableStream, wrapLanguageModel } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import * as ai5 from "ai-5";
import * as ai7 from "ai-7";
import { MockLanguageModelV4 } from "ai-7/test";
import { expect, test } from "vitest";
import { assistant, client, listen, result, sse, user } from "./service.fixture.ts";
import { isSuppliedModel, type SuppliedModel } from "./supplied.ts";

const usage = { inputTokens: { total: 100, noCache: 10, cacheRead: 80, cacheWrite: 10 }, outputTokens: { total: 9 } };
const finish = (unified = "stop") => ({ type: "finish", finishReason: { unified, raw: unified }, usage });
const text = (delta: string) => ({ type: "text-delta", id: "t", delta });

const streaming = (...chunks: object[]) =>
  new MockLanguageModelV3({ doStream: async () => ({ stream: simulateReadableStream({ chunks }) }) as never });
const throwing = (error: unknown) => new MockLanguageModelV3({ doStream: () => Promise.reject(error) });
const using = (model: SuppliedModel) => client({ env: {}, supplied: () => model });
const outcomeOf = (model: SuppliedModel) => using(model).call("ai-sdk");

test("the AI SDK's own types fit SuppliedModel", () => {
  const flags = ["--ignoreConfig", "--noEmit", "--strict", "--skipLibCheck", "--allowImportingTsExtensions"];
  const file = "packages/models/supplied.fixture.ts";
  const args = ["node_modules/typescript/bin/tsc", ...flags, "--module", "nodenext", "--types", "node", file];
  expect(execFileSync(process.execPath, args, { encoding: "utf8" })).toBe("");
});

test("only language models are taken for one", () => {
  const wrapped = wrapLanguageModel({ model: streaming(), middleware: { specificationVersion: "v3" } });
  expect([streaming(), wrapped].map(isSuppliedModel)).toEqual([true, true]);
  const others = [null, "openai/gpt-5", {}, { ...wrapped, specificationVersion: "v1" }, { ...wrapped, doStream: 1 }];
  expect(others.filter(isSuppliedModel)).toEqual([]);
});

test("a reply's text, calls, reasoning and signatures come out, and go back in", async () => {
  const signed = { anthropic: { signature: "c2ln" } };
  const thought = { google: { thoughtSignature: "dA" } };
  const model = streaming(
    { type: "reasoning-start", id: "r" },
    { type: "reasoning-delta", id: "r", delta: "Hmm." },
    { type: "reasoning-delta", id: "r", delta: "", providerMetadata: signed },
    text("Looking."),
    { type: "tool-input-start", id: "x", toolName: "look" },
    { type: "tool-input-delta", id: "x", delta: '{"at":1}' },
    { type: "tool-call", toolCallId: "x", toolName: "look", input: '{"at":1}', providerMetadata: thought },
    { type: "tool-call", toolCallId: "y", toolName: "web_search", input: "{}", providerExecuted: true },
    finish("tool-calls"),
  );
  const { call } = using(model);
  const reply = await call("ai-sdk");
  expect(reply).toMatchObject({
    text: "Looking.",
    calls: [{ name: "look", arguments: '{"at":1}' }],
    usage: { inputTokens: 100, cachedInputTokens: 80, outputTokens: 9 },
  });
  const messages = [user("Hello."), assistant(reply), result("c0", "No.", true)];
  await call("ai-sdk", { messages });
  expect(model.doStreamCalls[1]).toEqual({
    abortSignal: expect.any(AbortSignal),
    maxOutputTokens: 500,
    tools: [{ type: "function", name: "look", description: "Looks.", inputSchema: { type: "object", properties: {} } }],
    prompt: [
      { role: "system", content: "Be brief." },
      { role: "user", content: [{ type: "text", text: "Hello." }] },
      {
        role: "assistant",
        content: [
          { type: "reasoning", text: "Hmm.", providerOptions: signed },
          { type: "text", text: "Looking." },
          { type: "tool-call", toolCallId: "c0", toolName: "look", input: { at: 1 }, providerOptions: thought },
        ],
      },
      {
        role: "tool",
        content: [
          { type: "tool-result", toolCallId: "c0", toolName: "look", output: { type: "error-text", value: "No." } },
        ],
      },
    ],
  });
  await call("ai-sdk", { messages, system: "Be thorough." });
  expect(JSON.stringify(model.doStreamCalls[2].prompt)).not.toContain("c2ln");
});

const v2Finish = {
  type: "finish",
  finishReason: "stop",
  usage: { inputTokens: 10, cachedInputTokens: 80, outputTokens: 9 },
  providerMetadata: { anthropic: { cacheCreationInputTokens: 10 } },
};
const byOption = { providerOptions: { openai: { reasoningEffort: "low" }, anthropic: { effort: "low" } } };

test.each([
  ["v2", ai5.createGateway, v2Finish, byOption],
  ["v3", createGateway, finish(), byOption],
  ["v4", ai7.createGateway, finish(), { reasoning: "low" }],
])("a real provider of specification %s works over HTTP", async (version, gateway, last, effort) => {
  const made = { type: "tool-call", toolCallId: "x", toolName: "look", input: "{}" };
  const { url, seen } = await listen((response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).end(sse(text("Hi."), made, last)),
  );
  const model = gateway({ baseURL: url, apiKey: "none" })("acme/small");
  expect([model.specificationVersion, isSuppliedModel(model)]).toEqual([version, true]);
  expect(await using(model).call("ai-sdk", { effort: "low", temperature: 0 })).toMatchObject({
    text: "Hi.",
    calls: [{ name: "look" }],
    usage: { inputTokens: 100, cachedInputTokens: 80, cacheWriteTokens: 10 },
  });
  expect(JSON.parse(seen[0].body)).toMatchObject({ ...effort, temperature: 0, prompt: [{}, {}] });
});

test("the tools of OpenAI's provider are not strict, and reasoning that nothing follows is not kept", async () => {
  const { doStream } = streaming(
    { type: "reasoning-start", providerMetadata: { openai: { itemId: "rs_1" } } },
    finish("length"),
  );
  const model = new MockLanguageModelV4({ provider: "openai.responses", doStream: doStream as never });
  expect(await outcomeOf(model)).toMatchObject({ finish: "length", opaque: undefined });
  expect(model.doStreamCalls[0].tools).toMatchObject([{ strict: false }]);
});

test("a refusal comes with its explanation", async () => {
  const providerMetadata = { anthropic: { stopDetails: { explanation: "It looks harmful." } } };
  const outcome = await outcomeOf(streaming({ ...finish("content-filter"), providerMetadata }));
  expect(outcome).toMatchObject({ finish: "refusal", text: "It looks harmful." });
});

test("specification v2 is read too, and a call that was cut off is not lost", async () => {
  const { doStream } = streaming(
    { type: "tool-input-start", id: "x", toolName: "look" },
    { type: "tool-input-delta", id: "x", delta: '{"at' },
    { type: "finish", finishReason: "length", usage: { inputTokens: 30, outputTokens: 4, cachedInputTokens: 10 } },
  );
  expect(await outcomeOf({ specificationVersion: "v2", provider: "p", modelId: "m", doStream })).toMatchObject({
    finish: "length",
    calls: [{ arguments: '{"at' }],
    usage: { inputTokens: 30, outputTokens: 4, cachedInputTokens: 10 },
  });
});

const apiError = (message: string, fields: object) =>
  throwing(new APICallError({ message, url: "http://model", requestBodyValues: {}, ...fields }));

test.each([
  ["an interruption", streaming(text("Half"), finish("interrupted")), { kind: "transient" }],
  ["no finish", streaming(text("Half")), { kind: "transient" }],
  [
    "an unexplained finish",
    streaming(text("Half"), { type: "finish", finishReason: { unified: "other" } }),
    { kind: "transient" },
  ],
  [
    "an error part",
    streaming(text("Half"), { type: "error", error: new Error("Boom") }, finish()),
    { kind: "transient" },
  ],
  [
    "a 429",
    apiError("Slow.", { statusCode: 429, responseHeaders: { "retry-after": "2" } }),
    { kind: "transient", retryAfterMs: 2000 },
  ],
  ["a 401", apiError("Who?", { statusCode: 401 }), { kind: "fatal", status: 401 }],
  ["a network error", apiError("Cannot connect", { isRetryable: true }), { kind: "transient" }],
  ["an overflow", apiError("prompt is too long", { statusCode: 400 }), { kind: "overflow" }],
  [
    "a missing key",
    throwing(new Error("The API key is missing.")),
    { kind: "fatal", message: expect.stringContaining("key is missing") },
  ],
])("%s is a failure", async (_, model, expected) => {
  expect(await outcomeOf(model)).toMatchObject({ ...expected, requestHash: expect.any(String) });
});

test("an abort returns even if the model ignores it", async () => {
  const control = new AbortController();
  const outcome = using(new MockLanguageModelV3({ doStream: () => new Promise(() => {}) })).call(
    "ai-sdk",
    {},
    control.signal,
  );
  control.abort();
  expect(await outcome).toMatchObject({ kind: "transient" });
});

test("a key from the environment that the model's error quotes is blanked", async () => {
  const model = apiError("Unknown key AIza0123456789.", { statusCode: 401 });
  const { call } = client({ env: { ACME_API_KEY: "AIza0123456789" }, supplied: () => model });
  expect((await call("ai-sdk")).message).toContain("Unknown key [key].");
});
