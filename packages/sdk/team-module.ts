import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { ArtelError, messageOf } from "../../schemas/errors.ts";
import { defaultOutputTokens } from "../../schemas/model-names.ts";
import { ModelName } from "../../schemas/names.ts";
import { modelsOf, type Role, type Team } from "../../schemas/team.ts";
import { changeEachTeam } from "../core/team/child-teams.ts";
import { knownModel } from "../teams/known-models.ts";
import { partsIn, type TeamParts } from "./team-parts.ts";

export const isTeamModule = (path: string): boolean => /\.team\.(m?js|ts)$/.test(path);

/** A limit that came with the role's own models may be more than another allows. */
const outputTokensOn = (model: string, role: Role): number =>
  role.maxOutputTokens === defaultOutputTokens(modelsOf(role)) ? defaultOutputTokens([model]) : role.maxOutputTokens;

function withModel(team: Team, model: string): Team {
  if (!ModelName.safeParse(model).success)
    throw new ArtelError("invalid_team", `"${model}" is not the name of a model.`, "Write it as PROVIDER/MODEL.");
  const { price, contextTokens = Number.POSITIVE_INFINITY } = knownModel(model, team.providers);
  const roles = Object.entries(team.roles).map(([name, role]) => {
    const { fallback: _, ...kept } = role;
    const maxOutputTokens = outputTokensOn(model, role);
    return [name, { ...kept, model, maxOutputTokens, contextTokens: Math.min(role.contextTokens, contextTokens) }];
  });
  return {
    ...team,
    roles: Object.fromEntries(roles),
    prices: { ...(price && { [model]: JSON.parse(JSON.stringify(price)) }), ...team.prices },
  };
}

/** Runs the module, once in a process. `model` replaces every role's model. */
export async function loadTeamModule(path: string, model?: string): Promise<TeamParts> {
  const file = resolve(path);
  if (!existsSync(file))
    throw new ArtelError("invalid_team", `Cannot read the team ${path}: it does not exist.`, "Check the path.");
  const loaded: { default?: unknown } = await import(pathToFileURL(file).href).catch((cause) => {
    const isOldNode = cause?.code === "ERR_UNKNOWN_FILE_EXTENSION";
    const remedy = isOldNode
      ? "Use Node 22.18 or later, or compile it to JavaScript."
      : (cause?.remedy ?? "Mend the module.");
    throw new ArtelError(
      "invalid_team",
      `${path} cannot be loaded: ${cause?.problem ?? `${messageOf(cause)}.`}`,
      remedy,
      { cause },
    );
  });
  const parts = partsIn(loaded.default);
  if (!parts)
    throw new ArtelError(
      "invalid_team",
      `The default export of ${path} is no team.`,
      "Write `export default defineTeam({ ... })`.",
    );
  // A child in code has its MCP servers started beside the module too.
  const recorded = { ...changeEachTeam(parts.recorded, (each) => ({ file, ...each })), file };
  return {
    ...parts,
    recorded: model === undefined ? recorded : changeEachTeam(recorded, (each) => withModel(each, model)),
  };
}
