import { existsSync } from "node:fs";
import { join } from "node:path";
import { buildTeam } from "../../packages/teams/build-team.ts";
import { codeTeam, modelOfKeys, noModel } from "../../packages/teams/code-team.ts";
import { assertModelName } from "../../packages/teams/model-name.ts";
import { ArtelError } from "../../schemas/errors.ts";
import { CURRENT_MODELS } from "../../schemas/model-names.ts";
import type { Team } from "../../schemas/types.ts";
import type { TeamOptions } from "./read-team.ts";
import { workspaceOf } from "./team-options.ts";

/** For a command that calls no model, and so needs no key. */
export const likeliestModel = (): string => modelOfKeys(process.env) ?? CURRENT_MODELS.anthropic;

export async function builtInTeam(options: TeamOptions): Promise<{ team: Team; warnings: string[] }> {
  const model = options.model ?? modelOfKeys(process.env);
  if (model === undefined) throw noModel();
  assertModelName(model);
  const workspace = workspaceOf(options);
  const team = buildTeam(codeTeam(workspace, model));
  const list = join(workspace, ".mcp.json");
  if (!existsSync(list)) return { team, warnings: [] };
  try {
    const { offerServers } = await import("../../packages/teams/repository-servers.ts");
    return { team: await offerServers(team, "coder", list, process.env), warnings: [] };
  } catch (error) {
    if (!(error instanceof ArtelError)) throw error;
    return { team, warnings: [`${error.problem}\nThe team goes without the servers of that file.`] };
  }
}

export function builtInText({ tools: { run_tests: tests } }: Team): string {
  const check = tests?.kind === "command" ? `It tests with: ${tests.command.join(" ")}` : "It found no test command.";
  return `There is no team file, so the built-in team is used. ${check}`;
}
