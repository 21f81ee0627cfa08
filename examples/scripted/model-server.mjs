// A stand-in for a model service: it speaks OpenAI Chat Completions on loopback, and its replies are scripted.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

function chunksOf(reply) {
  const calls = typeof reply === "string" ? [] : reply;
  const toolCalls = calls.map(([name, args], index) => ({
    index,
    id: `call_${index}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  return [
    { delta: calls.length > 0 ? { tool_calls: toolCalls } : { content: reply } },
    { delta: {}, finish_reason: calls.length > 0 ? "tool_calls" : "stop" },
  ];
}

/** `script({ tools, turn, text, latest })` returns a reply: text, or a list of `[tool, arguments]`. */
export async function startScriptedModel(script, { pauseMs }) {
  const server = createServer(async (request, response) => {
    try {
      const { messages, tools } = await json(request);
      const news = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
      const reply = script({
        tools: tools.map((tool) => tool.function.name),
        turn: messages.filter(({ role }) => role === "assistant").length,
        text: messages.map(({ content }) => content).join("\n"),
        latest: news.map(({ content }) => content).join("\n"),
      });
      await sleep(pauseMs);
      const data = [...chunksOf(reply).map((choice) => JSON.stringify({ choices: [choice] })), "[DONE]"];
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.end(data.map((line) => `data: ${line}\n\n`).join(""));
    } catch (error) {
      response.writeHead(400).end(JSON.stringify({ error: { message: error.message } }));
    }
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}/v1`;
}
