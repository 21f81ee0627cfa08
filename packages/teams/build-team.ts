import { resolve } from "node:path";
import { ArtelError } from "../../schemas/errors.ts";
import { TeamFile } from "../../schemas/team-file.ts";
import type { Team } from "../../schemas/types.ts";
import { type Problem, resolveTeam, type TeamExtras } from "../core/index.ts";
import { withChildTeams } from "./child-teams.ts";
import { readInstructions } from "./instruction-files.ts";
import { knownModel } from "./known-models.ts";
import { teamProblems } from "./problems.ts";
import { listedBy } from "./server-list.ts";
import { checkShape, keyOf } from "./shape.ts";

export interface BuildOptions extends TeamExtras {
  /** The providers that the program supplies itself. */
  readonly otherProviders?: readonly string[] | undefined;
  /** The teams that its steps call on, by the place of the step in its plan. */
  readonly children?: ReadonlyMap<number, Team> | undefined;
}

export function invalidTeam(problems: readonly Problem[]): ArtelError {
  const lines = problems.map(({ path, message }) => `${keyOf(["team", ...path])}: ${message}`);
  return new ArtelError("invalid_team", lines.join("\n"), "Mend the team's definition.");
}

/** The checks of `loadTeam`, for a team that a program defines. Its paths are relative to the current folder. */
export function buildTeam(definition: unknown, options: BuildOptions = {}): Team {
  const checked = checkShape(TeamFile, definition);
  if ("problems" in checked) throw invalidTeam(checked.problems);
  const { files } = checked.value;
  const { problems, ...read } = readInstructions(checked.value, ".");
  const listed = listedBy(checked.value, ".");
  const alone = resolveTeam(
    { ...checked.value, files: files && resolve(files) },
    { ...options, listed, ...read, knownModel },
  );
  const team = withChildTeams(alone, options.children ?? new Map(), problems);
  problems.push(...teamProblems(team, options.otherProviders));
  if (problems.length > 0) throw invalidTeam(problems);
  return team;
}
