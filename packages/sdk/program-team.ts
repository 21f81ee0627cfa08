import { fileURLToPath } from "node:url";
import { z } from "zod";
import { ArtelError } from "../../schemas/errors.ts";
import { isJsonObject, type JsonObject } from "../../schemas/json.ts";
import { ToolName } from "../../schemas/names.ts";
import { firstIssue } from "../../schemas/read-event.ts";
import type { CommandToolFile, RoleFile, Step, TeamFile, Tool } from "../../schemas/types.ts";
import { optionalMs } from "../core/team/resolve-team.ts";
import { isSuppliedModel, type SuppliedModel } from "../models/supplied.ts";
import { buildTeam, invalidTeam } from "../teams/build-team.ts";
import { childrenIn } from "./child-parts.ts";
import { FunctionToolShape, type ToolDefinition } from "./define-tool.ts";
import { plainParts, seal } from "./team-parts.ts";
import type { Frozen, InputOf, OutputOf, Team, WithCheckedInputs } from "./team-types.ts";

/** The provider under which a model object is recorded. */
export const SUPPLIED_PROVIDER = "ai-sdk";

/** `PROVIDER/MODEL`, or a language model of the Vercel AI SDK. */
type Model = string | SuppliedModel;

/** A JSON Schema, or a zod schema. */
type Schema = z.input<typeof RoleFile>["output"] | z.ZodType;

interface RoleDefinition extends Frozen<Omit<z.input<typeof RoleFile>, "model" | "fallback" | "input" | "output">> {
  readonly model?: Model;
  readonly fallback?: readonly Model[];
  readonly input?: Schema;
  readonly output?: Schema;
}

interface StepDefinition extends Frozen<Omit<z.input<typeof Step>, "team">> {
  readonly team?: Team<string, unknown>;
}

/** It has the keys of a team file, with these differences. */
export interface TeamDefinition extends Frozen<Omit<z.input<typeof TeamFile>, "model" | "roles" | "tools" | "plan">> {
  /**
   * A step's `team` comes from `defineTeam` or `loadTeam`. Its functions and model objects come with its parent, to
   * `openArtel` and to workers, and it can be started by itself only if you list it too. A queue's worker may be given
   * either team. The step's output has the child's type, and its `input` is held to the zod schemas of the roles that
   * begin the child's work.
   */
  readonly plan?: readonly StepDefinition[];
  /** A model, here or in a role, may also be a language model of the Vercel AI SDK. */
  readonly model?: Model;
  /** All that people, callers and tools give a run passes through it, before any model or log has it. */
  readonly redact?: (text: string) => string;
  /**
   * A role's `input` and `output` may be zod schemas, which type the run's `output`, its last event and each step's
   * `input`. They are recorded as JSON Schema, so refinements and transforms do not run.
   */
  readonly roles?: Readonly<Record<string, RoleDefinition>>;
  /** A tool may also come from `defineTool`. */
  readonly tools?: Readonly<Record<string, Frozen<z.input<typeof CommandToolFile>> | ToolDefinition>>;
}

export type { Team };

/** A model writes what the schema takes in, and no transform runs on it. */
const asJsonSchema = (schema: unknown): unknown =>
  schema instanceof z.ZodType ? withoutDraft(z.toJSONSchema(schema, { io: "input", unrepresentable: "any" })) : schema;

const withoutDraft = ({ $schema: _, ...schema }: { $schema?: unknown }): object => schema;

function recordTool(name: string, definition: unknown): Tool {
  const parsed = FunctionToolShape.safeParse(definition);
  const error = ToolName.safeParse(name).error ?? parsed.error;
  const invalid = (problem: string): ArtelError =>
    new ArtelError("invalid_team", `The tool "${name}" is not valid: ${problem}.`, "Correct its definition.");
  if (error || !parsed.data) throw invalid(error ? firstIssue(error) : "");
  const { timeout, backoff, parameters: schema, run: _run, ...settings } = parsed.data;
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  if (parameters.type !== undefined && parameters.type !== "object") throw invalid("its parameters must be an object");
  const timeoutMs = optionalMs(timeout);
  const backoffMs = optionalMs(backoff);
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
 * Checks a team that is written in code. Its function tools and model objects are recorded by name, so resuming a run
 * without them is refused with `missing_tool`.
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
export function defineTeam<const Definition extends TeamDefinition>(
  definition: Definition & WithCheckedInputs<Definition>,
): Team<Definition["name"], OutputOf<Definition>, InputOf<Definition>> {
  const models = new Map<string, SuppliedModel>();
  const named = (holder: unknown): unknown => {
    if (!isJsonObject(holder)) return holder;
    const { model, fallback, input, output } = holder;
    return {
      ...holder,
      ...(input && { input: asJsonSchema(input) }),
      ...(output && { output: asJsonSchema(output) }),
      ...(model && { model: nameModel(model, models) }),
      ...(Array.isArray(fallback) && { fallback: fallback.map((spare) => nameModel(spare, models)) }),
    };
  };
  const tools = Object.entries(definition.tools ?? {});
  const functions = tools.filter((tool): tool is [string, ToolDefinition] => isJsonObject(tool[1]) && "run" in tool[1]);
  const children = childrenIn(definition.plan);
  const { redact, ...rest } = definition;
  if (redact !== undefined && typeof redact !== "function")
    throw invalidTeam([{ path: ["redact"], message: "Give a function from text to text." }]);
  const written = {
    ...(named(rest) as object),
    plan: children.plan,
    roles: Object.fromEntries(Object.entries(definition.roles ?? {}).map(([name, role]) => [name, named(role)])),
    tools: Object.fromEntries(tools.filter((tool) => !functions.includes(tool as [string, ToolDefinition]))),
  };
  const functionTools = Object.fromEntries(functions.map(([name, tool]) => [name, recordTool(name, tool)]));
  const otherProviders = models.size > 0 ? [SUPPLIED_PROVIDER] : [];
  const built = buildTeam(written, { functionTools, otherProviders, children: children.recorded });
  const recorded = redact ? { ...built, redacts: true as const } : built;
  const own = new Map(functions.map(([name, tool]) => [name, { ...tool, recorded: built.tools[name] as Tool }]));
  return seal({ recorded, tools: own, models, redact, children: children.parts }) as Team<
    Definition["name"],
    never,
    never
  >;
}

/**
 * Reads and checks a team file, given its path or `file:` URL.
 *
 * @example
 * const artel = await openArtel({ teams: [await loadTeam("artel.yaml")] });
 */
export async function loadTeam(path: string | URL): Promise<Team> {
  // Loaded on need, since a team that is written in code has no use for the YAML parser.
  const { loadTeam: loadTeamFile } = await import("../teams/load-team.ts");
  const recorded = await loadTeamFile(path instanceof URL ? fileURLToPath(path) : path);
  return seal(plainParts(recorded));
}
