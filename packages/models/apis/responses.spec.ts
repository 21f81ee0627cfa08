import { expect, test } from "vitest";
import { assistant, client, envFor, KEY, listen, result, sse, user } from "../service.fixture.ts";

async function answering(body: string) {
  const { url, seen } = await listen((response) => response.end(body));
  const { call, progress } = client({ env: { ...envFor(url), ARTEL_OPENAI_API: "responses" } });
  return { seen, progress, call: (parts = {}) => call("openai", parts) };
}
const outcomeOf = async (body: string) => (await answering(body)).call();
const message = (text: string, phase?: string) => ({
  type: "message",
  id: "msg_1",
  phase,
  content: [{ type: "output_text", text }],
});
const look = { type: "function_call", id: "fc_1", call_id: "x", name: "look", arguments: '{"at":1}' };
const closed = (item: object) => ({ type: "response.output_item.done", item });
const completed = (response = {}) => ({ type: "response.completed", response });
const incomplete = (reason: string, ...output: object[]) =>
  sse({ type: "response.incomplete", response: { incomplete_details: { reason }, output } });

test("a request stores nothing, has no strict tool, and holds another API's reply as plain items", async () => {
  const { call, seen } = await answering(sse(completed()));
  const opaque = { api: "openai-chat", value: { reasoning_content: "Hmm." } };
  const reply = assistant({ text: "Looking.", calls: [{ name: "a.b", arguments: "{}" }], opaque });
  await call({ messages: [user("Hello."), reply, result("c0")] });
  expect(seen[0]).toMatchObject({ url: "/v1/responses", headers: { authorization: `Bearer ${KEY}` } });
  expect(JSON.parse(seen[0].body)).toEqual({
    model: "small",
    stream: true,
    store: false,
    include: ["reasoning.encrypted_content"],
    max_output_tokens: 500,
    tools: [
      {
        type: "function",
        name: "look",
        description: "Looks.",
        parameters: { type: "object", properties: {} },
        strict: false,
      },
    ],
    instructions: "Be brief.",
    input: [
      { role: "user", content: "Hello." },
      { type: "message", role: "assistant", content: [{ type: "output_text", text: "Looking.", annotations: [] }] },
      { type: "function_call", call_id: "c0", name: "a_b", arguments: "{}" },
      { type: "function_call_output", call_id: "c0", output: "ok" },
    ],
  });
});

test("text is reported as it comes, and usage counts what the cache gave and took", async () => {
  const usage = {
    input_tokens: 100,
    input_tokens_details: { cached_tokens: 60, cache_write_tokens: 30 },
    output_tokens: 9,
  };
  const { call, progress } = await answering(
    sse(
      { type: "response.reasoning_summary_text.delta", delta: "Hmm." },
      { type: "response.output_text.delta", delta: "Hi." },
      closed(message("Hi.")),
      closed(look),
      completed({ usage, output: [] }),
    ),
  );
  expect(await call()).toMatchObject({
    text: "Hi.",
    calls: [{ name: "look", arguments: '{"at":1}' }],
    finish: "stop",
    usage: { inputTokens: 100, cachedInputTokens: 60, cacheWriteTokens: 30, outputTokens: 9 },
  });
  expect(progress.map(({ text }) => text).join("")).toBe("Hi.");
});

test("commentary is no part of an answer, but goes back with its phase", async () => {
  const output = [message("Let me see.", "commentary"), message("Four.", "final_answer")];
  const { call, seen } = await answering(
    JSON.stringify({ object: "response", status: "completed", error: null, output }),
  );
  const reply = await call();
  expect(reply.text).toBe("Four.");
  await call({ messages: [user("Hello."), assistant(reply), user("Sure?")] });
  expect(JSON.parse(seen[1].body).input.slice(1, 3)).toMatchObject(output.map(({ id: _, ...item }) => item));
});

test("reasoning that has no encrypted content is left out, with the ids that would need it", async () => {
  const { call, seen } = await answering(
    sse(closed({ type: "reasoning", id: "rs_1", summary: [] }), closed(look), completed()),
  );
  await call({ messages: [user("Hello."), assistant(await call()), result("c0")] });
  expect(seen[1].body).not.toMatch(/rs_1|fc_1/);
});

const failed = (code: string) => sse({ type: "response.failed", response: { error: { code, message: "Because." } } });
const refusal = { type: "message", content: [{ type: "refusal", refusal: "I will not." }] };

test.each([
  ["a refusal", sse(completed({ output: [refusal, look] })), { finish: "refusal", text: "I will not." }],
  ["a filtered reply", incomplete("content_filter", look), { finish: "refusal", calls: [{ name: "look" }] }],
  [
    "a call that is cut off",
    incomplete("max_output_tokens", { ...look, arguments: '{"at' }),
    { finish: "length", calls: [{ arguments: '{"at' }] },
  ],
  ["reasoning out of time", incomplete("reasoning_deadline_exceeded"), { finish: "length", text: "" }],
  ["a stream with no end", sse(closed(message("Hi.")), "[DONE]"), { kind: "transient" }],
  [
    "a failure of the service",
    failed("server_error"),
    { kind: "transient", message: expect.stringContaining("Because.") },
  ],
  ["a flagged prompt", failed("invalid_prompt"), { kind: "fatal", message: expect.stringContaining("Reword") }],
  ["an overflow", failed("context_length_exceeded"), { kind: "overflow" }],
  ["an error event", sse({ type: "error", code: "insufficient_quota", message: "None left." }), { kind: "fatal" }],
])("%s is known for what it is", async (_, body, expected) => {
  expect(await outcomeOf(body)).toMatchObject(expected);
});
