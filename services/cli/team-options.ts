import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { Option } from "commander";
import { DEFAULT_TEAM_FILE, findProject } from "../../packages/teams/project.ts";
import { isWithin } from "../../packages/workspaces/paths.ts";
import { ArtelError } from "../../schemas/errors.ts";

export { DEFAULT_TEAM_FILE };

export const defaultData = (): string => relative(".", findProject(".").data);

/** That of `-t`, or else the project's. Without one, the team is the built-in one. */
export function teamFileOf({ team }: { readonly team?: string | undefined }): string | undefined {
  const found = team === undefined ? findProject(".").teamFile : undefined;
  return found === undefined ? team : relative(".", found);
}

/** A team that `-t` names may lie anywhere, and works in the present folder. */
export const workspaceOf = ({
  team,
  workspace,
}: { readonly [Key in "team" | "workspace"]?: string | undefined }): string =>
  workspace ?? (team === undefined ? findProject(".").workspace : ".");

/** The present folder, if it lies below the workspace. */
export function subfolderOf(workspace: string): string | undefined {
  return (isWithin(resolve(workspace), resolve(".")) && relative(workspace, ".")) || undefined;
}

export const teamOption = (description: string): Option => new Option("-t, --team <file>", description);

export const modelOption = (): Option =>
  new Option("--model <provider/model>", "use this model for every role").env("ARTEL_MODEL");

export const sandboxOption = (): Option =>
  new Option("--sandbox <kind>", "replace the team's kind of sandbox").choices([
    "auto",
    "bubblewrap",
    "docker",
    "none",
  ]);

/** A server has its own copy of the team, so of a file only the name counts. */
export async function teamName(given: string = teamFileOf({}) ?? DEFAULT_TEAM_FILE): Promise<string> {
  if (/\.team\.(m?js|ts)$/.test(given))
    return (await (await import("../../packages/sdk/team-module.ts")).loadTeamModule(given)).recorded.name;
  if (!/\.(ya?ml|json)$|[/\\]/i.test(given)) return given;
  if (existsSync(given)) return (await import("../../packages/teams/index.ts")).readTeamName(given);
  throw new ArtelError("invalid_team", `There is no team file ${given}.`, "Name one of the server's teams with -t.");
}

export const SERVER_DECIDES = "A server runs its own teams, each run in a workspace of its own.";

type LocalOption = "model" | "sandbox" | "workspace" | "branch";

/** `ARTEL_MODEL` may be set for other commands, so it is no mistake where it cannot apply. */
export function refuseOptions(
  options: { readonly [Name in LocalOption]?: string | undefined },
  names: readonly LocalOption[],
  reason: string,
): void {
  const name = names.find((name) => options[name] !== (name === "model" ? process.env.ARTEL_MODEL : undefined));
  if (name) throw new ArtelError("invalid_request", `--${name} has no effect here.`, reason);
}
