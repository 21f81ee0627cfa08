import { describe, expect, test } from "vitest";
import { encodeRequest } from "../index.ts";
import {
  assistant,
  chatTeam,
  delta,
  KEY,
  outcomeOf,
  requestTo,
  result,
  service,
  sse,
  teamWith,
  user,
  whole,
} from "../service.fixture.ts";

const bodyOf = (parts = {}, provider = "openai", team = chatTeam) =>
  JSON.parse(encodeRequest(team, requestTo(provider, parts)).body);

describe("a request", () => {
  test("streams, asks for usage and carries the key", async () => {
    const { call, seen } = await service(whole("openai"));
    await call("openai", {
      messages: [user("Hello."), assistant({ calls: [{ name: "look", arguments: "{}" }] }), result("c0")],
    });
    expect(seen[0]).toMatchObject({ url: "/v1/chat/completions", headers: { authorization: `Bearer ${KEY}` } });
    expect(JSON.parse(seen[0].body)).toEqual({
      model: "small",
      stream: true,
      stream_options: { include_usage: true },
      max_completion_tokens: 500,
      tools: [
        {
          type: "function",
          function: { name: "look", description: "Looks.", parameters: { type: "object", properties: {} } },
        },
      ],
      messages: [
        { role: "system", content: "Be brief." },
        { role: "user", content: "Hello." },
        {
          role: "assistant",
          content: null,
          tool_calls: [{ id: "EixZcIO9Q", type: "function", function: { name: "look", arguments: "{}" } }],
        },
        { role: "tool", tool_call_id: "EixZcIO9Q", content: "ok" },
      ],
    });
  });

  test.each([
    ["http://localhost:8000/v1", "max_tokens"],
    ["https://api.openai.com/v1", "max_completion_tokens"],
    ["https://ours.openai.azure.com/openai/v1", "max_completion_tokens"],
  ])("to %s caps the output with %s", (baseUrl, field) => {
    const body = bodyOf({}, "lab", teamWith({ lab: { api: "openai-chat", baseUrl } }));
    expect(Object.keys(body).filter((key) => key.startsWith("max_"))).toEqual([field]);
  });

  test("never has two user messages in a row, or an empty list of tools", () => {
    const body = bodyOf({ messages: [user("One."), user("Two.")], tools: [] });
    expect(body.messages.slice(1)).toEqual([{ role: "user", content: "One.\n\nTwo." }]);
    expect(body).not.toHaveProperty("tools");
  });
});

describe("tool calls", () => {
  const part = (index: number | null, id: string, name: string, args: unknown) => ({
    index: index ?? undefined,
    id: id || undefined,
    function: { name: name || undefined, arguments: args },
  });
  const X = '{"x":1}';
  const Y = '{"y":2}';
  const TWO = [`a ${X}`, `a ${Y}`];

  test.each([
    [
      "interleaved by index",
      [part(0, "p", "a", ""), part(1, "q", "a", '{"y"'), part(0, "", "", X), part(1, "", "", ":2}")],
      TWO,
    ],
    ["with no index", [part(null, "p", "a", '{"x"'), part(null, "", "", ":1}"), part(null, "q", "a", Y)], TWO],
    [
      "interleaved by id alone",
      [part(null, "p", "a", ""), part(null, "q", "a", ""), part(null, "p", "", X), part(null, "q", "", Y)],
      TWO,
    ],
    ["with one index for all", [part(0, "p", "a", X), part(0, "q", "a", ""), part(0, "", "", Y)], TWO],
    [
      "with one id for all",
      [part(0, "p", "a", ""), part(1, "p", "a", ""), part(0, "p", "", X), part(1, "p", "", Y)],
      TWO,
    ],
    ["with neither", [part(null, "", "a", X), part(null, "", "a", Y)], TWO],
    ["with one index and one id for all", [part(0, "p", "a", X), part(0, "p", "a", Y)], TWO],
    [
      "the same, in fragments",
      [part(0, "p", "a", ""), part(0, "", "", X), part(0, "p", "a", ""), part(0, "", "", Y)],
      TWO,
    ],
    ["that are alike but for their index", [part(0, "p", "a", X), part(1, "p", "a", X)], [`a ${X}`, `a ${X}`]],
    [
      "with the name in every fragment",
      [part(0, "p", "a", '{"x"'), part(0, "p", "a", ":1}"), part(0, "p", "a", "")],
      [`a ${X}`],
    ],
    [
      "with a new id in every fragment",
      [part(0, "p", "a", '{"x":'), part(0, "q", "a", "{}"), part(0, "r", "", "}")],
      ['a {"x":{}}'],
    ],
    ["with a new index in every fragment", [part(0, "p", "a", '{"x"'), part(1, "", "", ":1}")], [`a ${X}`]],
    ["named late", [part(0, "p", "", '{"x"'), part(0, "", "a", ":1}")], [`a ${X}`]],
    [
      "sent again whole at the end",
      [part(0, "p", "a", '{"x"'), part(0, "", "", ":1}"), part(0, "p", "a", X)],
      [`a ${X}`],
    ],
    ["opened with an empty object", [part(0, "p", "a", "{}"), part(0, "", "", X)], [`a ${X}`]],
    ["with empty or null arguments", [part(0, "", "a", ""), part(0, "", "b", null)], ["a ", "b "]],
    ["with arguments as an object", [part(0, "p", "a", { x: 1 })], [`a ${X}`]],
    ["with broken arguments, which are not repaired", [part(0, "p", "a", '{"x":"un')], ['a {"x":"un']],
    ["followed by an empty one", [part(0, "p", "a", X), part(1, "", "", "")], [`a ${X}`]],
  ])("%s", async (_, parts, expected) => {
    // They end with "stop", as on many servers, where OpenAI says "tool_calls".
    const stream = sse(...parts.map((one) => delta({ tool_calls: [one] })), delta({}, "stop"), "[DONE]");
    const { calls } = await outcomeOf("openai", stream);
    expect(calls.map((call) => `${call.name} ${call.arguments}`)).toEqual(expected);
  });
});

