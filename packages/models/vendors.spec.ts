import { expect, test } from "vitest";
import { anthropicBuffered } from "./apis/anthropic.ts";
import { encode } from "./encode.ts";
import { serviceFailure } from "./failures.ts";
import { encodeRequest } from "./index.ts";
import { endpointOf } from "./providers.ts";
import {
  assistant,
  client,
  KEY,
  listen,
  requestTo,
  result,
  service,
  teamWith,
  user,
  whole,
} from "./service.fixture.ts";

const look = { name: "look", arguments: "{}" };
const signed = (thought_signature: string) => ({ google: { thought_signature } });

test("google is built in, and needs its key", () => {
  expect(endpointOf(teamWith(), "google", "openai-chat", { GEMINI_API_KEY: KEY })).toMatchObject({
    address: "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions",
    headers: { authorization: `Bearer ${KEY}` },
  });
  expect(() => client({ env: {} }).models.check(teamWith({}, "google/m"))).toThrow(/GEMINI_API_KEY/);
});

test("Gemini gets its own signatures back, and another model's calls marked as unsigned", async () => {
  const { url, seen } = await listen((response) => response.end(whole("openai")));
  const { call } = client({ env: {} }, teamWith({ google: { baseUrl: url } }));
  const own = { ...look, opaque: { api: "openai-chat", value: { extra_content: signed("mine") } } };
  const messages = [
    user("Hello."),
    assistant({ calls: [look] }),
    result("c0"),
    assistant({ calls: [own, look] }),
    result("c0"),
    result("c1"),
  ];
  expect(await call("google", { messages, effort: "max" })).toMatchObject({ kind: "reply" });
  const body = JSON.parse(seen[0].body);
  const extras = body.messages.flatMap(({ tool_calls = [] }) => tool_calls).map(({ extra_content }) => extra_content);
  expect(extras).toEqual([signed("skip_thought_signature_validator"), signed("mine"), undefined]);
  expect(body.reasoning_effort).toBe("high");
  expect(encodeRequest(teamWith(), requestTo("openai", { messages })).body).not.toContain("skip_thought");
});

test.each([
  ["anthropic", '"effort":"xhigh"'],
  ["openai", '"effort":"xhigh"'],
  ["ollama", '"think":"high"'],
])("%s is sent the effort xhigh as %s", (provider, sent) => {
  expect(encodeRequest(teamWith(), requestTo(provider, { effort: "xhigh" })).body).toContain(sent);
});

test("a temperature goes to the version of Anthropic's API that takes one", async () => {
  const { call, seen } = await service(whole("anthropic"));
  await call("anthropic", { temperature: 0 });
  expect(seen[0].headers["anthropic-version"]).toBe("2023-06-01");
});

test("a stored request that did not ask for streamed arguments is rebuilt as it was sent", () => {
  const sent = { team: teamWith(), request: requestTo("anthropic") };
  const recordedHash = encode(sent.team, sent.request, anthropicBuffered).hash;
  const { body, hash } = encodeRequest(sent.team, sent.request, { ...sent, recordedHash });
  expect([hash, body.includes("eager")]).toEqual([recordedHash, false]);
});

test.each([
  [500, "false", "fatal"],
  [400, "true", "transient"],
])("%i with x-should-retry: %s is %s", (status, advice, kind) => {
  expect(serviceFailure(status, "No.", { "x-should-retry": advice }).kind).toBe(kind);
});

test("a team's own provider that is named google is not sent Google's key", () => {
  const team = teamWith({ google: { api: "openai-chat", baseUrl: "http://127.0.0.1:9/v1" } });
  expect(endpointOf(team, "google", "openai-chat", { GEMINI_API_KEY: KEY }).key).toBeUndefined();
});
