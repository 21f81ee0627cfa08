import { createHash, randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { serve } from "../tools.fixture.ts";

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "wiki", version: "1" },
  }),
  "tools/list": () => ({
    tools: [{ name: "page", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }],
  }),
  "tools/call": () => ({ content: [{ type: "text", text: "THE-PAGE" }] }),
};

/**
 * An MCP server that is its own OAuth server, with registration, PKCE, and refresh tokens that are good once.
 * `/sse` is the older transport. A refusal repeats the token, as careless servers do.
 */
export async function guardedServer() {
  const state = { access: new Set(), refresh: new Set(), issued: [], headers: [], renewals: 0, isRefusing: false };
  const codes = new Map();
  let stream: ServerResponse;
  const issue = () => {
    const tokens = { access_token: randomUUID(), refresh_token: randomUUID() };
    state.access.add(tokens.access_token);
    state.refresh.add(tokens.refresh_token);
    state.issued.push(...Object.values(tokens));
    return { ...tokens, token_type: "Bearer" };
  };
  const { url } = await serve(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, url);
    const body = await text(request);
    const send = (status, value, headers = {}) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
    if (pathname === "/about") return send(200, { resource: url, authorization_servers: [url] });
    if (pathname === "/.well-known/oauth-authorization-server")
      return send(200, {
        issuer: url,
        authorization_endpoint: `${url}/authorize`,
        token_endpoint: `${url}/token`,
        registration_endpoint: `${url}/register`,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
      });
    if (pathname === "/register") return send(201, { ...JSON.parse(body), client_id: "client" });
    if (pathname === "/authorize") {
      const code = randomUUID();
      codes.set(code, query.get("code_challenge"));
      const reply = state.isRefusing ? "error=access_denied" : `code=${code}`;
      return send(302, {}, { location: `${query.get("redirect_uri")}?${reply}&state=${query.get("state")}` });
    }
    if (pathname === "/token") {
      const form = new URLSearchParams(body);
      const isRenewal = form.get("grant_type") === "refresh_token";
      const proof = createHash("sha256").update(form.get("code_verifier") ?? "");
      const isGood = isRenewal
        ? state.refresh.delete(form.get("refresh_token"))
        : codes.get(form.get("code")) === proof.digest("base64url");
      if (isRenewal) state.renewals += 1;
      return isGood ? send(200, issue()) : send(400, { error: "invalid_grant" });
    }
    state.headers.push(request.headers);
    const token = request.headers.authorization?.replace("Bearer ", "");
    const challenge = { "www-authenticate": `Bearer resource_metadata="${url}/about"` };
    if (!state.access.has(token)) return send(401, { refused: token }, challenge);
    if (pathname === "/sse") {
      stream = response.writeHead(200, { "content-type": "text/event-stream" });
      return stream.write("event: endpoint\ndata: /messages\n\n");
    }
    if (request.method !== "POST") return send(405, {});
    const { id, method, params } = JSON.parse(body);
    if (id === undefined) return response.writeHead(202).end();
    const outcome = METHODS[method] ? { result: METHODS[method](params) } : { error: { code: -32601, message: "No." } };
    if (pathname !== "/messages") return send(200, { jsonrpc: "2.0", id, ...outcome });
    stream.write(`data: ${JSON.stringify({ jsonrpc: "2.0", id, ...outcome })}\n\n`);
    response.writeHead(202).end();
  });
  return Object.assign(state, { url: `${url}/mcp`, sse: `${url}/sse` });
}
