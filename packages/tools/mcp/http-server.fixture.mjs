// The reference "everything" server over streamable HTTP. Its own launcher would listen on every interface.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createServer as everything } from "@modelcontextprotocol/server-everything/dist/server/index.js";

const sessions = new Map();

async function newSession() {
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (id) => sessions.set(id, transport),
    onsessionclosed: () => console.log("closed"),
  });
  await everything().server.connect(transport);
  return transport;
}

const server = createServer(async (request, response) => {
  if (request.headers.authorization !== "Bearer right-token") return response.writeHead(401).end("Unknown token.");
  const id = request.headers["mcp-session-id"];
  const transport = id ? sessions.get(id) : await newSession();
  if (!transport) return response.writeHead(404).end();
  const body = request.method === "POST" ? JSON.parse(Buffer.concat(await request.toArray())) : undefined;
  if (body?.params?.name) console.log(body.params.name);
  await transport.handleRequest(request, response, body);
}).listen(Number(process.argv[2]), "127.0.0.1", () => console.log(server.address().port));
