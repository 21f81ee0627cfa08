import { isJsonObject } from "../../../schemas/json.ts";
import type { Team } from "../../../schemas/team.ts";
import type { Tool } from "../../../schemas/tool.ts";
import { choices, quote } from "../text.ts";
import { isOfContext, partsOfKey } from "../toolset/key-template.ts";
import type { Problem } from "./check-steps.ts";

function* checkTool({ name, effect, retries, key, parameters }: Tool): Generator<Problem> {
  if (effect === "once" && retries) {
    const message = `"${name}" has the effect "once", so it is never tried again. Remove "retries" or, if it passes its idempotency key on, declare it "idempotent".`;
    yield { path: ["tools", name, "retries"], message };
  }
  if (key === undefined) return;
  const path = ["tools", name, "key"];
  if (effect !== "idempotent")
    yield {
      path,
      message: `Only an "idempotent" tool takes a "key", and "${name}" is "${effect}". Change one of the two.`,
    };
  const declared = isJsonObject(parameters.properties) ? Object.keys(parameters.properties) : [];
  for (const part of partsOfKey(key).filter(
    (each) => declared.length > 0 && !isOfContext(each) && !declared.includes(each),
  ))
    yield {
      path,
      message: `The key names ${quote(part)}, which is no parameter of "${name}". ${choices(part, declared)}`,
    };
}

/** The mistakes in what a team says about repeating calls, and about spending. */
export function* checkEffects({ tools, limits }: Team): Generator<Problem> {
  for (const tool of Object.values(tools)) yield* checkTool(tool);
  if (limits.reserve && limits.tokens === undefined && limits.cost === undefined)
    yield {
      path: ["limits", "reserve"],
      message: '"reserve" keeps a run within a budget. Add "tokens" or "cost" to "limits".',
    };
}
