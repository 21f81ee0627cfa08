import { own } from "../../../schemas/json.ts";
import type { Tier } from "../../../schemas/model.ts";
import { splitModelName } from "../../../schemas/names.ts";
import { modelsOf } from "../../../schemas/team.ts";
import type { Team } from "../../../schemas/types.ts";
import type { Problem } from "./check-steps.ts";

export function tiersOf(providers: Team["providers"], model: string): Tier[] {
  const { provider } = splitModelName(model);
  const api = own(providers, provider)?.api ?? provider;
  if (api === "anthropic") return ["batch"];
  return api === "openai-responses" || (provider === "openai" && api !== "ollama") ? ["flex", "batch"] : [];
}

export function* checkTiers({ roles, providers }: Team): Generator<Problem> {
  for (const [name, role] of Object.entries(roles)) {
    const { tier, agent, queue, reuseMs } = role;
    const path = ["roles", name, "tier"];
    if (agent && reuseMs !== undefined)
      yield { path: ["roles", name, "reuse"], message: "An outside agent calls its own model. Remove the key." };
    if (queue && reuseMs !== undefined)
      yield {
        path: ["roles", name, "reuse"],
        message: 'The workers of a queue have no earlier replies. Remove "queue" or "reuse".',
      };
    if (!tier) continue;
    if (agent) yield { path, message: "An outside agent calls its own model. Remove the key." };
    if (queue && tier === "batch")
      yield { path, message: 'A batch waits at the service, and on no queue. Remove "queue" or "tier".' };
    for (const model of modelsOf(role).filter((each) => !tiersOf(providers, each).includes(tier)))
      yield {
        path,
        message: `The provider of "${model}" has no tier "${tier}". OpenAI has flex and batch, and Anthropic has batch.`,
      };
  }
}
