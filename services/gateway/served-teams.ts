import { type ServedTeams, serveTeams } from "../protocols/served-teams.ts";
import { outlineOf } from "../protocols/team-outline.ts";
import type { Permit } from "./access/permit.ts";
import type { Backend } from "./backend.ts";
import { type Origin, startRun } from "./start-run.ts";

/** What one MCP or A2A request can reach of the backend. */
export const servedTeamsOf = (
  backend: Backend,
  origin: Origin & { permit: Permit },
  isShown: (team: string) => boolean,
): ServedTeams =>
  serveTeams({
    runs: origin.permit,
    mayReply: backend.terms.allowReplies,
    teams: async () => (await backend.teams.all()).filter(({ name }) => isShown(name)).map(outlineOf),
    start: (request) => startRun(backend, request, origin),
    onError: (err) => backend.logger.error({ err, route: origin.route }, "request failed"),
  });
