import { isJsonObject } from "../../schemas/json.ts";
import type { Team } from "../../schemas/types.ts";
import { invalidTeam } from "../teams/build-team.ts";
import { sameName } from "../teams/child-teams.ts";
import { partsIn, type TeamParts } from "./team-parts.ts";

interface Children {
  /** The plan, with each team's name in its place. */
  readonly plan: unknown;
  /** By the place of the step in the plan. */
  readonly recorded: ReadonlyMap<number, Team>;
  readonly parts: ReadonlyMap<string, TeamParts>;
}

const NO_TEAM = "In code, give what defineTeam returned, or what await loadTeam did.";

const hasCode = ({ tools, models, redact }: TeamParts): boolean => tools.size + models.size > 0 || !!redact;

/** Takes the teams out of a plan that is written in code. */
export function childrenIn(written: unknown): Children {
  const recorded = new Map<number, Team>();
  const parts = new Map<string, TeamParts>();
  function named(step: unknown, index: number): unknown {
    if (!isJsonObject(step)) return step;
    const { team } = step;
    if (team === undefined) return step;
    const path = ["plan", index, "team"];
    const child = partsIn(team);
    if (!child) throw invalidTeam([{ path, message: NO_TEAM }]);
    recorded.set(index, child.recorded);
    for (const each of [child, ...(child.children?.values() ?? [])].filter(hasCode)) {
      const { name } = each.recorded;
      // Two teams may be recorded alike, and still have different functions.
      if ((parts.get(name) ?? each) !== each) throw invalidTeam([{ path, message: sameName(name) }]);
      parts.set(name, each);
    }
    return { ...step, team: child.recorded.name };
  }
  return { plan: Array.isArray(written) ? written.map(named) : written, recorded, parts };
}
