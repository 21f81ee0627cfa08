import { own } from "../../../schemas/json.ts";
import { modelsOf } from "../../../schemas/team.ts";
import type { Team } from "../../../schemas/types.ts";
import type { Problem } from "./check-steps.ts";
import { teamsAtWork } from "./child-teams.ts";

const unpricedModels = (top: Team): string[] =>
  teamsAtWork(top).flatMap(({ roles, prices }) =>
    Object.values(roles)
      .flatMap(modelsOf)
      .filter((model) => !own(prices, model)),
  );

export function* checkTenancy(team: Team): Generator<Problem> {
  if (!team.tenant) return;
  const { by, cost, tokens, per } = team.tenant;
  const hasBudget = cost !== undefined || tokens !== undefined;
  if (hasBudget && per === undefined)
    yield { path: ["tenant"], message: 'A budget needs the time that it is for. Add "per", such as 1d.' };
  if (!hasBudget && per !== undefined)
    yield { path: ["tenant", "per"], message: '"per" is the time of a budget. Add "cost" or "tokens", or remove it.' };
  for (const model of new Set(cost === undefined ? [] : unpricedModels(team)))
    yield { path: ["tenant", "cost"], message: `A cost wants a price for every model. Add "${model}" to "prices".` };
  if (team.triggers?.length)
    yield {
      path: ["triggers"],
      message: `A trigger's runs have no context, and so no "${by}". Start them over HTTP, or from a team without "tenant".`,
    };
}
