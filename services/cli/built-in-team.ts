import { buildTeam } from "../../packages/teams/build-team.ts";
import { codeTeam, modelOfKeys, noModel } from "../../packages/teams/code-team.ts";
import { assertModelName } from "../../packages/teams/model-name.ts";
import { CURRENT_MODELS } from "../../schemas/model-names.ts";
import type { Team } from "../../schemas/types.ts";
import type { TeamOptions } from "./read-team.ts";
import { workspaceOf } from "./team-options.ts";

/** For a command that calls no model, and so needs no key. */
export const likeliestModel = (): string => modelOfKeys(process.env) ?? CURRENT_MODELS.anthropic;

export function builtInTeam(options: TeamOptions): Team {
  const model = options.model ?? modelOfKeys(process.env);
  if (model === undefined) throw noModel();
  assertModelName(model);
  return buildTeam(codeTeam(workspaceOf(options), model));
}

export function builtInText({ tools: { run_tests: tests } }: Team): string {
  const check = tests?.kind === "command" ? `It tests with: ${tests.command.join(" ")}` : "It found no test command.";
  return `There is no team file, so the built-in team is used. ${check}`;
}
