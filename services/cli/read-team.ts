import { changeEachTeam, teamsAtWork } from "../../packages/core/team/child-teams.ts";
import type { TeamParts } from "../../packages/sdk/team-parts.ts";
import type { SandboxKind, Team } from "../../schemas/types.ts";
import { note } from "./output.ts";
import { teamFileOf } from "./team-options.ts";

export interface TeamOptions {
  readonly team?: string | undefined;
  readonly model?: string | undefined;
  readonly sandbox?: SandboxKind | undefined;
  readonly workspace?: string | undefined;
}

interface ReadTeam {
  readonly team: Team;
  readonly warnings: string[];
  readonly parts?: TeamParts | undefined;
}

/** The readers of files are loaded only where there is a file, so that the built-in team starts sooner. */
async function load(options: TeamOptions): Promise<ReadTeam> {
  const path = teamFileOf(options);
  if (path === undefined) return (await import("./built-in-team.ts")).builtInTeam(options);
  const [{ teamWarnings }, { isTeamModule, loadTeamModule }, { inspectTeam, searchWarnings }] = await Promise.all([
    import("../../packages/core/index.ts"),
    import("../../packages/sdk/team-module.ts"),
    import("../../packages/teams/index.ts"),
  ]);
  if (!isTeamModule(path)) return inspectTeam(path, { model: options.model });
  const parts = await loadTeamModule(path, options.model);
  const warnings = await Promise.all(
    teamsAtWork(parts.recorded).map(async (team) => {
      const place = team.parent ? `${path}, team ${team.name}` : path;
      return [...teamWarnings(team), ...(await searchWarnings(team))].map(({ message }) => `${place}: ${message}`);
    }),
  );
  return { team: parts.recorded, warnings: warnings.flat(), parts };
}

/** Loads the team that `-t`, `--model` and `--sandbox` describe, and prints its warnings. */
export async function readTeam(options: TeamOptions): Promise<ReadTeam> {
  const { team, warnings, parts } = await load(options);
  const { sandbox } = options;
  for (const warning of warnings) note(`warning: ${warning}`);
  return {
    team: sandbox ? changeEachTeam(team, (each) => ({ ...each, sandbox: { ...each.sandbox, kind: sandbox } })) : team,
    warnings,
    parts,
  };
}
