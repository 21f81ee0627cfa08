import { ArtelError } from "../../schemas/errors.ts";
import type { Team as RecordedTeam } from "../../schemas/team.ts";
import { presentTeam, topTeam } from "../core/team/child-teams.ts";
import type { Redact } from "../hosting/redaction.ts";
import type { SuppliedModel } from "../models/index.ts";
import type { OwnFunction, Program } from "./program.ts";

/** A team as the log records it, and what only a program can give it. */
export interface TeamParts {
  readonly recorded: RecordedTeam;
  readonly tools: ReadonlyMap<string, OwnFunction>;
  readonly models: ReadonlyMap<string, SuppliedModel>;
  readonly redact?: Redact | undefined;
  /** By name, those of the teams that it calls on, and of all that those call on, if they have any such part. */
  readonly children?: ReadonlyMap<string, TeamParts> | undefined;
}

/** A team's module may import another copy of Artel than the command that loads it. */
const PARTS = Symbol.for("artel.team");

export const plainParts = (recorded: RecordedTeam): TeamParts => ({ recorded, tools: new Map(), models: new Map() });

/** What users hold shows only the name, so that nothing else becomes public by accident. */
export const seal = (parts: TeamParts): { readonly name: string } =>
  Object.freeze(Object.defineProperty({ name: parts.recorded.name }, PARTS, { value: parts }));

export const partsIn = (team: unknown): TeamParts | undefined => (team as { [PARTS]?: TeamParts } | undefined)?.[PARTS];

export function partsOf(team: unknown): TeamParts {
  const found = partsIn(team);
  if (!found)
    throw new ArtelError("invalid_team", "That is not a team.", "Make it with defineTeam, or await loadTeam.");
  return found;
}

export function programOf(teams: () => readonly TeamParts[]): Program {
  const named = (name: string): TeamParts | undefined => teams().find(({ recorded }) => recorded.name === name);
  const present = (team: RecordedTeam): RecordedTeam | undefined =>
    presentTeam(team, ({ name }) => named(name)?.recorded);
  function partsFor(team: RecordedTeam): TeamParts | undefined {
    const found = present(team);
    const top = found && named(topTeam(found).name);
    return found?.parent ? top?.children?.get(team.name) : top;
  }
  return {
    team: present,
    redact: (team) => partsFor(team)?.redact,
    tool: (team, name) => partsFor(team)?.tools.get(name),
    model: (team, name) => partsFor(team)?.models.get(name),
  };
}