describe("a reply", () => {
  test.each([
    ["length", "length"],
    ["MAX_TOKENS", "length"],
    ["content_filter", "refusal"],
    ["eos", "stop"],
  ])("that ends with %s is reported as %s", async (reason, finish) => {
    expect(await outcomeOf("openai", sse(delta({ content: "Hi" }, reason)))).toMatchObject({ text: "Hi", finish });
  });

  test("that refuses says why", async () => {
    const outcome = await outcomeOf("openai", sse(delta({ refusal: "No." }, "stop")));
    expect(outcome).toMatchObject({ text: "No.", finish: "refusal" });
  });

  test.each([
    ["only [DONE]", sse(delta({ content: "Half" }), "[DONE]")],
    ["an abort by the server", sse(delta({ content: "Half" }, "abort"), "[DONE]")],
  ])("that ends with %s is thrown away", async (_, stream) => {
    expect(await outcomeOf("openai", stream)).toMatchObject({ kind: "transient" });
  });

  test("with no reason to finish stands if the server has counted it", async () => {
    const usage = { prompt_tokens: 50, completion_tokens: 2, prompt_tokens_details: { cached_tokens: 40 } };
    const outcome = await outcomeOf("openai", sse(delta({ content: "Hi" }), { choices: null, usage }, "[DONE]"));
    expect(outcome).toMatchObject({ text: "Hi", usage: { inputTokens: 50, outputTokens: 2, cachedInputTokens: 40 } });
  });

  test.each([[undefined], [null], [{}], [{ prompt_tokens: 0, completion_tokens: 0 }]])(
    "with the usage %j leaves it to be estimated",
    async (usage) => {
      const outcome = await outcomeOf("openai", sse({ ...delta({ content: "Hi" }, "stop"), usage }));
      expect(outcome).toMatchObject({ kind: "reply", usage: undefined });
    },
  );

  test.each([0, 2])("that is not streamed is read all the same (indent %i)", async (indent) => {
    const look = { id: "p", function: { name: "look", arguments: "" } };
    const message = { content: [{ type: "text", text: "Hi" }], tool_calls: [look, look] };
    const outcome = await outcomeOf("openai", JSON.stringify({ choices: [{ message }] }, null, indent));
    expect(outcome).toMatchObject({ text: "Hi", calls: [{ name: "look" }, { name: "look" }] });
  });

  test("gets its reasoning and signatures back unchanged", async () => {
    const extra_content = { google: { thought_signature: "c2ln" } };
    const detail = { type: "reasoning.text", index: 0 };
    const reply = await outcomeOf(
      "openai",
      sse(
        delta({ reasoning_content: "Let me ", reasoning_details: [{ ...detail, text: "Let me " }] }),
        delta({ reasoning_content: "look.", reasoning_details: [{ ...detail, text: "look.", signature: "s" }] }),
        delta({ tool_calls: [{ function: { name: "look", arguments: "{}" }, extra_content }] }, "tool_calls"),
      ),
    );
    const messages = [user("Hello."), assistant(reply), result("c0")];
    expect(reply.text).toBe("");
    expect(bodyOf({ messages }).messages[2]).toMatchObject({
      reasoning_content: "Let me look.",
      reasoning_details: [{ ...detail, text: "Let me look.", signature: "s" }],
      tool_calls: [{ extra_content }],
    });
    for (const other of ["anthropic", "ollama", "ai-sdk"]) {
      expect(JSON.stringify(bodyOf({ messages }, other))).not.toMatch(/Let me|c2ln/);
    }
  });
});

test("cache writes are counted, and a filtered reply is a refusal though it holds a call", async () => {
  const usage = { prompt_tokens: 90, completion_tokens: 5, prompt_tokens_details: { cache_write_tokens: 70 } };
  const filtered = delta({ tool_calls: [{ function: { name: "look", arguments: "{}" } }] }, "content_filter");
  expect(await outcomeOf("openai", sse(filtered, { choices: [], usage }))).toMatchObject({
    finish: "refusal",
    usage: { inputTokens: 90, cacheWriteTokens: 70 },
  });
});
