import { own } from "../../../schemas/json.ts";
import type { Step } from "../../../schemas/step.ts";
import type { Team, Tool } from "../../../schemas/types.ts";
import { remembering } from "../remember.ts";
import { lookUpTool, names, splitMcpName } from "../toolset/look-up.ts";
import { childTeam } from "./child-teams.ts";

/** Built-in tools and saved scripts work on the run's own files, and are in no ledger. */
export const actsOutside = ({ kind, effect }: Tool): boolean =>
  effect !== "none" && kind !== "builtin" && kind !== "script";

/** A command for which the team asks a sandbox and no network. */
export const isConfined = ({ sandbox }: Team, tool: Tool): boolean =>
  tool.kind === "command" && tool.sandbox && !tool.network && sandbox.kind !== "none" && !sandbox.network;

const checks = remembering<Team, readonly string[]>();

/** The tools that the team's own checks name. A model's plan does not count, or it could call a payment a check. */
function checksOf(team: Team): readonly string[] {
  return checks(team, [], () => {
    const ofPlan = (team.plan ?? []).flatMap(({ tool, reviews }) => (tool && reviews?.length ? tool : []));
    const ofPlaybooks = Object.values(team.roles).flatMap(({ playbook }) =>
      typeof playbook === "object" ? playbook.steps.flatMap(({ check }) => check ?? []) : [],
    );
    return [...ofPlan, ...ofPlaybooks];
  });
}

/** Whether a call that may have acted is made again only with a person's word. */
export function isGuarded(team: Team, tool: Tool): boolean {
  if (!actsOutside(tool) || tool.repeatable) return false;
  if (tool.kind === "mcp" && own(team.mcp, tool.server)?.repeatable) return false;
  if (tool.effect === "idempotent" && isConfined(team, tool)) return false;
  return !checksOf(team).some((name) => names(name, tool));
}

/** The same for a name in a team file. What an MCP tool does is not known before its server runs. */
export function namesGuardedTool(team: Team, name: string): boolean {
  const [tool] = lookUpTool(name, team);
  if (tool) return isGuarded(team, tool);
  const server = own(team.mcp, splitMcpName(name)?.server ?? "");
  return server !== undefined && !server.repeatable && !checksOf(team).includes(name);
}

/** The tools that the team's own roles and steps name. */
export function namedTools({ roles, plan = [] }: Team): string[] {
  const ofSteps = plan.flatMap(({ tool, compensate }) => [tool ?? [], compensate ?? []].flat());
  return [...new Set([...Object.values(roles).flatMap(({ tools }) => tools), ...ofSteps])];
}

/** The guarded tools that the team's roles and steps can call, and the teams that work for it. */
export function guardedTools(team: Team): string[] {
  const ofTeams = (team.plan ?? []).flatMap((step) => guardedToolsOfChild(team, step));
  return [
    ...new Set(
      namedTools(team)
        .filter((name) => namesGuardedTool(team, name))
        .concat(ofTeams),
    ),
  ];
}

const ofChildren = remembering<Team, readonly string[]>();

function guardedToolsOfChild(team: Team, step: Step): readonly string[] {
  const child = step.team === undefined ? undefined : childTeam(team, step.team);
  return child ? ofChildren(child, [], () => guardedTools(child)) : [];
}

/** Whether the step's own tool is guarded, or any of the team that it calls on. */
export const callsGuardedTool = (team: Team, step: Step): boolean =>
  namesGuardedTool(team, step.tool ?? "") || guardedToolsOfChild(team, step).length > 0;

/** The same, unless the step says how its call is taken back. */
export const actsForGood = (team: Team, step: Step): boolean =>
  step.compensate === undefined && callsGuardedTool(team, step);
