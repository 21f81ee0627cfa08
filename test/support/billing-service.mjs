// A scripted model service that keeps a cache by the vendors' rules, on a clock, and works out the bill for input.
// The unit is one plain input token, which is taken as four characters.
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

const MINUTE_MS = 60_000;
const READ = 0.05;
const LEAST_TOKENS = 1024;
const LIVES = {
  "5m": { ms: 5 * MINUTE_MS, write: 1.25 },
  "1h": { ms: 60 * MINUTE_MS, write: 2 },
  "30m": { ms: 30 * MINUTE_MS, write: 1.25 },
};

const partsOf = (content, type) => (typeof content === "string" ? [{ type, text: content }] : (content ?? []));
const event = (data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;

const CLAUDE = {
  lookBack: 20,
  lives: ["5m", "1h"],
  isRefresh: (body) => body.max_tokens === 0,
  blocks({ tools = [], system, messages, cache_control: automatic }) {
    const all = [...tools, ...partsOf(system, "text"), ...messages.flatMap(({ content }) => partsOf(content, "text"))];
    return all.map(({ cache_control: own, ...block }, at) => {
      const mark = own ?? (at === all.length - 1 ? automatic : undefined);
      return { block, life: mark && (mark.ttl ?? "5m") };
    });
  },
  whole: ({ text, calls = [] }, { tokens, read, written, long }) => ({
    id: randomUUID(),
    type: "message",
    role: "assistant",
    content: text
      ? [{ type: "text", text }]
      : calls.map(([name, input], index) => ({ type: "tool_use", id: `t${tokens}_${index}`, name, input })),
    stop_reason: calls.length > 0 ? "tool_use" : "end_turn",
    usage: {
      input_tokens: tokens - read - written,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: written,
      cache_creation: { ephemeral_1h_input_tokens: long, ephemeral_5m_input_tokens: written - long },
      output_tokens: 10,
    },
  }),
  stream: ({ content, stop_reason, ...message }) => [
    { type: "message_start", message: { ...message, content: [] } },
    ...content.flatMap(({ text, input, ...block }, index) => [
      { type: "content_block_start", index, content_block: { ...block, ...(text ? { text: "" } : { input: {} }) } },
      {
        type: "content_block_delta",
        index,
        delta: text ? { type: "text_delta", text } : { type: "input_json_delta", partial_json: JSON.stringify(input) },
      },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 10 } },
    { type: "message_stop" },
  ],
};

const GPT = {
  lookBack: Number.POSITIVE_INFINITY,
  lives: ["30m"],
  isRefresh: (body) => body.prompt_cache_options?.prewarm === true,
  blocks({ tools = [], instructions = "", input, prompt_cache_options: options }) {
    const all = [
      ...tools,
      { instructions },
      ...input.flatMap((item) => (item.role ? partsOf(item.content, "input_text") : item)),
    ];
    return all.map(({ prompt_cache_breakpoint: own, ...block }, at) => {
      const isImplied = at === all.length - 1 && options?.mode !== "explicit";
      return { block, life: own || isImplied ? "30m" : undefined };
    });
  },
  whole: ({ text, calls = [] }, { tokens, read, written }) => ({
    object: "response",
    status: "completed",
    output: text
      ? [{ type: "message", role: "assistant", content: [{ type: "output_text", text }] }]
      : calls.map(([name, args]) => ({ type: "function_call", call_id: "c", name, arguments: JSON.stringify(args) })),
    usage: {
      input_tokens: tokens,
      output_tokens: 10,
      input_tokens_details: { cached_tokens: read, cache_write_tokens: written },
    },
  }),
  stream: (response) => [{ type: "response.completed", response }],
};

/** Each place at which a request can be cut, with a name for all that comes before it. */
function placesOf(vendor, body) {
  const hash = createHash("sha256").update(body.model);
  let tokens = 0;
  return vendor.blocks(body).map(({ block, life }) => {
    const text = JSON.stringify(block);
    const size = Math.ceil(text.length / 4);
    tokens += size;
    return { name: hash.update(text).copy().digest("hex"), size, tokens, life };
  });
}

/** The least that one token can cost which is sent at these times, for whoever knew them all beforehand. */
function leastFor(times, lives) {
  let best = 0;
  let alive = lives.map(() => Number.POSITIVE_INFINITY);
  for (const [index, atMs] of times.entries()) {
    const gapMs = atMs - (times[index - 1] ?? atMs);
    alive = lives.map(({ ms, write }, at) =>
      Math.min(best + write, alive[at] + READ * Math.max(Math.ceil(gapMs / ms), 1)),
    );
    best = Math.min(best + 1, ...alive);
  }
  return best;
}

/** `script({ body, text, turn })` gives `{ text }` or `{ calls: [[name, args]] }`. An entry can be read once it has. */
export async function startBillingService(now, script) {
  const entries = new Map();
  const uses = new Map();
  const calls = [];

  function charge(vendor, body) {
    const places = placesOf(vendor, body);
    const marks = places.filter(({ life }) => life);
    if (marks.length > 4) throw new Error(`The request has ${marks.length} marks.`);
    const isReached = (at) => places.slice(at, at + vendor.lookBack).some(({ life }) => life);
    const hit = places.findLast(({ name }, at) => entries.get(name)?.untilMs > now() && isReached(at));
    const read = hit?.tokens ?? 0;
    const { tokens } = places.at(-1);
    const usage = { tokens, read, written: 0, long: 0, bill: read * READ };
    for (const mark of marks.filter((each) => each.tokens > read && each.tokens >= LEAST_TOKENS)) {
      const gained = mark.tokens - read - usage.written;
      usage.written += gained;
      usage.long += mark.life === "1h" ? gained : 0;
      usage.bill += gained * LIVES[mark.life].write;
    }
    usage.bill += tokens - read - usage.written;
    const sentMs = now();
    function keep() {
      const kept = [...(hit ? [{ ...hit, life: entries.get(hit.name).life }] : []), ...marks];
      for (const { name, life, tokens: length } of kept)
        if (length >= LEAST_TOKENS) entries.set(name, { life, untilMs: sentMs + LIVES[life].ms });
    }
    for (const { name, size } of vendor.isRefresh(body) ? [] : places)
      uses.set(name, { size, vendor, times: [...(uses.get(name)?.times ?? []), sentMs] });
    return { usage, keep };
  }

  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    const body = JSON.parse(text);
    const vendor = request.url.endsWith("/responses") ? GPT : CLAUDE;
    const { usage, keep } = charge(vendor, body);
    const isRefresh = vendor.isRefresh(body);
    calls.push({ ...usage, isRefresh, body });
    const turn = text.split(/"role":"assistant"|"type":"function_call"/).length - 1;
    const whole = vendor.whole(isRefresh ? {} : await script({ body, text, turn }), usage);
    keep();
    response.setHeader("content-type", body.stream ? "text/event-stream" : "application/json");
    response.end(body.stream ? vendor.stream(whole).map(event).join("") : JSON.stringify(whole));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;
  return {
    baseUrl,
    calls,
    providers: { claude: { api: "anthropic", baseUrl }, gpt: { api: "openai-responses", baseUrl } },
    bill: () => calls.reduce((sum, { bill }) => sum + bill, 0),
    /** For the same requests, with marks, lives and refreshes chosen in hindsight. */
    least: () =>
      [...uses.values()].reduce(
        (sum, { size, vendor, times }) =>
          sum +
          size *
            leastFor(
              times,
              vendor.lives.map((life) => LIVES[life]),
            ),
        0,
      ),
    close: () => void server.close().closeAllConnections(),
  };
}
