// The peers have no agent loop of their own, so they share this one. It streams only at real size, which is in their favour.
import { finished } from "node:stream/promises";
import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import { request } from "undici";
import { fetchPage } from "../support/agent-loop.mjs";

export { fetchPage };

const properties = { page: { type: "number" }, reason: { type: "string" } };
const tools = [
  {
    type: "function",
    function: { name: "fetch_page", description: "Fetches a page.", parameters: { type: "object", properties } },
  },
];

export async function postJson(url, value) {
  const response = await request(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(value),
  });
  if (response.statusCode >= 300) throw new Error(`${url}: ${await response.body.text()}`);
  return response.body.json();
}

export const askModel = async (baseUrl, messages) =>
  (await postJson(`${baseUrl}/chat/completions`, { model: "any", messages, tools })).choices[0].message;

async function askStreaming(baseUrl, messages) {
  const { body } = await request(`${baseUrl}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ model: "any", stream: true, messages, tools }),
  });
  const reply = { role: "assistant", content: "" };
  const parser = createParser({
    onEvent({ data }) {
      if (data === "[DONE]") return;
      const { content, tool_calls: calls } = JSON.parse(data).choices[0].delta;
      reply.content += content ?? "";
      if (calls?.[0].id) reply.tool_calls = calls;
      else if (calls) reply.tool_calls[0].function.arguments += calls[0].function.arguments;
    },
  });
  const decoder = new StringDecoder();
  await finished(body.on("data", (chunk) => parser.feed(decoder.write(chunk))));
  return reply;
}

export const toolMessage = (reply, content) => ({ role: "tool", tool_call_id: reply.tool_calls[0].id, content });

/** `step(name, work)` is where a system makes the result durable. */
export async function agentLoop({ baseUrl, streams }, text, step) {
  const messages = [{ role: "user", content: text }];
  while (true) {
    const reply = await step("model", () => (streams ? askStreaming : askModel)(baseUrl, messages));
    if (!reply.tool_calls) return reply.content;
    const page = await step("tool", () => fetchPage(JSON.parse(reply.tool_calls[0].function.arguments)));
    messages.push(reply, toolMessage(reply, page));
  }
}
