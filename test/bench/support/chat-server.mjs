import { once } from "node:events";
import { createServer } from "node:http";

const USAGE = { prompt_tokens: 1, completion_tokens: 1 };

export const textReply = (content) => ({ role: "assistant", content });

let callCount = 0;
export const callsReply = (calls, content = null) => ({
  role: "assistant",
  content,
  tool_calls: calls.map(([name, args]) => ({
    id: `call_${callCount++}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  })),
});

function send(response, message, isStreamed) {
  const finish_reason = message.tool_calls ? "tool_calls" : "stop";
  if (!isStreamed) {
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ choices: [{ message, finish_reason }], usage: USAGE }));
    return;
  }
  const delta = { ...message, tool_calls: message.tool_calls?.map((call, index) => ({ ...call, index })) };
  response.setHeader("content-type", "text/event-stream");
  response.write(`data: ${JSON.stringify({ choices: [{ delta }] })}\n\n`);
  response.end(
    `data: ${JSON.stringify({ choices: [{ delta: {}, finish_reason }], usage: USAGE })}\n\ndata: [DONE]\n\n`,
  );
}

/**
 * Serves scripted replies over OpenAI Chat Completions. `reply` gets the request's body and returns a message, or
 * nothing if it has written the response itself. `read` makes that body from the bytes.
 */
export async function startChatServer(reply, read = (chunks) => JSON.parse(Buffer.concat(chunks).toString())) {
  const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
    const chunks = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", async () => {
      const body = read(chunks);
      const message = await reply(body, response);
      if (message) send(response, message, body.stream);
    });
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;
  return {
    baseUrl,
    /** The keys of a team whose models are `scripted/NAME`. */
    team: { model: "scripted/any", providers: { scripted: { api: "openai-chat", baseUrl } } },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
