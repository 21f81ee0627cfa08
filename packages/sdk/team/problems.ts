import { isJsonObject, type JsonObject } from "../../../schemas/json.ts";
import type { Team } from "../../../schemas/team.ts";
import { checkTeam, type Problem } from "../../core/index.ts";
import { choices, nearestName } from "../../core/text.ts";
import { schemaProblem } from "../../runtime/json-schema.ts";
import { firstProblems } from "./shape.ts";

/** Braces after a sigil belong to a shell, git or curl. */
const PLACEHOLDER = /(?<![$@%^])\{([A-Za-z_][\w-]*)\}/g;
/** Not worth loading the validator for. */
const TRIVIAL_SCHEMA = /^\{"type":"object"(,"properties":\{\})?\}$/;

function* checkSchema(path: Problem["path"], schema: JsonObject | undefined): Generator<Problem> {
  const problem = schema && !TRIVIAL_SCHEMA.test(JSON.stringify(schema)) ? schemaProblem(schema) : undefined;
  if (problem) yield { path, message: `This is not a usable JSON Schema: ${problem}.` };
}

function* checkCommand(name: string, command: readonly string[], { properties }: JsonObject): Generator<Problem> {
  const declared = isJsonObject(properties) ? Object.keys(properties) : [];
  if (command[0]?.trim() === "") yield { path: ["tools", name, "command", 0], message: "Name the program to run." };
  for (const [index, part] of command.entries()) {
    for (const [, parameter = ""] of part.matchAll(PLACEHOLDER)) {
      if (declared.includes(parameter)) continue;
      // An argument with spaces may be a script with braces of its own, so there only a near miss is a mistake.
      if (/\s/.test(part) && nearestName(parameter, declared) === undefined) continue;
      yield {
        path: ["tools", name, "command", index],
        message: `{${parameter}} is not declared in this tool's parameters.properties. ${choices(parameter, declared)} If the braces are plain text, write { ${parameter} }.`,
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
    } else {
      yield* checkSchema(path, tool.parameters);
    }
    if (tool.kind === "command") yield* checkCommand(name, tool.command, tool.parameters);
  }
}

/** Every mistake in a team that has the right shape. */
export const teamProblems = (team: Team, otherProviders?: readonly string[]): Problem[] =>
  firstProblems(checkTeam(team, otherProviders), checkInterfaces(team));
