// The peers have no agent loop of their own, so they share this one. It does not stream, which is in their favour.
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

export const toolMessage = (reply, content) => ({ role: "tool", tool_call_id: reply.tool_calls[0].id, content });

/** `step(name, work)` is where a system makes the result durable. */
export async function agentLoop(baseUrl, text, step) {
  const messages = [{ role: "user", content: text }];
  while (true) {
    const reply = await step("model", () => askModel(baseUrl, messages));
    if (!reply.tool_calls) return reply.content;
    messages.push(reply, toolMessage(reply, await step("tool", fetchPage)));
  }
}
