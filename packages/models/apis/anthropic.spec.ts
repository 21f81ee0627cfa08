import { expect, test } from "vitest";
import { encodeRequest } from "../index.ts";
import {
  assistant,
  block,
  KEY,
  outcomeOf,
  requestTo,
  result,
  service,
  sse,
  stop,
  teamWith,
  user,
  whole,
} from "../service.fixture.ts";

const bodyOf = (parts: object) => JSON.parse(encodeRequest(teamWith(), requestTo("anthropic", parts)).body);
const look = { name: "look", arguments: '{"at":1}' };
const cache_control = { type: "ephemeral" };

test("a turn's results and notes go in one message, and the prompt is marked for caching", async () => {
  const { call, seen } = await service(whole("anthropic"));
  const reply = assistant({ calls: [look, look] });
  await call("anthropic", {
    messages: [user("Hello."), reply, result("c0"), result("c1", "No.", true), user("Note.")],
  });
  expect(seen[0]).toMatchObject({
    url: "/v1/messages",
    headers: { "x-api-key": KEY, "anthropic-version": "2026-10-21" },
  });
  expect(JSON.parse(seen[0].body)).toEqual({
    model: "small",
    stream: true,
    max_tokens: 500,
    tools: [
      {
        name: "look",
        description: "Looks.",
        input_schema: { type: "object", properties: {} },
        eager_input_streaming: true,
      },
    ],
    system: [{ type: "text", text: "Be brief.", cache_control }],
    messages: [
      { role: "user", content: [{ type: "text", text: "Hello.", cache_control }] },
      {
        role: "assistant",
        content: ["c0", "c1"].map((id) => ({ type: "tool_use", id, name: "look", input: { at: 1 } })),
      },
      {
        role: "user",
        content: [
          { type: "tool_result", tool_use_id: "c0", content: "ok" },
          { type: "tool_result", tool_use_id: "c1", content: "No.", is_error: true },
          { type: "text", text: "Note.", cache_control },
        ],
      },
    ],
  });
});

test("the marks move on with the conversation, and stay within the four allowed", () => {
  const messages = [user("Hello.")];
  for (let turn = 0; turn < 8; turn++) {
    messages.push(assistant({ calls: [look] }), result("c0"));
    const marked = bodyOf({ messages: [...messages] }).messages.flatMap(({ content }, index) =>
      content[0].cache_control ? [index] : [],
    );
    expect(marked).toEqual([messages.length - 3, messages.length - 1]);
  }
});

test("usage is a running total, and cached tokens are added to the input", async () => {
  const usage = { input_tokens: 5, cache_read_input_tokens: 900, cache_creation_input_tokens: 95, output_tokens: 1 };
  const stream = sse(
    { type: "message_start", message: { usage } },
    { type: "ping" },
    { type: "message_delta", delta: {}, usage: { output_tokens: 4 } },
    ...stop("end_turn", { input_tokens: 0, cache_read_input_tokens: null, output_tokens: 9 }),
  );
  expect((await outcomeOf("anthropic", stream)).usage).toEqual({
    inputTokens: 1000,
    cachedInputTokens: 900,
    cacheWriteTokens: 95,
    outputTokens: 9,
  });
});

test("thinking goes back unchanged and in its place, until the conversation is edited", async () => {
  const thinking = { type: "thinking", thinking: "Hmm, so.", signature: "c2ln" };
  const redacted = { type: "redacted_thinking", data: "ZGF0YQ" };
  const reply = await outcomeOf(
    "anthropic",
    sse(
      ...block(
        0,
        { type: "thinking", thinking: "" },
        { thinking: "Hmm, " },
        { thinking: "so." },
        { signature: "c2ln" },
      ),
      ...block(1, { type: "text", text: "" }, { type: "text_delta", text: "Looking." }),
      ...block(2, redacted),
      ...block(
        3,
        { type: "tool_use", id: "t", name: "look", input: {} },
        { partial_json: '{"at"' },
        { partial_json: ":1}" },
      ),
      ...stop("tool_use"),
    ),
  );
  const messages = [user("Hello."), assistant(reply, 5), result("c0")];
  const text = { type: "text", text: "Looking." };
  const use = { type: "tool_use", id: "c0", name: "look", input: { at: 1 } };
  expect(bodyOf({ messages }).messages[1].content).toEqual([thinking, text, redacted, use]);
  expect(bodyOf({ messages: [user("Hello?"), ...messages.slice(1)] }).messages[1].content).toEqual([text, use]);
});

test("thinking that was cut off before its signature is not kept", async () => {
  const stream = sse(...block(0, { type: "thinking", thinking: "" }, { thinking: "Hm" }), ...stop("max_tokens"));
  expect(await outcomeOf("anthropic", stream)).toMatchObject({ finish: "length", opaque: undefined });
});

test("arguments that were cut off stay as they are, and a call with none has an empty object", async () => {
  const use = { type: "tool_use", name: "look", input: {} };
  const stream = sse(
    ...block(0, use, { partial_json: "" }),
    ...block(1, use, { partial_json: '{"at' }),
    ...stop("max_tokens"),
  );
  expect(await outcomeOf("anthropic", stream)).toMatchObject({
    finish: "length",
    calls: [{ arguments: "{}" }, { arguments: '{"at' }],
  });
});

test.each([
  ["model_context_window_exceeded", "length"],
  ["refusal", "refusal"],
  ["stop_sequence", "stop"],
])("the stop reason %s is reported as %s", async (reason, finish) => {
  expect(await outcomeOf("anthropic", sse(...stop(reason)))).toMatchObject({ finish });
});

test("a message that is not streamed is read all the same", async () => {
  const content = [
    { type: "text", text: "Hi" },
    { type: "tool_use", name: "look", input: { at: 1 } },
  ];
  const message = { type: "message", content, stop_reason: "tool_use", usage: { input_tokens: 3, output_tokens: 4 } };
  expect(await outcomeOf("anthropic", JSON.stringify(message))).toMatchObject({
    text: "Hi",
    calls: [look],
    usage: { outputTokens: 4 },
  });
});

test.each(["anthropic", "openai"])("a call by a name that %s would refuse goes back under a valid one", (provider) => {
  const calls = ["github.get issue", "", "x".repeat(65)].map((name) => ({ name, arguments: "{}" }));
  const messages = [user("Hello."), assistant({ calls }), result("c0"), result("c1"), result("c2")];
  const { body } = encodeRequest(teamWith(), requestTo(provider, { messages }));
  const names = [...body.matchAll(/"name":"(.*?)"/g)].map(([, name]) => name);
  expect(names).toEqual(["look", "github_get_issue", "unnamed", "x".repeat(64)]);
});

test("a refusal that holds calls is a refusal, and opens with the service's explanation", async () => {
  const delta = { stop_reason: "refusal", stop_details: { category: "cyber", explanation: "It looks harmful." } };
  const said = [
    ...block(0, { type: "text", text: "First" }),
    ...block(1, { type: "tool_use", name: "look", input: {} }),
  ];
  expect(await outcomeOf("anthropic", sse(...said, { type: "message_delta", delta }))).toMatchObject({
    finish: "refusal",
    text: "It looks harmful.\n\nFirst",
  });
});
