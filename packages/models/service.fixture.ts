import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import type { Team } from "../../schemas/team.ts";
import { type Message, type ModelFailure, type ModelReply, type ModelRequest, textContent } from "../core/index.ts";
import { createModels, type ModelsOptions } from "./index.ts";

export const KEY = "key-0123456789abcdef";
export const PROVIDERS = ["openai", "anthropic", "ollama"] as const;

export type Respond = (response: ServerResponse, request: IncomingMessage) => unknown;

/** The adapters read no more of a team than this. */
export const teamWith = (providers: Team["providers"] = {}, ...models: string[]) =>
  ({ name: "team", providers, roles: Object.fromEntries(models.map((model) => [model, { model }])) }) as Team;

/** The built-in providers, with `openai` on Chat Completions wherever it points. */
export const chatTeam = teamWith({ openai: { api: "openai-chat" } });

export const user = (text: string, seq = 1): Message => ({ seq, role: "user", content: textContent(text) });
export const result = (call: string, text = "ok", isError = false): Message => ({
  ...{ seq: 3, role: "tool", tool: "look" },
  ...{ call, content: textContent(text), isError },
});
/** A reply as the core hands it back in later requests. Its calls get the ids c0, c1 and so on. */
export const assistant = ({ text = "", calls = [], opaque }: Partial<ModelReply>, seq = 2): Message => ({
  ...{ seq, role: "assistant", content: textContent(text), opaque },
  calls: calls.map((call, index) => ({ id: `c${index}`, ...call })),
});

export const requestTo = (provider: string, parts: Partial<ModelRequest> = {}): ModelRequest => ({
  provider,
  model: "small",
  system: "Be brief.",
  messages: [user("Hello.")],
  tools: [{ name: "look", description: "Looks.", parameters: { type: "object" } }],
  maxOutputTokens: 500,
  contextTokens: 9000,
  editedSeq: 0,
  ...parts,
});

export function client(options: ModelsOptions, team = teamWith()) {
  const models = createModels(options);
  onTestFinished(() => models.close());
  const progress: { text: string; chars: number }[] = [];
  const call = (provider: string, parts: Partial<ModelRequest> = {}, signal = new AbortController().signal) =>
    models.call({
      ...{ team, signal, request: requestTo(provider, parts) },
      onProgress: (text, chars) => progress.push({ text, chars }),
    }) as Promise<Omit<ModelReply, "kind"> & Omit<ModelFailure, "kind"> & { kind: string }>;
  return { models, call, progress };
}

export async function listen(respond: Respond) {
  const seen: { url: string; headers: IncomingMessage["headers"]; body: string; isOpen: boolean }[] = [];
  const counts = { connections: 0 };
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    const entry = { url: request.url ?? "", headers: request.headers, body, isOpen: true };
    seen.push(entry);
    response.on("close", () => Object.assign(entry, { isOpen: false }));
    respond(response, request);
  });
  server.on("connection", () => counts.connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, seen, counts, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

export const envFor = (url: string) => ({
  ...{ OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: KEY },
  ...{ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY, OLLAMA_HOST: url },
});

/** A loopback server behind all three built-in providers. Text is sent as the body of a 200. */
export async function service(respond: Respond | string) {
  const listener = await listen(typeof respond === "string" ? (response) => response.end(respond) : respond);
  return { ...listener, ...client({ env: envFor(listener.url) }) };
}

export const outcomeOf = async (provider: string, respond: Respond | string) => (await service(respond)).call(provider);

export const sse = (...values: unknown[]) =>
  values.map((value) => `data: ${typeof value === "string" ? value : JSON.stringify(value)}\n\n`).join("");
export const lines = (...values: unknown[]) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
export const delta = (fields: object, reason: string | null = null) => ({
  choices: [{ index: 0, delta: fields, finish_reason: reason }],
});
export const block = (index: number, start: object, ...deltas: object[]) => [
  { type: "content_block_start", index, content_block: start },
  ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
  { type: "content_block_stop", index },
];
export const stop = (reason: string, usage: object = { output_tokens: 7 }) => [
  { type: "message_delta", delta: { stop_reason: reason }, usage },
  { type: "message_stop" },
];

/** For each API: a stream that has said this text, and the rest that makes it a whole reply. */
export const STREAMS = {
  openai: {
    opening: (text: string) => sse(delta({ content: text })),
    rest: sse(delta({}, "stop"), { choices: [], usage: { prompt_tokens: 20, completion_tokens: 7 } }, "[DONE]"),
  },
  anthropic: {
    opening: (text: string) =>
      sse(
        { type: "message_start", message: { usage: { input_tokens: 20, output_tokens: 1 } } },
        ...block(0, { type: "text", text: "" }, { type: "text_delta", text }),
      ),
    rest: sse(...stop("end_turn")),
  },
  ollama: {
    opening: (text: string) => lines({ message: { content: text }, done: false }),
    rest: lines({ message: { content: "" }, done: true, done_reason: "stop", prompt_eval_count: 20, eval_count: 7 }),
  },
};

export const whole = (provider: keyof typeof STREAMS, text = "Hi.") =>
  STREAMS[provider].opening(text) + STREAMS[provider].rest;
