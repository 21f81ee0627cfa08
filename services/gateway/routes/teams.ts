import type { Caller } from "../../../schemas/access.ts";
import { type TeamEntry, TeamList } from "../../../schemas/api.ts";
import { DoctorReport, DoctorRequest } from "../../../schemas/doctor.ts";
import { knowsTeam, mayEverywhere, readsTeam } from "../../../schemas/rights.ts";
import { versionOf } from "../../../schemas/team-version.ts";
import type { Team } from "../../../schemas/types.ts";
import { type Api, body, json, route } from "../api.ts";
import type { Backend } from "../backend.ts";

const list = route("get", "/v1/teams", "listTeams", {
  summary: "List the teams that runs can be given to.",
  description: "A caller who may not read a team learns only its name.",
  responses: { 200: json(TeamList, "The teams, by name.") },
});

const doctor = route("post", "/v1/doctor", "doctor", {
  summary: "Try this machine and, with a team, its MCP servers and one small call to each of its models.",
  request: { body: body(DoctorRequest) },
  responses: { 200: json(DoctorReport, "Each check, with a remedy where it failed.") },
});

/** Whoever may only start a team's runs, as a customer who chats, learns its name and no more. */
function entryOf(team: Team, caller: Caller): TeamEntry {
  const { name, lead, plan = [], roles } = team;
  if (!readsTeam(caller, name)) return { name, steps: [], roles: [] };
  const files = Object.values(roles).flatMap(({ playbook }) => (typeof playbook === "object" ? [playbook] : []));
  return {
    name,
    lead,
    version: versionOf(team),
    steps: plan.map(({ id }) => id),
    roles: Object.entries(roles).map(([name, { description, model }]) => ({ name, description, model })),
    ...(files.length > 0 && { playbooks: [...new Map(files.map((file) => [file.name, file])).values()] }),
  };
}

export function addTeamRoutes(api: Api, { teams, data }: Backend): void {
  api.openapi(list, async (c) => {
    const { caller } = c.get("permit");
    const known = (await teams.all()).filter(({ name }) => knowsTeam(caller, name));
    // A broken file may be anyone's team.
    const problems = mayEverywhere(caller, "read") ? await teams.problems() : [];
    return c.json({ teams: known.map((team) => entryOf(team, caller)), ...(problems.length > 0 && { problems }) }, 200);
  });
  api.openapi(doctor, async (c) => {
    const { team: name } = c.req.valid("json");
    const team = name === undefined ? undefined : await teams.named(name);
    const { examine, reportOf } = await import("../../../packages/sdk/doctor/index.ts");
    return c.json(reportOf(await examine({ team, data, signal: c.req.raw.signal })), 200);
  });
}
