import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

export type Move = { text: string } | { name: string; namespace?: string; args: object };

/** Each reply takes 100 tokens in and 50 out, of which 30 are reasoning. */
const WIRES = {
  responses(move: Move, id: string) {
    const item =
      "text" in move
        ? { type: "message", id, role: "assistant", content: [{ type: "output_text", text: move.text }] }
        : {
            type: "function_call",
            id,
            call_id: id,
            name: move.name,
            namespace: move.namespace,
            arguments: JSON.stringify(move.args),
          };
    const usage = {
      input_tokens: 100,
      output_tokens: 50,
      output_tokens_details: { reasoning_tokens: 30 },
      total_tokens: 150,
    };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.added", item: { ...item, content: [] } },
      ...("text" in move ? [{ type: "response.output_text.delta", item_id: id, delta: move.text }] : []),
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id, usage } },
    ];
  },
  messages(move: Move, id: string) {
    const usage = { input_tokens: 100, output_tokens: 50 };
    const [content_block, delta, stop_reason] =
      "text" in move
        ? [{ type: "text", text: "" }, { type: "text_delta", text: move.text }, "end_turn"]
        : [
            { type: "tool_use", id, name: move.name, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(move.args) },
            "tool_use",
          ];
    return [
      {
        type: "message_start",
        message: { id, type: "message", role: "assistant", model: "coder", content: [], usage },
      },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage },
      { type: "message_stop" },
    ];
  },
  streamGenerateContent(move: Move) {
    const part = "text" in move ? move : { functionCall: move };
    const usageMetadata = {
      promptTokenCount: 100,
      candidatesTokenCount: 20,
      thoughtsTokenCount: 30,
      totalTokenCount: 150,
    };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }], usageMetadata }];
  },
};

/** Serves scripted replies on loopback, as OpenAI Responses, Anthropic Messages and Gemini do. */
export async function startVendorModel(script: (request: string) => Move) {
  const requests: string[] = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray().catch(() => [])).toString();
    const wire = WIRES[/(\w+)(\?.*)?$/.exec(request.url ?? "")?.[1] ?? ""];
    if (!wire || request.method !== "POST") return void response.writeHead(404).end();
    requests.push(body);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of wire(script(body), `scripted_${requests.length}`))
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}
