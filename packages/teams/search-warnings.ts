import { splitModelName } from "../../schemas/names.ts";
import { modelsOf } from "../../schemas/team.ts";
import type { Team } from "../../schemas/types.ts";
import type { Problem } from "../core/index.ts";
import { WEB_SEARCH, wantsWebSearch } from "../core/toolset/web-search.ts";

/** Never a mistake, so that a team still runs on any model. The environment has a say in which API a provider speaks. */
export async function searchWarnings(team: Team): Promise<Problem[]> {
  const roles = Object.entries(team.roles).filter(([, role]) => wantsWebSearch(team, role));
  if (roles.length === 0) return [];
  const { canSearch } = await import("../models/providers.ts");
  return roles.flatMap(([name, role]) =>
    modelsOf(role)
      .filter((model) => !canSearch(team, splitModelName(model).provider, process.env))
      .map((model) => ({
        path: ["roles", name, "tools", role.tools.indexOf(WEB_SEARCH)],
        message: `Role "${name}" goes without ${WEB_SEARCH} on ${model}: only Anthropic's Messages and OpenAI's Responses have it. Use an MCP server that searches instead.`,
      })),
  );
}
