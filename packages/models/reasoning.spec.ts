import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Message, ModelRequest } from "../core/index.ts";
import { textContent } from "../core/index.ts";
import { hostedService, type Said } from "./hosted.fixture.ts";
import { encodeRequest } from "./index.ts";
import {
  assistant,
  chatTeam,
  client,
  delta,
  envFor,
  outcomeOf,
  requestTo,
  result,
  sse,
  teamWith,
  user,
} from "./service.fixture.ts";

const look = { name: "look", args: { at: 1 } };
const REPLIES: Record<string, Said> = {
  call: { calls: [look] },
  talk: { text: "Well." },
  both: { text: "Looking.", calls: [look, look] },
  interleaved: { text: "Looking.", calls: [look, look], thinksThroughout: true },
  onlyThinking: { finish: "length" },
  refusal: { calls: [look], finish: "refusal" },
};

/** An agent's side of a conversation with the strict service, kept as the core keeps it. */
async function conversation(provider: string) {
  let next = REPLIES.call;
  const service = await hostedService(() => next);
  const under = (key: string) =>
    client({
      env: { ...envFor(service.url), ARTEL_OPENAI_API: "responses", OPENAI_API_KEY: key, ANTHROPIC_API_KEY: key },
    });
  const state = { messages: [user("Hello.")], caller: under("first-account") };
  async function turn(parts: Partial<ModelRequest> = {}, reply = REPLIES.call) {
    next = reply;
    const { messages, caller } = state;
    const outcome = await caller.call(provider, { messages, ...parts });
    expect(outcome).toMatchObject({ kind: "reply" });
    const fromLog = JSON.parse(JSON.stringify(requestTo(provider, { messages, ...parts })));
    const sent = { team: teamWith(), request: fromLog, recordedHash: outcome.requestHash };
    expect(encodeRequest(sent.team, fromLog, sent).body).toBe(service.seen.at(-1)?.body);
    const calls = outcome.calls.map((call, index) => ({ ...call, id: `c${service.seen.length}_${index}` }));
    const said = { ...assistant({ ...outcome, text: outcome.text || (calls.length ? "" : "(empty reply)") }), calls };
    state.messages = [...messages, said, ...(calls.length ? calls.map(({ id }) => result(id)) : [user("Go on.")])];
  }
  return { ...service, state, under, turn };
}

const EDITS: Record<string, (messages: Message[], at: number) => Message[]> = {
  none: (messages) => messages,
  note: (messages) => [...messages, user("A note.")],
  shrink: (messages, at) =>
    messages.map((one, index) =>
      index === at % messages.length && one.role !== "assistant" ? { ...one, content: textContent("Short.") } : one,
    ),
  restore: (messages) => messages.map((one) => (one.role === "tool" ? { ...one, content: textContent("ok") } : one)),
  compact: (messages) => [
    messages[0],
    user("A digest."),
    ...messages.slice(
      Math.max(
        1,
        messages.findLastIndex(({ role }) => role === "assistant"),
      ),
    ),
  ],
};

describe.each(["anthropic", "openai"])("the reasoning of %s", (provider) => {
  test("is never refused, whatever becomes of the conversation, and each request can be rebuilt", async () => {
    const { turn, state, rejections } = await conversation(provider);
    const step = fc.record({
      edit: fc.constantFrom("none", "none", ...Object.keys(EDITS)),
      at: fc.nat(),
      reply: fc.constantFrom(...Object.keys(REPLIES)),
      parts: fc.constantFrom(
        {},
        {},
        {},
        {},
        { system: "Other." },
        { tools: [] },
        { model: "large" },
        { effort: "low" },
      ),
    });
    const property = fc.asyncProperty(fc.array(step, { maxLength: 12, size: "max" }), async (steps) => {
      state.messages = [user("Hello.")];
      for (const { edit, at, reply, parts } of steps) {
        state.messages = EDITS[edit](state.messages, at);
        await turn(parts, REPLIES[reply]);
      }
      expect(rejections).toEqual([]);
    });
    await fc.assert(property, { numRuns: 40 });
  });

  test("goes back whole, also from between calls, and whatever the effort or the output limit", async () => {
    const { turn, thoughts } = await conversation(provider);
    await turn({}, REPLIES.interleaved);
    await turn({ effort: "high" });
    await turn({ maxOutputTokens: 1 });
    expect(thoughts()).toEqual([0, 3, 4]);
  });

  test("goes only to the model that made it", async () => {
    const { turn, thoughts } = await conversation(provider);
    for (const model of ["small", "small", "large", "large", "small"]) await turn({ model });
    expect(thoughts()).toEqual([0, 1, 0, 1, 2]);
  });

  test("that another account cannot read costs one refused request, and is then left out for good", async () => {
    const { turn, state, under, thoughts, rejections } = await conversation(provider);
    await turn();
    state.caller = under("second-account");
    for (let count = 0; count < 3; count++) await turn();
    expect([thoughts(), rejections.length]).toEqual([[0, 0, 1, 2], 1]);
  });
});

