import { once } from "node:events";
import { rm, writeFile } from "node:fs/promises";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { isJsonObject, parseStored } from "../../../schemas/json.ts";
import type { AgentWork } from "../../core/index.ts";
import { TOOL_COMMAND } from "../../core/kinds/outside/prompt.ts";
import { shareableFolder } from "../../tools/sandbox/temporary.ts";

export type Answer = NonNullable<AgentWork["answer"]>;

export interface ToolSocket {
  /** Holds the command, and the socket that it speaks to. */
  readonly folder: string;
  readonly command: string;
  close(): Promise<void>;
}

/** With --mcp it is a pipe to the server. Otherwise it makes one request of it. */
const SCRIPT = `const socket = require("node:net").connect(__dirname + "/socket");
const [name, json = "{}"] = process.argv.slice(2);
const send = (message) => socket.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\\n");
const leave = (text, code) => process.stdout.write(text + "\\n", () => process.exit(code));
if (name === "--mcp") process.stdin.pipe(socket).pipe(process.stdout);
else {
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "shell", version: "1" } };
  send({ id: 1, method: "initialize", params });
  require("node:readline").createInterface(socket).on("line", (line) => {
    const { id, result, error } = JSON.parse(line);
    if (error) return leave(error.message, 1);
    if (id === 2) return leave(result.content?.[0].text ?? JSON.stringify(result.tools), result.isError ? 1 : 0);
    if (!name || name.startsWith("-")) return send({ id: 2, method: "tools/list" });
    try {
      send({ id: 2, method: "tools/call", params: { name, arguments: JSON.parse(json) } });
    } catch (error) {
      leave("The arguments must be one JSON object, in single quotes. " + error.message, 2);
    }
  });
}
`;

const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** Serves the team's tools to one agent, on a socket that its sandbox can see. */
export async function openToolSocket(
  tools: () => AgentWork["tools"],
  call: (name: string, args: unknown) => Promise<Answer>,
): Promise<ToolSocket> {
  const folder = shareableFolder("artel-agent-");
  const script = join(folder, "tool.cjs");
  const command = join(folder, TOOL_COMMAND);
  await writeFile(script, SCRIPT);
  // A container has only its image's Node.
  const choose = `node=${quoted(process.execPath)}; [ -x "$node" ] || node=node`;
  await writeFile(command, `#!/bin/sh\n${choose}\nexec "$node" ${quoted(script)} "$@"\n`, { mode: 0o700 });
  const sockets = new Set<Socket>();
  const listener = createServer(async (socket) => {
    sockets.add(socket.on("error", () => {}).on("close", () => sockets.delete(socket)));
    const [{ Server }, { serveStdio, StdioServerTransport }] = await Promise.all([
      import("@modelcontextprotocol/server"),
      import("@modelcontextprotocol/server/stdio"),
    ]);
    const make = (): InstanceType<typeof Server> => {
      const server = new Server({ name: "artel", version: "1" }, { capabilities: { tools: {} } });
      server.setRequestHandler("tools/list", () => ({
        tools: tools().map(({ name, description, parameters }) => ({
          name,
          description,
          inputSchema: { ...parameters, type: "object" as const },
        })),
      }));
      server.setRequestHandler("tools/call", async ({ params }) => {
        const { text, isOk } = await call(params.name, params.arguments ?? {});
        // Gemini CLI takes text that is JSON for structured content, and then fails the call unless that is an object.
        const json = parseStored(text);
        const isBare = json !== undefined && !isJsonObject(json);
        return { content: [{ type: "text", text }], isError: !isOk, ...(isBare && { structuredContent: { text } }) };
      });
      return server;
    };
    serveStdio(make, { transport: new StdioServerTransport(socket, socket) });
  });
  await once(listener.listen(join(folder, "socket")).unref(), "listening");
  return {
    folder,
    command,
    async close() {
      listener.close();
      for (const socket of sockets) socket.destroy();
      await rm(folder, { recursive: true, force: true });
    },
  };
}
