// An MCP server on stdio whose list is what its tool `offer` was last given. It announces that just after the result.
import { createInterface } from "node:readline";

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
let tools = process.argv.slice(2).map((name) => ({ name }));

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") {
    const capabilities = { tools: { listChanged: true } };
    send({ id, result: { ...params, capabilities, serverInfo: { name: "changing", version: "1" } } });
  } else if (method === "tools/list") send({ id, result: { tools: [{ name: "offer" }, ...tools] } });
  else if (method === "tools/call") {
    tools = params.arguments.tools;
    const announcement = JSON.stringify({ jsonrpc: "2.0", method: "notifications/tools/list_changed" });
    const result = JSON.stringify({ jsonrpc: "2.0", id, result: { content: [] } });
    process.stdout.write(params.arguments.isQuiet ? `${result}\n` : `${result}\n${announcement}\n`);
  }
}
