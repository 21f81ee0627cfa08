import { type TeamEntry, TeamList } from "../../../schemas/api.ts";
import type { Team } from "../../../schemas/team.ts";
import { type Api, json, route } from "../api.ts";
import type { Backend } from "../backend.ts";

const list = route("get", "/v1/teams", "listTeams", {
  summary: "List the teams that runs can be given to.",
  responses: { 200: json(TeamList, "The teams, by name.") },
});

const entryOf = ({ name, lead, plan = [], roles }: Team): TeamEntry => ({
  name,
  lead,
  steps: plan.map(({ id }) => id),
  roles: Object.entries(roles).map(([name, { description, model }]) => ({ name, description, model })),
});

export function addTeamRoutes(api: Api, { teams }: Backend): void {
  api.openapi(list, async (c) => c.json({ teams: (await teams.all()).map(entryOf) }, 200));
}
