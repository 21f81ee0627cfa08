import { existsSync } from "node:fs";
import { teamWarnings } from "../../packages/core/index.ts";
import { isTeamModule, loadTeamModule } from "../../packages/sdk/team-module.ts";
import type { TeamParts } from "../../packages/sdk/team-parts.ts";
import { inspectTeam, searchWarnings } from "../../packages/teams/index.ts";
import { ArtelError } from "../../schemas/errors.ts";
import type { SandboxKind, Team } from "../../schemas/types.ts";
import { note } from "./output.ts";
import { DEFAULT_TEAM_FILE } from "./team-options.ts";

export interface TeamOptions {
  readonly team?: string | undefined;
  readonly model?: string | undefined;
  readonly sandbox?: SandboxKind | undefined;
}

/** Loads the team that `-t`, `--model` and `--sandbox` describe, and prints its warnings. */
export async function readTeam({
  team: path,
  model,
  sandbox,
}: TeamOptions): Promise<{ team: Team; warnings: string[]; parts?: TeamParts | undefined }> {
  if (path === undefined && !existsSync(DEFAULT_TEAM_FILE)) {
    const remedy = "Write one with `artel init`, or name a team file with -t.";
    throw new ArtelError("invalid_team", `There is no ${DEFAULT_TEAM_FILE} in this folder.`, remedy);
  }
  const parts = path !== undefined && isTeamModule(path) ? await loadTeamModule(path, model) : undefined;
  const { team, warnings } = parts
    ? {
        team: parts.recorded,
        warnings: [...teamWarnings(parts.recorded), ...(await searchWarnings(parts.recorded))].map(
          ({ message }) => `${path}: ${message}`,
        ),
      }
    : await inspectTeam(path ?? DEFAULT_TEAM_FILE, { model });
  for (const warning of warnings) note(`warning: ${warning}`);
  return { team: sandbox ? { ...team, sandbox: { ...team.sandbox, kind: sandbox } } : team, warnings, parts };
}
