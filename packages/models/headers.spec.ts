import { expect, test } from "vitest";
import { client, envFor, listen, teamWith, whole } from "./service.fixture.ts";

const withHeaders = (headers, env = {}) => client({ env }, teamWith({ anthropic: { headers } }));

test("a provider's headers go to it alone, and replace Artel's in any case of letters", async () => {
  const { url, seen } = await listen((response) => response.end(whole("anthropic")));
  const { call } = withHeaders(
    { "X-Api-Key": { env: "GATE" }, "x-team": "billing" },
    { ...envFor(url), GATE: "sesame\n" },
  );
  await call("anthropic");
  await call("ollama");
  expect(seen.map(({ headers }) => [headers["x-api-key"], headers["x-team"]])).toEqual([
    ["sesame", "billing"],
    [undefined, undefined],
  ]);
});

test.each(["a-long-secret-value", "p+w1", "Bearer tok-12345"])(
  "the secret %j is blanked where a service quotes it",
  async (GATE) => {
    const token = GATE.replace("Bearer ", "");
    const { url } = await listen((response) => response.writeHead(401).end(`Unknown: ${token}.`));
    const { message } = await withHeaders({ "x-gate": { env: "GATE" } }, { ...envFor(url), GATE }).call("anthropic");
    expect(message).toContain("Unknown: [key].");
  },
);

test.each([
  [{ "x-gate": { env: "GATE" } }, {}, /x-gate from GATE, which is not set/],
  [{ "x-gate": { env: "GATE" } }, { GATE: "two\nlines" }, /GATE holds a line break/],
  [{ "Content-Length": "1" }, {}, /cannot set the header Content-Length/],
])("%j with %j is reported before a run starts", (headers, env, problem) => {
  const { models } = withHeaders(headers, { ANTHROPIC_API_KEY: "key", ...env });
  expect(() => models.check(teamWith({ anthropic: { headers } }, "anthropic/m"))).toThrow(problem);
});

test("a secret too long to be quoted whole is blanked as well", async () => {
  const GATE = "eyJhbGciOi".repeat(100);
  const { url } = await listen((response) => response.writeHead(401).end(`Unknown: ${GATE}.`));
  const { message } = await withHeaders({ "x-gate": { env: "GATE" } }, { ...envFor(url), GATE }).call("anthropic");
  expect(message).toContain("Unknown: [key]…");
});
