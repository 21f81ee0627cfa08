import { own } from "../../../schemas/json.ts";
import type { Step, Team } from "../../../schemas/types.ts";
import { touchesWorkspace } from "../toolset/builtins.ts";
import { lookUpTool } from "../toolset/look-up.ts";
import { changerOf, dataReferencesOf, resultConditionOf, sourceOf } from "./references.ts";

/** Why its items cannot begin before their list is whole, if they cannot. `source` is the step that the list comes from. */
export function whyNotEager(step: Step, source: Step | undefined): string | undefined {
  const from = sourceOf(step);
  const hasPath = !!step.each && "path" in step.each && !!step.each.path;
  if (!source?.each || hasPath) return 'its list is not the whole result of another step with "each"';
  if (step.reviews?.includes(source.id)) return `it reviews "${from}"`;
  const reads = [...dataReferencesOf(step).map((each) => each.from), resultConditionOf(step)?.$from, changerOf(step)];
  return reads.includes(from) ? `it reads all of "${from}"` : undefined;
}

/** What an MCP tool does is not known before its server runs. */
function toolOnlyReads(team: Team, name: string): boolean {
  const [tool] = lookUpTool(name, team);
  if (tool?.kind === "builtin") return tool.effect === "none" || !(touchesWorkspace(name) || name === "save_script");
  return tool?.effect === "none";
}

function onlyReads(team: Team, { role, tool }: Step): boolean {
  if (role === undefined) return tool !== undefined && toolOnlyReads(team, tool);
  const reached = new Set([role]);
  for (const name of reached) {
    const { agent, tools = [], delegates = [] } = own(team.roles, name) ?? {};
    if (agent || !tools.every((each) => toolOnlyReads(team, each))) return false;
    for (const delegate of delegates) reached.add(delegate);
  }
  return true;
}

/** By default only where it cannot matter that the list might yet fail or change. */
export const isEager = (team: Team, step: Step, source: Step): boolean =>
  whyNotEager(step, source) === undefined && (step.eager ?? (onlyReads(team, step) && onlyReads(team, source)));
