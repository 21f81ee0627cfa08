// An MCP server on stdio that misbehaves on request. Its first argument is "silent", "endless", "careless", "touchy" or anything else.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const [, , mode, child] = process.argv;
const names = ["about", "die", "freeze", "refuse", "flood", "a.b", "a_b", "long".repeat(30)];
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);

console.log("A banner that is not JSON.");
if (child) spawn("sh", ["-c", child], { stdio: "ignore" });
// It ends neither when its input does nor when asked to.
process.on("SIGTERM", () => {});
setInterval(() => {}, 1000);

function call(id, { name, arguments: args }) {
  if (name === "die") process.stderr.write(`Crashed with ${process.env.TOKEN}.`, () => process.exit(3));
  else if (name === "freeze") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  else if (name === "refuse") send({ id, error: { code: args?.code ?? -32602, message: "Not today." } });
  else if (name === "flood") process.stdout.write("x".repeat(40e6));
  else {
    const about = { name, pid: process.pid, cwd: process.cwd(), env: process.env };
    send({ id, result: { content: [], structuredContent: about } });
  }
}

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined || mode === "silent") continue;
  if (mode === "touchy" && method === "server/discover") process.exit(1);
  if (method === "initialize") {
    send({ id, result: { ...params, capabilities: { tools: {} }, serverInfo: { name: "faulty", version: "1" } } });
  } else if (mode === "careless") {
    const tools = [
      { name: "bare", inputSchema: {} },
      { name: "nulls", description: null, annotations: null, inputSchema: { type: "object", required: null } },
    ];
    const content = [{ type: "text", text: "Done.", annotations: null }, { type: "video" }];
    send({ id, result: method === "tools/list" ? { tools, nextCursor: null } : { content, isError: null } });
  } else if (method === "tools/list") {
    const at = Number(params.cursor ?? 0);
    const nextCursor = mode === "endless" ? "1" : names[at + 1] && String(at + 1);
    send({ id, result: { tools: [{ name: names[at], inputSchema: { type: "object" } }], nextCursor } });
  } else if (method === "tools/call") call(id, params);
  else send({ id, result: {} });
}
