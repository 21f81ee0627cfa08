import { own } from "../../../schemas/json.ts";
import type { Playbook, Role, Team } from "../../../schemas/types.ts";
import { choices, quote } from "../text.ts";
import { isBuiltin } from "../toolset/builtins.ts";
import { splitMcpName } from "../toolset/look-up.ts";
export const isMcpTool = (team: Team, name: string): boolean => {
  const parts = splitMcpName(name);
  return parts !== undefined && parts.tool !== "" && own(team.mcp, parts.server) !== undefined;
};

/** Says what a playbook asks of a role that the role cannot do. A playbook never widens rights. */
export function playbookMisfits(playbook: Playbook, role: Role, team: Team): string[] {
  const holds = (name: string): boolean =>
    role.tools.includes(name) || role.tools.includes(`${splitMcpName(name)?.server}.*`);
  const isKnown = (name: string): boolean =>
    isBuiltin(name) || own(team.tools, name) !== undefined || isMcpTool(team, name);
  return playbook.steps.flatMap(({ id, check, tools }) => [
    ...(check === undefined || own(team.tools, check)
      ? []
      : [
          `Step "${id}" of playbook "${playbook.name}" has the check ${quote(check)}, which the team does not declare. ${choices(check, Object.keys(team.tools))}`,
        ]),
    // A role that saves scripts may have tools that no team file names.
    ...tools
      .filter((name) => !holds(name) && !isKnown(name) && !role.tools.includes("save_script"))
      .map(
        (name) =>
          `Step "${id}" of playbook "${playbook.name}" names the unknown tool ${quote(name)}. ${choices(name, role.tools)}`,
      ),
  ]);
}
