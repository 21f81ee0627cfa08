import type { JsonObject } from "../../../schemas/json.ts";
import { own } from "../../../schemas/json.ts";
import type { Context } from "../../../schemas/types.ts";
import { asText, quote } from "../text.ts";

const PLACEHOLDER = /\{([^{}]+)\}/g;

const CONTEXT = "context.";

export const isOfContext = (part: string): boolean => part.startsWith(CONTEXT);

export const partsOfKey = (template: string): string[] =>
  [...template.matchAll(PLACEHOLDER)].map(([, name = ""]) => name);

/** A key with a hole in it would stand for other intents too, so every part must be there. */
export function fillKey(template: string, args: JsonObject, context: Context): { key: string } | { problem: string } {
  const filling = (name: string): string =>
    asText((isOfContext(name) ? own(context, name.slice(CONTEXT.length)) : own(args, name)) ?? "");
  const missing = partsOfKey(template).find((name) => filling(name) === "");
  if (missing !== undefined)
    return {
      problem: `Its idempotency key is made from ${quote(missing)}, which the ${isOfContext(missing) ? "run" : "call"} lacks.`,
    };
  return { key: template.replace(PLACEHOLDER, (_, name: string) => filling(name)) };
}
