// A stdio server whose one tool says what it was started with. With DESK_MARK, it also writes that file when it starts.
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

if (process.env.DESK_MARK) writeFileSync(process.env.DESK_MARK, "");
const started = { args: process.argv.slice(2), room: process.env.DESK_ROOM, cwd: process.cwd() };
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "desk", version: "1" },
  }),
  "tools/list": () => ({
    tools: [{ name: "hello", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }],
  }),
  "tools/call": () => ({ content: [{ type: "text", text: JSON.stringify(started) }] }),
};
createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: methods[method]?.(params) ?? {} }));
});