test("Claude's thinking from before an edit is kept, and only what follows the edit is lost", async () => {
  const { turn, state, thoughts } = await conversation("anthropic");
  for (let count = 0; count < 3; count++) await turn();
  state.messages = EDITS.shrink(state.messages, 4);
  await turn();
  await turn();
  expect(thoughts()).toEqual([0, 1, 2, 2, 3]);
});

test("OpenAI's reasoning outlives edits, and a message keeps its phase with another model", async () => {
  const { turn, heard, thoughts } = await conversation("openai");
  await turn({}, REPLIES.both);
  await turn({ system: "Other.", tools: [] });
  await turn({ model: "large" });
  expect(thoughts()).toEqual([0, 1, 0]);
  expect(heard[2].body.input[1].phase).toBe("commentary");
});

describe("on Chat Completions", () => {
  const sentBack = async (fields: object, provider: string, parts = {}) => {
    const reply = await outcomeOf("openai", sse(delta({ content: "Hi.", ...fields }, "stop")));
    const team = teamWith({ ...chatTeam.providers, lab: { api: "openai-chat" } });
    const request = requestTo(provider, { messages: [user("Hello."), assistant(reply), user("More.")], ...parts });
    return JSON.parse(encodeRequest(team, request).body).messages[2];
  };

  test("reasoning goes back to its own provider, even when empty, and to no other", async () => {
    expect(await sentBack({ reasoning_content: "" }, "openai", { model: "large" })).toHaveProperty(
      "reasoning_content",
      "",
    );
    expect(await sentBack({ reasoning_content: "Hmm." }, "lab")).not.toHaveProperty("reasoning_content");
    expect(await sentBack({ reasoning_content: null }, "openai")).not.toHaveProperty("reasoning_content");
  });

  test("Claude's thinking through a router is left out after an edit, and another model's is not", async () => {
    const by = (format: string) => ({ reasoning_details: [{ type: "reasoning.encrypted", data: "ZA", format }] });
    const edit = { system: "Other." };
    expect(await sentBack(by("anthropic-claude-v1"), "openai")).toHaveProperty("reasoning_details");
    expect(await sentBack(by("anthropic-claude-v1"), "openai", edit)).not.toHaveProperty("reasoning_details");
    expect(await sentBack(by("google-gemini-v1"), "openai", edit)).toHaveProperty("reasoning_details");
  });
});

describe("a conversation that release 0.1 stored", () => {
  const signed = (signature: string) => ({ api: "anthropic", value: [{ type: "thinking", thinking: "", signature }] });
  const messages = [2, 6].flatMap((seq) => [
    {
      ...assistant({ opaque: signed(`s${seq}`) }, seq),
      calls: [{ id: `c${seq}`, name: "look", arguments: "{}", opaque: signed("t") }],
    },
    result(`c${seq}`),
  ]);
  const tools = [
    { name: "look", description: "Looks.", parameters: { oneOf: [{ required: ["a"] }, { required: ["b"] }] } },
  ];
  const parts = { messages: [user("Hello."), ...messages], tools, editedSeq: 4 };

  test("goes on without its thinking, of which nothing says what it was signed over", async () => {
    const { turn, state, thoughts, rejections } = await conversation("anthropic");
    state.messages = parts.messages;
    await turn({ tools });
    await turn({ tools });
    expect([thoughts(), rejections]).toEqual([[0, 1], []]);
  });

  // The hashes are those that the release's own code gives.
});
