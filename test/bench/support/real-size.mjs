// The workload at the size that users meet: long conversations, and replies that stream slowly, in small pieces.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { loopReply } from "./agent-loop.mjs";
import { callsReply } from "./chat-server.mjs";
import { cpuMs } from "./processes.mjs";
import { writer } from "./prose.mjs";

export const TURN_MS = 10_000;
const PIECES = 200;
const ARGUMENT_PIECES = 50;
/** Ten results of 12,000 characters make a conversation of 30,000 tokens. They are fetched at full speed. */
const LONG_PAGES = 10;
const LONG_PAGE_CHARS = 12_000;
const TIMED_TURNS = 3;

const words = writer({ realWords: true });
const frame = (delta, finish_reason = null, usage = undefined) =>
  `data: ${JSON.stringify({
    id: "chatcmpl-0123456789abcdefghijklmnopqrs",
    object: "chat.completion.chunk",
    created: 1_800_000_000,
    model: "any",
    choices: [{ index: 0, delta, logprobs: null, finish_reason }],
    usage,
  })}\n\n`;
const SAID = Array.from({ length: PIECES - ARGUMENT_PIECES }, () => frame({ content: `${words(1)} ` }));
const END = `${frame({}, "tool_calls", { prompt_tokens: 30_000, completion_tokens: PIECES })}data: [DONE]\n\n`;

function piecesOf(page) {
  const [call] = callsReply([["fetch_page", { page, reason: randomBytes(135).toString("base64") }]]).tool_calls;
  const { name, arguments: args } = call.function;
  const cut = (index) => Math.floor((index * args.length) / ARGUMENT_PIECES);
  const called = Array.from({ length: ARGUMENT_PIECES }, (_, index) => {
    const part = { arguments: args.slice(cut(index), cut(index + 1)) };
    return frame({
      tool_calls: [{ index: 0, ...(index ? { function: part } : { ...call, function: { name, ...part } }) }],
    });
  });
  return [...SAID, ...called];
}

/** Each piece has its own instant, so a server that is late does not stretch the turn. */
async function stream(response, pieces) {
  const startMs = performance.now();
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const [index, piece] of pieces.entries()) {
    await sleep(Math.max(0, startMs + ((index + 1) * TURN_MS) / PIECES - performance.now()));
    response.write(piece);
  }
  response.end(END);
}

/**
 * A model for so many agents. Once all have their conversation, it spreads their turns evenly over time. `measure` waits
 * until all are streaming, and then watches three turns of each, and what they cost these processes. A turn's delay lasts from the last piece of a reply
 * until the whole of the next request has come.
 */
export function realSizeModel(agents) {
  let release;
  const ready = new Promise((resolve) => (release = resolve));
  const answeredMs = new Map();
  const delays = [];
  let waiting = 0;
  async function reply({ messages }, response) {
    const agent = /for (\S+)\./.exec(messages.find(({ role }) => role === "user").content)[1];
    if (agent === "warm") return loopReply({ messages });
    if (answeredMs.has(agent)) delays.push(performance.now() - answeredMs.get(agent));
    const page = messages.filter(({ role }) => role === "tool").length;
    if (page < LONG_PAGES) return callsReply([["fetch_page", { page, reason: `${LONG_PAGE_CHARS} characters` }]]);
    if (page === LONG_PAGES) {
      const place = waiting++;
      if (waiting === agents) release();
      await ready.then(() => sleep((place * TURN_MS) / agents));
    }
    await stream(response, piecesOf(page));
    answeredMs.set(agent, performance.now());
    return undefined;
  }
  async function measure(pids) {
    await ready.then(() => sleep(TURN_MS));
    const before = pids.map(cpuMs);
    const first = delays.length;
    await sleep(TIMED_TURNS * TURN_MS);
    const timed = delays.slice(first).toSorted((a, b) => a - b);
    return {
      cpusMs: pids.map((pid, index) => (cpuMs(pid) - before[index]) / timed.length),
      delayMs: timed[Math.floor(timed.length * 0.99)],
    };
  }
  return { reply, measure };
}
