import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

/** A request as a script sees it. */
export interface Asked {
  model: string;
  // biome-ignore lint/suspicious/noExplicitAny: tests look into the wire format freely.
  body: any;
  /** How many replies its conversation holds. */
  turn: number;
  /** How many requests this model has had before. */
  nth: number;
  /** All that the model was told. */
  text: string;
  /** What it was told since its last reply. */
  latest: string;
  tools: string[];
  isOpen: boolean;
}

export type Reply =
  | { text?: string; calls?: { name: string; args?: unknown }[]; finish?: string }
  | { respond: (response: ServerResponse) => unknown };
export type Script = Reply | ((asked: Asked) => Script | Promise<Script>);

export const say = (text: string): Reply => ({ text });
export const call = (name: string, args: unknown = {}) => ({ calls: [{ name, args }] });
/** Several calls in one reply. */
export const all = (...replies: ReturnType<typeof call>[]): Reply => ({ calls: replies.flatMap(({ calls }) => calls) });
export const hang: Reply = { respond: () => {} };
export const httpError = (status: number, headers = {}): Reply => ({
  respond: (response) =>
    response.writeHead(status, headers).end(JSON.stringify({ error: { message: `Scripted ${status}.` } })),
});

const choose =
  (key: "turn" | "nth") =>
  (...scripts: Script[]): Script =>
  (asked) =>
    scripts[asked[key]] ?? (scripts.at(-1) as Script);
/** By the conversation's length, so it survives a restart. The last reply repeats. */
export const byTurn = choose("turn");
/** By the number of requests so far. The last reply repeats. */
export const inOrder = choose("nth");

type WireMessage = { role: string; content: unknown; tool_call_id?: string; tool_calls?: { id: string }[] };

const contentOf = ({ content }: WireMessage) =>
  Array.isArray(content) ? content.map((part) => part.text).join("\n") : String(content ?? "");

/** A real service refuses a conversation in which calls and results do not pair up. */
function assertPaired(messages: WireMessage[]) {
  const unanswered = new Set<string>();
  for (const message of [...messages, { role: "end", content: "" } as WireMessage]) {
    if (message.role === "tool" && !unanswered.delete(message.tool_call_id ?? ""))
      throw new Error("A result has no call.");
    if (message.role !== "tool" && unanswered.size > 0) throw new Error("A call has no result.");
    for (const { id } of message.tool_calls ?? []) unanswered.add(id);
  }
}

function stream(response: ServerResponse, { text = "", calls = [], finish }: Exclude<Reply, { respond: unknown }>) {
  const toolCalls = calls.map(({ name, args = {} }, index) => ({
    index,
    id: `scripted_${index}`,
    function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
  }));
  const chunks = [
    { choices: [{ delta: { content: text, tool_calls: toolCalls } }] },
    { choices: [{ delta: {}, finish_reason: finish ?? (calls.length > 0 ? "tool_calls" : "stop") }] },
    { choices: [], usage: { prompt_tokens: 100, completion_tokens: 10 } },
  ];
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end([...chunks.map((chunk) => JSON.stringify(chunk)), "[DONE]"].map((data) => `data: ${data}\n\n`).join(""));
}

/** Serves scripted replies over OpenAI Chat Completions, on loopback. Each model name has its own script. */
export async function startModelServer(scripts: Record<string, Script>) {
  const requests: Asked[] = [];
  const faults: unknown[] = [];
  const server = createServer(async (request, response) => {
    const bytes = await request.toArray().catch(() => undefined);
    if (!bytes) return;
    try {
      const body = JSON.parse(Buffer.concat(bytes).toString());
      const messages: WireMessage[] = body.messages;
      const asked: Asked = {
        model: body.model,
        body,
        turn: messages.filter(({ role }) => role === "assistant").length,
        nth: requests.filter(({ model }) => model === body.model).length,
        text: messages.map(contentOf).join("\n"),
        latest: messages
          .slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)
          .map(contentOf)
          .join("\n"),
        tools: (body.tools ?? []).map((tool: { function: { name: string } }) => tool.function.name),
        isOpen: true,
      };
      requests.push(asked);
      response.on("close", () => Object.assign(asked, { isOpen: false }));
      assertPaired(messages);
      let script = scripts[asked.model];
      while (typeof script === "function") script = await script(asked);
      if (!script) throw new Error(`There is no script for the model ${asked.model}.`);
      if ("respond" in script) await script.respond(response);
      else stream(response, script);
    } catch (error) {
      faults.push(error);
      response.writeHead(400).end(JSON.stringify({ error: { message: String(error) } }));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    /** For OPENAI_BASE_URL. */
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    faults,
    requests: (model?: string) => requests.filter((asked) => model === undefined || asked.model === model),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
