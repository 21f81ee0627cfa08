import { expect, test } from "vitest";
import { CURRENT_MODELS } from "../../schemas/model-names.ts";
import { KEY, outcomeOf, service, sse } from "./service.fixture.ts";

const refused = (status: number, body: unknown, headers = {}) =>
  outcomeOf("openai", (response) =>
    response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body)),
  );
const error = (message: string, rest = {}) => ({ error: { message, ...rest } });

test.each([408, 409, 429, 500, 502, 503, 529])("%i is retried", async (status) => {
  expect(await refused(status, error("Later."))).toMatchObject({ kind: "transient", status });
});

test.each([400, 401, 402, 403, 404, 422])("%i is not retried", async (status) => {
  expect(await refused(status, error("Never."))).toMatchObject({ kind: "fatal", status });
});

test.each([
  [{ "retry-after": "3" }, 3000],
  [{ "retry-after": "0.5" }, 500],
  [{ "retry-after": "3", "retry-after-ms": "2500" }, 2500],
  [{ "retry-after": "soon" }, undefined],
  [{ "retry-after": "Mon, 01 Jan 2001 00:00:00 GMT" }, undefined],
])("%j asks for a wait of %s ms", async (headers, retryAfterMs) => {
  expect((await refused(429, "", headers)).retryAfterMs).toBe(retryAfterMs);
});

test("a date in retry-after becomes a wait", async () => {
  const { retryAfterMs = 0 } = await refused(503, "", {
    "retry-after": new Date(Date.now() + 3_600_000).toUTCString(),
  });
  expect(Math.round(retryAfterMs / 600_000)).toBe(6);
});

test.each([
  ["OpenAI", 400, error("Too much.", { code: "context_length_exceeded" })],
  ["OpenAI, past a rate limit by itself", 429, error("Request too large for gpt-4o on tokens per min")],
  ["Anthropic", 400, error("prompt is too long: 210000 tokens > 200000 maximum")],
  ["Anthropic, with the output", 400, error("input length and `max_tokens` exceed context limit: 199000 + 8192")],
  ["llama.cpp", 400, error("Too much.", { type: "exceed_context_size_error" })],
  ["llama.cpp, while writing", 500, error("Context size has been exceeded.")],
  ["Ollama", 400, { error: "the input length exceeds the context length" }],
  ["vLLM", 400, { object: "error", message: "This model's maximum context length is 8192 tokens." }],
  ["Gemini", 400, [error("The input token count (1200000) exceeds the maximum number of tokens allowed")]],
  ["a router", 400, error("Provider returned error", { metadata: { raw: "Input is too long for requested model." } })],
  ["a gateway", 413, "<h1>Entity Too Big</h1>"],
])("an overflow is known from %s", async (_, status, body) => {
  expect(await refused(status, body)).toMatchObject({
    kind: "overflow",
    message: expect.stringContaining("contextTokens"),
  });
});

test.each([
  [429, error("You exceeded your current quota.", { code: "insufficient_quota" }), "Add credit"],
  [400, error("Your credit balance is too low to access the API."), "Add credit"],
  [500, error("tools param requires --jinja flag"), "Start llama-server with --jinja"],
  [400, { error: "library/gemma does not support tools" }, "can call tools"],
  [400, error("max_tokens is too large: 16000."), "maxOutputTokens"],
  [404, { error: "model 'absent' not found" }, "ollama pull"],
  [401, error("Who?"), "OPENAI_API_KEY"],
  [404, { detail: "Not Found" }, "base URL"],
])("%i %j is not retried, and has its remedy", async (status, body, remedy) => {
  expect(await refused(status, body)).toMatchObject({ kind: "fatal", message: expect.stringContaining(remedy) });
});

test("a quota that fills again within the minute is retried", async () => {
  const body = [error("You exceeded your current quota. Retry in 20s.", { status: "RESOURCE_EXHAUSTED" })];
  expect(await refused(429, body)).toMatchObject({ kind: "transient" });
});

