import { ArtelError } from "../../schemas/errors.ts";
import type { Team as RecordedTeam } from "../../schemas/team.ts";
import type { SuppliedModel } from "../models/index.ts";
import type { FunctionTool } from "../tools/index.ts";
import type { Program } from "./wiring.ts";

/** A team as the log records it, and what only a program can give it. */
export interface TeamParts {
  readonly recorded: RecordedTeam;
  readonly tools: ReadonlyMap<string, FunctionTool>;
  readonly models: ReadonlyMap<string, SuppliedModel>;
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
  return {
    team: ({ name }) => named(name)?.recorded,
    tool: (team, name) => named(team.name)?.tools.get(name),
    model: (team, name) => named(team.name)?.models.get(name),
  };
}
