import { expect, test } from "vitest";
import { openAiChat } from "./apis/openai.ts";
import { encode, encodeRequest } from "./encode.ts";
import { assistant, PROVIDERS, requestTo, result, service, teamWith, user, whole } from "./service.fixture.ts";

const turn = (text: string) => [assistant({ calls: [{ name: "look", arguments: "{}" }] }), result("c0", text)];

test.each(PROVIDERS)("%s gets each request of a growing conversation whole, with its length", async (provider) => {
  const { call, seen } = await service(whole(provider));
  let messages = [user("Hello.")];
  for (let turns = 0; turns < 8; turns++) {
    messages = [...messages, ...turn(`${turns} ${"é😀".repeat(3000)}`)];
    const { requestHash } = await call(provider, { messages });
    const request = requestTo(provider, { messages: structuredClone(messages) });
    const team = teamWith();
    const { body, headers } = seen[turns];
    expect(body).toBe(encodeRequest(team, request, { team, request, recordedHash: requestHash }).body);
    expect(headers["content-length"]).toBe(String(Buffer.byteLength(body)));
  }
});

test("a request in flight keeps its bytes while its conversation grows and branches", () => {
  const encoded = (messages) => encode(teamWith(), requestTo("openai", { messages }), openAiChat).parts;
  const start = [user("Hello."), ...turn("x".repeat(50_000))];
  const requests = [start, [...start, ...turn("One.")], [...start, ...turn("Two.")], [...start, user("Aside.")]];
  const inFlight = requests.map(encoded);
  expect(inFlight.map((parts) => parts.join(""))).toEqual(
    requests.map((each) => encoded(structuredClone(each)).join("")),
  );
});
