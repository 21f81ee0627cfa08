import { CAPS } from "../../../schemas/caps.ts";
import { isJsonObject, type Json, type JsonObject, nestsDeeperThan, parseJson } from "../../../schemas/json.ts";
import { firstIssue } from "../../../schemas/read-event.ts";
import type { Tool } from "../../../schemas/types.ts";
import { choices, quote } from "../text.ts";
import { BUILTINS, isBuiltin } from "./builtins.ts";
import { withJsonTextRead } from "./json-text.ts";

/** Says how `value` breaks a user's JSON Schema, if it does. The runtime supplies it, to keep the validator out of the core. */
export type Validate = (schema: JsonObject, value: Json, ifUnusable?: "accept") => string | undefined;

/** Arguments as a model wrote them, if they are a JSON object. Some servers send nothing for a call without any, and some encode them twice. */
export function parseArguments(text: string): JsonObject | undefined {
  const written = text.trim() === "" ? {} : parseJson(text);
  const value = typeof written === "string" ? parseJson(written) : written;
  return isJsonObject(value) && !nestsDeeperThan(value, CAPS.nestingLevels) ? value : undefined;
}

/** Many models write `null` for an optional field that they mean to leave out. */
const withoutNulls = (fields: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(fields).filter(([name, value]) => value !== null || name === "result"));

function tidy(args: JsonObject): JsonObject {
  const { steps } = args;
  const tidied = withoutNulls(args);
  return Array.isArray(steps)
    ? { ...tidied, steps: steps.map((step) => (isJsonObject(step) ? withoutNulls(step) : step)) }
    : tidied;
}

/** A function tool parses with its own zod schema. Only a person's time is worth checking twice for. */
export const needsValidator = (tool: Tool): boolean => tool.kind !== "function" || !!tool.approval;

export type CheckedArguments = { readonly args: JsonObject } | { readonly problem: string };

/** To drop it would answer another question than the model asked, as with a search of the wrong folder. */
export function unknownArgument({ kind, parameters }: Tool, text: string): string | undefined {
  if (kind !== "builtin") return undefined;
  const known = Object.keys(parameters.properties ?? {});
  const unknown = Object.keys(withoutNulls(parseArguments(text) ?? {})).find((name) => !known.includes(name));
  return unknown === undefined
    ? undefined
    : `there is no argument ${quote(unknown)}. ${choices(unknown, known).slice(0, -1)}`;
}

export function checkArguments(tool: Tool, text: string, validate?: Validate): CheckedArguments {
  const written = parseArguments(text);
  if (!written) return { problem: `they must be one valid JSON object, at most ${CAPS.nestingLevels} levels deep` };
  const args = withJsonTextRead(written, tool.parameters) as JsonObject;
  if (tool.kind === "builtin" && isBuiltin(tool.name)) {
    const parsed = BUILTINS[tool.name].args.safeParse(tidy(args));
    return parsed.success ? { args: parsed.data as JsonObject } : { problem: firstIssue(parsed.error) };
  }
  // An MCP server checks its own arguments, and may write patterns in another language's dialect.
  const ifUnusable = tool.kind === "mcp" ? "accept" : undefined;
  const problem = needsValidator(tool) ? validate?.(tool.parameters, args, ifUnusable) : undefined;
  return problem === undefined ? { args } : { problem };
}
