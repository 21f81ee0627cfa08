import fc from "fast-check";
import { expect, test } from "vitest";
import { anthropic } from "../../packages/models/apis/anthropic.ts";
import { ollama } from "../../packages/models/apis/ollama.ts";
import { openAiChat } from "../../packages/models/apis/openai.ts";
import { openAiResponses } from "../../packages/models/apis/responses.ts";
import { post } from "../../packages/models/http/exchange.ts";
import { holds, mutated, oddValues, soup, ways, withPart } from "./holds.ts";

const TEXT = "Grüße 🙂";
const ARGS = '{"path":"é"}';
const item = { type: "function_call", id: "i", call_id: "c", name: "read", arguments: ARGS };
const said = { type: "message", id: "m", role: "assistant", content: [{ type: "output_text", text: TEXT }] };
/** One reply in each format. */
const STREAMS = [
  [
    openAiChat,
    { choices: [{ delta: { content: TEXT } }] },
    { choices: [{ delta: { tool_calls: [{ index: 0, id: "c", function: { name: "read", arguments: ARGS } }] } }] },
    { choices: [{ delta: {}, finish_reason: "tool_calls" }], usage: { prompt_tokens: 3, completion_tokens: 2 } },
  ],
  [
    anthropic,
    { type: "message_start", message: { usage: { input_tokens: 3 } } },
    { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
    { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: TEXT } },
    { type: "content_block_start", index: 1, content_block: { type: "tool_use", id: "c", name: "read", input: {} } },
    { type: "content_block_delta", index: 1, delta: { type: "input_json_delta", partial_json: ARGS } },
    { type: "message_delta", delta: { stop_reason: "tool_use" }, usage: { output_tokens: 2 } },
    { type: "message_stop" },
  ],
  [
    openAiResponses,
    { type: "response.output_text.delta", output_index: 0, delta: TEXT },
    { type: "response.output_item.done", output_index: 0, item: said },
    { type: "response.output_item.done", output_index: 1, item },
    { type: "response.completed", response: { status: "completed", output: [said, item], usage: { input_tokens: 3 } } },
  ],
  [
    ollama,
    { message: { content: TEXT, tool_calls: [{ function: { name: "read", arguments: JSON.parse(ARGS) } }] } },
    { message: { content: "" }, done: true, done_reason: "stop", prompt_eval_count: 3, eval_count: 2 },
  ],
] as const;

const wire = (api: unknown, values: readonly unknown[]) =>
  values
    .map((value) => (api === ollama ? `${JSON.stringify(value)}\n` : `data: ${JSON.stringify(value)}\n\n`))
    .join("");

/** Hands the body to the real exchange in chunks, as the HTTP client would. */
function receive(api, body: string, chunkBytes: number, status = 200) {
  const bytes = Buffer.from(body);
  const step = Math.max(chunkBytes, Math.ceil(bytes.length / 500));
  const dispatch = (_, exchange) => {
    exchange.onResponseStart(undefined, status, {});
    for (let at = 0; at < bytes.length; at += step) exchange.onResponseData(undefined, bytes.subarray(at, at + step));
    exchange.onResponseEnd();
  };
  const call = { request: { provider: "p", model: "m" }, signal: new AbortController().signal, onProgress: () => {} };
  return post({ api }, { dispatcher: async () => ({ dispatch }) }, [Buffer.alloc(0)], call);
}

const streams = fc.constantFrom(...STREAMS);
const chunks = fc.integer({ min: 1, max: 200 });
const noise = soup([
  "data: ",
  "event: error\n",
  "\n",
  "\r\n",
  "[DONE]",
  "{",
  "}",
  "[",
  "]",
  '"',
  ":",
  " ",
  "<",
  "1",
  '{"error":',
]);
const damaged = streams.chain(([api, ...values]) =>
  fc.tuple(
    fc.constant(api),
    fc.oneof(
      mutated([wire(api, values)], noise),
      fc.tuple(ways, oddValues).map(([way, put]) => wire(api, withPart(values, way, put) as unknown[])),
    ),
  ),
);

holds("a reply is the same wherever its stream is cut", fc.tuple(streams, chunks), async ([[api, ...values], size]) => {
  const outcome = await receive(api, wire(api, values), size);
  expect(outcome).toMatchObject({ kind: "reply", text: TEXT, calls: [{ name: "read", arguments: ARGS }] });
});

holds(
  "a damaged stream gives a sound reply or a failure",
  fc.tuple(damaged, chunks, fc.constantFrom(200, 200, 200, 400, 429)),
  async ([[api, body], size, status]) => {
    const outcome = JSON.parse(JSON.stringify(await receive(api, body, size, status)));
    const texts =
      outcome.kind === "reply"
        ? [outcome.text, ...outcome.calls.flatMap((c) => [c.name, c.arguments])]
        : [outcome.message];
    for (const text of texts) expect(text).toBeTypeOf("string");
    for (const count of Object.values(outcome.usage ?? {})) expect(count).toBeGreaterThanOrEqual(0);
  },
  500,
);

test("a stream is given up at its first line that is not JSON", async () => {
  const [api, ...values] = STREAMS[0];
  const outcome = await receive(api, `: open\n${'{"error":}\n'.repeat(40_000)}${wire(api, values)}`, 1000);
  expect(outcome).toMatchObject({ kind: "transient", message: expect.stringContaining("not JSON") });
});
