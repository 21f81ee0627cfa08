import { hostname } from "node:os";
import { ArtelError } from "../../schemas/errors.ts";
import { inKeyOrder } from "../../schemas/json.ts";
import { modelsOf } from "../../schemas/team.ts";
import type { Team, Tool } from "../../schemas/types.ts";
import type { ToolInvocation } from "../core/index.ts";
import { teamsAtWork } from "../core/team/child-teams.ts";
import type { OwnTeams } from "../hosting/intake.ts";
import type { SuppliedModel } from "../models/supplied.ts";
import type { FunctionTool } from "../tools/function-tool.ts";
import { SUPPLIED_PROVIDER } from "./program-team.ts";

/** With what a run that began now would record of it. */
export type OwnFunction = FunctionTool & { readonly recorded: Tool };

/** What only a program can give a team, and the log records by name. */
export interface Program extends OwnTeams {
  tool(team: Team, name: string): OwnFunction | undefined;
  model(team: Team, name: string): SuppliedModel | undefined;
}

function missingFromOne(program: Program | undefined, team: Team): ArtelError | undefined {
  const tools = Object.values(team.tools).filter(({ kind, name }) => kind === "function" && !program?.tool(team, name));
  const models = Object.values(team.roles)
    .flatMap(modelsOf)
    .filter((model) => model.startsWith(`${SUPPLIED_PROVIDER}/`) && !program?.model(team, model));
  const missing = new Set([
    ...tools.map(({ name }) => `the function tool "${name}"`),
    ...models.map((model) => `the model ${model}`),
    ...(team.redacts && !program?.redact(team) ? ["its redact function"] : []),
  ]);
  if (missing.size === 0) return undefined;
  return new ArtelError(
    "missing_tool",
    `Team "${team.name}" needs ${[...missing].join(" and ")}, which only a program can supply.`,
    "Give the team's module to the process that does the run's work.",
    { means: [{ setting: "program" }] },
  );
}

export const missingFrom = (program: Program | undefined, top: Team): ArtelError | undefined =>
  teamsAtWork(top)
    .map((team) => missingFromOne(program, team))
    .find(Boolean);

const shapes = new WeakMap<Tool, string>();

/** Without the words that explain them, which change no call. */
function shapeOf(tool: Tool): string {
  const withoutWords = (key: string, value: unknown): unknown =>
    (key === "description" || key === "title") && typeof value === "string" ? undefined : inKeyOrder(key, value);
  const shape = shapes.get(tool) ?? JSON.stringify(tool.parameters, withoutWords);
  shapes.set(tool, shape);
  return shape;
}

/** The model was offered the recorded tool, and its arguments could mean something else to this one. */
export function whyUnfit(own: Tool, recorded: Tool): string | undefined {
  if (shapeOf(own) === shapeOf(recorded)) return undefined;
  return `Its own ${own.name} has other parameters than the run's. Keep a process that has the former ones, or resume the run with the changed team.`;
}

/** Names the function that this process lacks for a call, if it lacks one. */
export function lacksFunction(program: Program | undefined, { tool, team }: ToolInvocation): string | undefined {
  if (tool.kind !== "function") return undefined;
  const given = program?.tool(team, tool.name);
  const unfit = given && whyUnfit(given.recorded, tool);
  if (given && !unfit) return undefined;
  const lacks = `This process, on ${hostname()}, does not have the function tool "${tool.name}" of the team "${team.name}".`;
  return unfit ? `${lacks} ${unfit}` : lacks;
}

/** Only a service can wait for a process that fits. Any other would fail the call, so it does not take the run up. */
export function unfitIn(program: Program | undefined, top: Team): ArtelError | undefined {
  for (const team of teamsAtWork(top)) {
    for (const tool of Object.values(team.tools)) {
      const given = tool.kind === "function" ? program?.tool(team, tool.name) : undefined;
      const why = given && whyUnfit(given.recorded, tool);
      if (why) return new ArtelError("missing_tool", `This process lacks a tool of team "${team.name}".`, why);
    }
  }
  return undefined;
}