test.each([
  [{ type: "overloaded_error" }, "transient"],
  [{ type: "invalid_request_error" }, "fatal"],
  [{ code: 401 }, "fatal"],
  [{ code: 502 }, "transient"],
  [{ code: "context_length_exceeded" }, "overflow"],
])("the error %j inside a 200 is %s", async (fields, kind) => {
  for (const body of [sse(error("No.", fields)), JSON.stringify(error("No.", fields))]) {
    expect(await outcomeOf("anthropic", body)).toMatchObject({ kind });
  }
});

test.each([
  ["whole", `Bad header: Bearer ${KEY}`],
  ["masked", "Incorrect API key provided: key-0123********cdef."],
  ["where the quote is cut", `${"word ".repeat(118)}${KEY}`],
])("a key that the service echoes %s stays out of the message", async (_, text) => {
  expect((await refused(401, error(text))).message).not.toContain("key-0123");
});

test("what a service says becomes one short line that cannot drive a terminal", async () => {
  const { message } = await refused(502, `<h1>Bad\u001b[2J\r\n\u009bGateway</h1>${"<p>more</p>".repeat(50_000)}`);
  expect(message).toMatch(/^The service answered 502: Bad \[2J Gateway more/);
  expect(message.length).toBeLessThan(800);
});

const daily = [{ violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel" }] }];

test.each([
  [
    429,
    error("Paused.", { type: "rate_limit_error", details: { error_code: "enforced_spend_limit_reached" } }),
    "renews",
  ],
  [
    429,
    error("Paused.", { type: "rate_limit_error", details: { error_code: "contract_spend_limit_reached" } }),
    "renews",
  ],
  [400, error("You have reached your specified API usage limits."), "renews"],
  [429, error("Used up.", { type: "usage_limit_reached" }), "renews"],
  [429, error("Used up.", { code: "project_spend_limit_exceeded" }), "renews"],
  [429, error("Budget has been exceeded! Current cost: 11"), "renews"],
  [429, error("Rate limit exceeded: free-models-per-day"), "renews"],
  [429, [error("You exceeded your current quota.", { details: daily })], "renews"],
  [429, error("None left.", { code: "credit_balance_exhausted" }), "Add credit"],
  [429, error("Insufficient balance or no resource package."), "Add credit"],
])("the spent allowance %i %j is not retried", async (status, body, remedy) => {
  expect(await refused(status, body)).toMatchObject({ kind: "fatal", message: expect.stringContaining(remedy) });
});

test.each([
  [error("This would exceed your usage limit of 50 requests per minute."), {}],
  [error("Limit reached on tokens per day (TPD). Try again in 40s, or see /billing."), { "retry-after": "40" }],
  [error("Too fast.", { type: "rate_limit_error", details: { error_code: "ramp_limit_exceeded" } }), {}],
])("the rate limit %j is retried", async (body, headers) => {
  expect(await refused(429, body, headers)).toMatchObject({ kind: "transient" });
});

test.each([
  [
    "anthropic",
    "claude-sonnet-4-5",
    404,
    error("model: claude-sonnet-4-5"),
    `is retired. Its successor is ${CURRENT_MODELS.anthropic}.`,
  ],
  [
    "anthropic",
    "sonet",
    404,
    error("model: sonet"),
    `misspelt, or not open to this key. A current one is ${CURRENT_MODELS.anthropic}.`,
  ],
  ["openai", "gtp-6", 400, error("No.", { code: "model_not_found" }), `A current one is ${CURRENT_MODELS.openai}.`],
  ["openai", "gpt-5", 404, "No such page.", "base URL"],
])("%s/%s, answered %i %j, gets its remedy", async (provider, model, status, body, remedy) => {
  const { call } = await service((response) => response.writeHead(status).end(JSON.stringify(body)));
  expect(await call(provider, { model })).toMatchObject({ kind: "fatal", message: expect.stringContaining(remedy) });
});
