import { own } from "../../../schemas/json.ts";
import type { Team } from "../../../schemas/types.ts";
import { kept } from "../kept.ts";
import { remembering } from "../remember.ts";

/** The team, and all that work for it. */
export const withItsTeams = (team: Team): Team[] => [team, ...Object.values(team.teams ?? {})];

export function changeEachTeam(team: Team, change: (team: Team) => Team): Team {
  const teams = Object.entries(team.teams ?? {}).map(([name, child]) => [name, change(child)]);
  return { ...change(team), ...(team.teams && { teams: Object.fromEntries(teams) }) };
}

/** The parent's workspace is the child's, and so are the parent's rules for it and its limits. */
function bind(child: Team, parent: Team): Team {
  const { depth, children, reworks } = parent.limits;
  const protectedFiles = [parent.file ?? [], parent.instructionFiles ?? [], child.instructionFiles ?? []].flat();
  return {
    ...child,
    teams: parent.teams,
    commit: parent.commit,
    protect: [...new Set([...child.protect, ...parent.protect])],
    instructionFiles: [...new Set(protectedFiles)],
    limits: {
      ...child.limits,
      depth: Math.min(child.limits.depth, depth),
      children: Math.min(child.limits.children, children),
      reworks: Math.min(child.limits.reworks, reworks),
    },
  };
}

const bound = remembering<Team, Map<string, Team>>();

/** The team of that name as it works for `parent`. It is the same object each time. */
export function childTeam(parent: Team, name: string): Team | undefined {
  const child = own(parent.teams ?? {}, name);
  const known = bound(parent, [], () => new Map());
  return child && kept(known, name, () => bind(child, parent));
}
