// A server of the 2026-07-28 revision. Arguments: "stdio" or a port; "only" to refuse older clients; a delay in ms.
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { getRequestListener } from "@hono/node-server";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const [, , where, only, delayMs = 0] = process.argv;
const options = only === "only" ? { legacy: "reject" } : {};
const added = [];
let handler;

const data = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: value });

function build({ era }) {
  const server = new McpServer({ name: "current", version: "1" }, { capabilities: { tools: { listChanged: true } } });
  const tool = (name, shape, run) => server.registerTool(name, { inputSchema: z.object(shape) }, run);
  const extra = (name) => tool(name, {}, () => data({}));
  tool("about", {}, (_, { mcpReq }) => data({ era, pid: process.pid, meta: mcpReq._meta }));
  tool("route", { region: z.string().meta({ "x-mcp-header": "Region" }) }, (args) => data(args));
  tool("zero", {}, () => data(0));
  tool("hang", {}, () => {
    if (handler) console.log("hanging");
    return new Promise(() => {});
  });
  tool("add", { name: z.string() }, ({ name }) => {
    added.push(name);
    if (handler) handler.notify.toolsChanged();
    else extra(name);
    return data({});
  });
  added.forEach(extra);
  return server;
}

await sleep(Number(delayMs));
if (where === "stdio") serveStdio(build, options);
else {
  handler = createMcpHandler(build, options);
  const server = createServer(getRequestListener((request) => handler.fetch(request)));
  server.listen(Number(where), "127.0.0.1", () => console.log(server.address().port));
}
