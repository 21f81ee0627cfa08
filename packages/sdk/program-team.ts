import { fileURLToPath } from "node:url";
import { z } from "zod";
import { ArtelError } from "../../schemas/errors.ts";
import { isJsonObject, type JsonObject } from "../../schemas/json.ts";
import { ToolName } from "../../schemas/names.ts";
import { firstIssue } from "../../schemas/read-event.ts";
import type { Team as RecordedTeam } from "../../schemas/team.ts";
import type { CommandToolFile, RoleFile, TeamFile, Tool } from "../../schemas/types.ts";
import { optionalMs } from "../core/team/resolve-team.ts";
import { isSuppliedModel, type SuppliedModel } from "../models/supplied.ts";
import { buildTeam } from "../teams/build-team.ts";
import type { FunctionTool } from "../tools/function-tool.ts";
import { FunctionToolShape, type ToolDefinition } from "./define-tool.ts";

/** The provider under which a model object is recorded. */
export const SUPPLIED_PROVIDER = "ai-sdk";

/** `PROVIDER/MODEL`, or a language model of the Vercel AI SDK. */
type Model = string | SuppliedModel;

interface RoleDefinition extends Omit<z.input<typeof RoleFile>, "model" | "fallback"> {
  readonly model?: Model;
  readonly fallback?: readonly Model[];
}

/** The team file's shape, where a tool may also be a function and a model an object. */
export interface TeamDefinition extends Omit<z.input<typeof TeamFile>, "model" | "roles" | "tools"> {
  readonly model?: Model;
  readonly roles?: Readonly<Record<string, RoleDefinition>>;
  readonly tools?: Readonly<Record<string, z.input<typeof CommandToolFile> | ToolDefinition>>;
}

/** A checked team, to pass to `openArtel`. */
export interface Team {
  readonly name: string;
}

export interface TeamParts {
  readonly recorded: RecordedTeam;
  readonly tools: ReadonlyMap<string, FunctionTool>;
  readonly models: ReadonlyMap<string, SuppliedModel>;
}

/** Kept apart from the object that users hold, so that none of it becomes public by accident. */
const parts = new WeakMap<Team, TeamParts>();

function seal(teamParts: TeamParts): Team {
  const team = Object.freeze({ name: teamParts.recorded.name });
  parts.set(team, teamParts);
  return team;
}

export function partsOf(team: Team): TeamParts {
  const found = parts.get(team);
  if (!found)
    throw new ArtelError("invalid_team", "That is not a team.", "Make it with defineTeam, or await loadTeam.");
  return found;
}

function recordTool(name: string, definition: unknown): Tool {
  const parsed = FunctionToolShape.safeParse(definition);
  const error = ToolName.safeParse(name).error ?? parsed.error;
  const invalid = (problem: string): ArtelError =>
    new ArtelError("invalid_team", `The tool "${name}" is not valid: ${problem}.`, "Correct its definition.");
  if (error || !parsed.data) throw invalid(error ? firstIssue(error) : "");
  const { timeout, backoff, parameters: schema, run: _run, ...settings } = parsed.data;
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  if (parameters.type !== undefined && parameters.type !== "object") throw invalid("its parameters must be an object");
  const [timeoutMs, backoffMs] = [timeout, backoff].map(optionalMs);
  return { kind: "function", name, ...settings, parameters: parameters as JsonObject, timeoutMs, backoffMs };
}

/** Two objects may go by one name, as with two accounts at one provider. */
function nameModel(model: unknown, models: Map<string, SuppliedModel>): unknown {
  if (!isSuppliedModel(model)) return model;
  const wanted = `${SUPPLIED_PROVIDER}/${model.provider}:${model.modelId}`;
  let name = wanted;
  for (let suffix = 2; (models.get(name) ?? model) !== model; suffix++) name = `${wanted}#${suffix}`;
  models.set(name, model);
  return name;
}

/**
 * Checks a team that is written in code.
 *
 * @example
 * const team = defineTeam({
 *   name: "billing",
 *   model: "anthropic/claude-sonnet-5-6",
 *   lead: "clerk",
 *   roles: { clerk: { instructions: "Pay what is due.", tools: ["pay"] } },
 *   tools: { pay },
 * });
 */
export function defineTeam(definition: TeamDefinition): Team {
  const models = new Map<string, SuppliedModel>();
  const named = (holder: unknown): unknown => {
    if (!isJsonObject(holder)) return holder;
    const { model, fallback } = holder;
    return {
      ...holder,
      ...(model && { model: nameModel(model, models) }),
      ...(Array.isArray(fallback) && { fallback: fallback.map((spare) => nameModel(spare, models)) }),
    };
  };
  const tools = Object.entries(definition.tools ?? {});
  const functions = tools.filter((tool): tool is [string, ToolDefinition] => isJsonObject(tool[1]) && "run" in tool[1]);
  const written = {
    ...(named(definition) as object),
    roles: Object.fromEntries(Object.entries(definition.roles ?? {}).map(([name, role]) => [name, named(role)])),
    tools: Object.fromEntries(tools.filter((tool) => !functions.includes(tool as [string, ToolDefinition]))),
  };
  const functionTools = Object.fromEntries(functions.map(([name, tool]) => [name, recordTool(name, tool)]));
  const recorded = buildTeam(written, { functionTools, otherProviders: models.size > 0 ? [SUPPLIED_PROVIDER] : [] });
  return seal({ recorded, tools: new Map(functions), models });
}

/**
 * Reads and checks a team file.
 *
 * @example
 * const artel = await openArtel({ teams: [await loadTeam("artel.yaml")] });
 */
export async function loadTeam(path: string | URL): Promise<Team> {
  // Loaded on need, since a team that is written in code has no use for the YAML parser.
  const { loadTeam: loadTeamFile } = await import("../teams/load-team.ts");
  const recorded = await loadTeamFile(path instanceof URL ? fileURLToPath(path) : path);
  return seal({ recorded, tools: new Map(), models: new Map() });
}
