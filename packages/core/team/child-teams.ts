import { own } from "../../../schemas/json.ts";
import type { Role, Team } from "../../../schemas/types.ts";
import { kept } from "../kept.ts";
import { remembering } from "../remember.ts";

/** The team, and all that work for it. */
export const withItsTeams = (team: Team): Team[] => [team, ...Object.values(team.teams ?? {})];

export const everyRole = (team: Team): Role[] => withItsTeams(team).flatMap(({ roles }) => Object.values(roles));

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
    parent,
    teams: parent.teams,
    commit: parent.commit,
    prices: { ...parent.prices, ...child.prices },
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

/** The run's own team, for which this one works in the end. */
export const topTeam = (team: Team): Team => (team.parent ? topTeam(team.parent) : team);

/** The team and all below it, each once, and bound to a team that calls on it. */
export function teamsAtWork(top: Team): Team[] {
  const found = new Map([[top.name, top]]);
  for (const team of found.values())
    for (const { team: name } of team.plan ?? []) {
      const child = name === undefined || found.has(name) ? undefined : childTeam(team, name);
      if (child) found.set(child.name, child);
    }
  return [...found.values()];
}

/**
 * A team of a run, as a process has it now. Two parents may each have a child of one name, so it is looked for under the
 * outermost of its parents that `named` knows, and only then by its own name.
 */
export function presentTeam(recorded: Team, named: (team: Team) => Team | undefined): Team | undefined {
  const parent = recorded.parent && presentTeam(recorded.parent, named);
  return (parent && childTeam(parent, recorded.name)) ?? named(recorded);
}
