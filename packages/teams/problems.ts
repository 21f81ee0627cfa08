import { isJsonObject, type JsonObject } from "../../schemas/json.ts";
import type { Team, ToolOf } from "../../schemas/types.ts";
import { checkTeam, type Problem } from "../core/index.ts";
import { checkChildInputs } from "../core/team/check-children.ts";
import { checkCompensations, givenAsCompensation } from "../core/team/check-compensation.ts";
import { choices, nearestName } from "../core/text.ts";
import { needsValidator } from "../core/toolset/arguments.ts";
import { schemaProblem, validate } from "../runtime/json-schema.ts";
import { fillArgv } from "../tools/process/argv.ts";
import { checkUpkeep } from "./check-upkeep.ts";
import { firstProblems } from "./shape.ts";

/** Braces after a sigil belong to a shell, git or curl. */
const PLACEHOLDER = /(?<![$@%^])\{([A-Za-z_][\w-]*)\}/g;
/** Not worth loading the validator for. */
const TRIVIAL_SCHEMA = /^\{"type":"object"(,"properties":\{\})?\}$/;

function* checkSchema(path: Problem["path"], schema: JsonObject | undefined): Generator<Problem> {
  const problem = schema && !TRIVIAL_SCHEMA.test(JSON.stringify(schema)) ? schemaProblem(schema) : undefined;
  if (problem) yield { path, message: `This is not a usable JSON Schema: ${problem}.` };
}

function* undeclaredIn(tool: ToolOf<"command">, team: Team): Generator<Problem> {
  const { properties } = tool.parameters;
  const declared = isJsonObject(properties) ? Object.keys(properties) : [];
  const given = declared.length > 0 ? [] : givenAsCompensation(team, tool.name);
  const everyArgument = Object.fromEntries(declared.map((name) => [name, ""]));
  for (const [index, part] of tool.command.entries()) {
    for (const [, name = ""] of part.matchAll(PLACEHOLDER)) {
      if (declared.includes(name) || given.includes(name)) continue;
      // An argument with spaces may be a script with braces of its own, so there only a near miss is suspect.
      if (/\s/.test(part) && nearestName(name, declared) === undefined) continue;
      const isLeftOut = fillArgv({ ...tool, command: [part] }, everyArgument).length === 0;
      const outcome = isLeftOut ? "this item is left out" : "it is passed as text";
      const remedy = declared.length > 0 ? choices(name, declared) : "Declare it there.";
      yield {
        path: ["tools", tool.name, "command", index],
        message: `{${name}} is not in this tool's parameters.properties, so no model is told of it. In a call without it, ${outcome}. ${remedy}`,
      };
    }
  }
}

function* checkInterfaces(team: Team): Generator<Problem> {
  for (const [name, role] of Object.entries(team.roles)) {
    for (const key of ["input", "output"] as const) yield* checkSchema(["roles", name, key], role[key]);
  }
  for (const [name, tool] of Object.entries(team.tools)) {
    const path = ["tools", name, "parameters"];
    if ((tool.parameters.type ?? "object") !== "object") {
      yield { path: [...path, "type"], message: 'A tool takes named arguments. Write "type: object".' };
    } else if (needsValidator(tool)) {
      // The validator is slow to load, so a schema that it will never be given is not checked.
      yield* checkSchema(path, tool.parameters);
    }
    const when = typeof tool.approval === "object" ? tool.approval.when : undefined;
    if (typeof when === "object") yield* checkSchema(["tools", name, "approval", "when"], when);
    if (tool.kind === "command" && tool.command[0]?.trim() === "")
      yield { path: ["tools", name, "command", 0], message: "Name the program to run." };
  }
}

/** A `{name}` that `parameters` does not declare is legal, and often a slip. */
export const placeholderWarnings = (team: Team): Problem[] =>
  firstProblems(
    ...Object.values(team.tools).flatMap((tool) => (tool.kind === "command" ? [undeclaredIn(tool, team)] : [])),
  );

/** Every mistake in a team that has the right shape. */
export function teamProblems(team: Team, otherProviders?: readonly string[]): Problem[] {
  const problems = firstProblems(checkTeam(team, otherProviders), checkInterfaces(team), checkUpkeep(team));
  // These rely on sound steps and schemas.
  return problems.length > 0
    ? problems
    : firstProblems(checkChildInputs(team, validate), checkCompensations(team, validate));
}
