import { CAPS } from "../../schemas/caps.ts";
import { isSameJson } from "../../schemas/json.ts";
import type { Team } from "../../schemas/types.ts";
import type { Problem } from "../core/index.ts";
import { kept } from "../core/kept.ts";
import { withItsTeams } from "../core/team/child-teams.ts";

/** How many teams work inside one another below this one. */
function levelsBelow(team: Team, all: ReadonlyMap<string, Team>, known = new Map<string, number>()): number {
  const children = (team.plan ?? []).flatMap(({ team: name = "" }) => all.get(name) ?? []);
  const levels = children.map((child) => 1 + kept(known, child.name, () => levelsBelow(child, all, known)));
  return Math.max(0, ...levels);
}

export const sameName = (name: string): string => `Two teams that work together are named "${name}". Rename one.`;

function whyUnfit(parent: Team, child: Team, known: Map<string, Team>): string | undefined {
  for (const { teams: _, ...each } of withItsTeams(child)) {
    const twin = each.name === parent.name ? parent : known.get(each.name);
    if (twin && !isSameJson(twin, each)) return sameName(each.name);
    known.set(each.name, each);
  }
  if (levelsBelow(child, known) < CAPS.teamLevels) return undefined;
  return `At most ${CAPS.teamLevels} teams may work inside one another, and "${child.name}" has that many below it.`;
}

/** The team as a run records it with its `children`, which are given by the place of their step in its plan. */
export function withChildTeams(team: Team, children: ReadonlyMap<number, Team>, problems: Problem[]): Team {
  if (children.size === 0) return team;
  const known = new Map<string, Team>();
  for (const [index, child] of children) {
    const message = whyUnfit(team, child, known);
    if (message) problems.push({ path: ["plan", index, "team"], message });
  }
  const plan = team.plan?.map((step, index) => {
    const child = children.get(index);
    return child ? { ...step, team: child.name } : step;
  });
  // No agent may write the files of a team that it works beside.
  const files = [...known.values()].flatMap(({ file = [], instructionFiles = [] }) => [file, instructionFiles].flat());
  const instructionFiles = [...new Set([...(team.instructionFiles ?? []), ...files])];
  // Nor what that team protects, such as a script that it runs with its keys.
  const protect = [...new Set([team, ...known.values()].flatMap((each) => each.protect))];
  return {
    ...team,
    plan,
    protect,
    teams: Object.fromEntries(known),
    ...(instructionFiles.length > 0 && { instructionFiles }),
  };
}
