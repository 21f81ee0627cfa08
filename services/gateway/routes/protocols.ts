import type { Context } from "hono";
import { choices, quote } from "../../../packages/core/text.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import { knowsTeam, mayStart } from "../../../schemas/rights.ts";
import type { Agent } from "../../protocols/a2a/card.ts";
import type { Exchange } from "../../protocols/exchange.ts";
import type { ServedTeams } from "../../protocols/served-teams.ts";
import type { Api } from "../api.ts";
import type { Backend } from "../backend.ts";
import { publicOrigin } from "../public-origin.ts";
import { servedTeamsOf } from "../served-teams.ts";

const MCP = "/mcp";
const A2A = "/a2a/:team";

async function agentOf(c: Context, served: ServedTeams, wantsToken: boolean): Promise<Agent> {
  const name = c.req.param("team") ?? "";
  const teams = await served.teams();
  const team = teams.find((each) => each.name === name);
  if (!team) {
    const names = teams.map((each) => each.name);
    const remedy = names.length > 0 ? choices(name, names) : "Put its file among the server's teams.";
    throw new ArtelError("not_found", `This server has no team ${quote(name)}.`, remedy);
  }
  return { team, wantsToken, url: `${publicOrigin(c)}/a2a/${encodeURIComponent(name)}` };
}

/** Through the context, the answer gets the headers that all of the gateway's have. */
const send = (c: Context, response: Response): Response => c.newResponse(response.body, response);

/** Each protocol's SDK is loaded by its first request. */
export function addProtocolRoutes(api: Api, backend: Backend, wantsToken: boolean): void {
  const servedFor = (c: Context, route: string): ServedTeams => {
    // A tool can only start its team, while an agent also shows its tasks.
    const permit = c.get("permit");
    const isShown = route === MCP ? mayStart : knowsTeam;
    return servedTeamsOf(backend, { route, headers: c.req.header(), permit }, (team) => isShown(permit.caller, team));
  };
  const exchangeOf = (c: Context): Exchange => ({
    request: c.req.raw,
    ...backend.streams.hold(c),
  });

  // The SDK answers GET and DELETE with the 405 that tells an older client to do without a session.
  api.on(["POST", "GET", "DELETE"], MCP, async (c) => {
    const { answerMcp } = await import("../../protocols/mcp/http.ts");
    return send(c, await answerMcp(servedFor(c, MCP), exchangeOf(c), backend.terms.mcpWait));
  });

  api.get(`${A2A}/.well-known/agent-card.json`, async (c) => {
    const agent = await agentOf(c, servedFor(c, A2A), wantsToken);
    const { cardJson } = await import("../../protocols/a2a/http.ts");
    return c.json(cardJson(agent));
  });

  api.on("POST", [A2A, `${A2A}/`], async (c) => {
    const served = servedFor(c, A2A);
    const agent = await agentOf(c, served, wantsToken);
    const { answerA2a } = await import("../../protocols/a2a/http.ts");
    return send(c, await answerA2a(served, agent, exchangeOf(c)));
  });
}
